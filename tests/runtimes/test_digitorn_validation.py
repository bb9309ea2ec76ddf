"""Slips of the hand that the real compiler refuses, and that would otherwise preview a wrong prompt."""

import pytest

from memoryhub.runtimes.adapter import Rejected
from tests.runtimes.helpers import manifest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("system_prompt", "System_Prompt", r"yaml:7: 'System_Prompt' is not a key of an agent; did you mean"),
        ("system_prompt", "prompt", r"yaml:7: .* did you mean system_prompt\?"),
        ("  name:", "  Version: '2'\n  name:", r"yaml:3: .* under app; did you mean version\?"),
        ("  name:", "  project_memory: ''\n  name:", r"yaml:3: .* it belongs under runtime"),
        ("agents:", "dev: {Include: {}}\nagents:", r"yaml:4: .* under dev; did you mean include\?"),
        ("agents:", "dependencies: {vars: {}}\nagents:", r"yaml:4: .* under dependencies"),
        ("agents:", "dev:\nagents:", r"yaml:4: dev must be a mapping"),
        ("id: main", "id: ''", r"yaml:5: an agent's id must not be empty"),
    ],
)
def test_slip_is_rejected_at_its_line(tree, old, new, message):
    with pytest.raises(Rejected, match=message):
        tree.add({"ws/app.yaml": manifest().replace(old, new)}).app()


def test_slip_in_a_fragment_names_the_fragment(tree):
    tree.add({"ws/app.yaml": manifest(), "ws/agents/b.yaml": "id: b\nsystem-prompt: Hi\n"})
    with pytest.raises(Rejected, match=r"agents/b\.yaml:2: .* did you mean system_prompt"):
        tree.app()
