import pytest

from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.dialect import parse
from memoryhub.runtimes.digitorn.switch import with_memory_setting

APP = "app:\n  app_id: demo  # é🍕\n"
# «old→new» marks the only text that may change.
SHAPES = {
    "plain": APP + "runtime:\n  project_memory: «auto→N.md»   # Why\n  mode: x\n",
    "quoted": APP + "runtime:\n  'project_memory': «\"a b.md\"→N.md»",
    "no-value": APP + "runtime:\n  project_memory:«→ N.md»\n  mode: x\n",
    "no-value-and-comment": APP + "runtime:\n  project_memory:«→ N.md» # Why\n",
    "next-line": APP + "runtime:\n  project_memory:\n    «old.md→N.md»\n",
    "block-scalar": APP + "runtime:\n  project_memory: «|\n    old.md→N.md»\n\n  mode: x\n",
    "list": APP + "runtime:\n  project_memory: «[a, b]→N.md»\n",
    "alias": APP + "dev: {variables: {m: &m old.md}}\nruntime:\n  project_memory: «*m→N.md»\n",
    "duplicate-key": APP + "runtime:\n  project_memory: a.md\n  project_memory: «b.md→N.md»\n",
    "duplicate-block": APP
    + "runtime:\n  project_memory: a.md\nruntime:\n  «→project_memory: N.md\n  »mode: x\n",
    "key-absent": APP + "runtime:\n    «→project_memory: N.md\n    »mode: x\n",
    "comment-on-first-key": APP + "runtime:  # Block\n«→  project_memory: N.md\n»  # Why x\n  mode: x\n",
    "merge-key": APP + "ui: &b {project_memory: a.md}\nruntime:\n  «→project_memory: N.md\n  »<<: *b\n",
    "flow": APP + "runtime: {mode: x, project_memory: «auto→N.md»}\n",
    "flow-absent": APP + "runtime: {«→project_memory: N.md, »mode: x}\n",
    "flow-empty": APP + "runtime: {«→project_memory: N.md»}\n",
    "empty-block": APP + "runtime:  # Later«→\n  project_memory: N.md»\nagents: []\n",
    "execution": APP + "execution:\n  project_memory: «auto→N.md»\n",
    "runtime-wins": APP + "execution: {project_memory: a.md}\nruntime: {project_memory: «b.md→N.md»}\n",
    "no-block": APP + "«→runtime:\n  project_memory: N.md\n»agents:\n- system_prompt: |+\n    Text\n\n",
    "no-block-and-comment": APP + "# The agents\nagents: []\n«→runtime:\n  project_memory: N.md\n»",
    "document-marks": "---\n" + APP + "«→runtime:\n  project_memory: N.md\n»agents: [.nan]\n...\n",
    "lookalike-in-a-prompt": APP
    + "a: |\n  runtime:\n    project_memory: x\nruntime:\n  project_memory: «x→N.md»\n",
    "json": '{"app": {"app_id": "demo"}, «→"runtime": {project_memory: N.md}, »"agents": []}',
}


def sides(shape):
    start, rest = shape.split("«")
    change, end = rest.split("»")
    return [start + text + end for text in change.split("→")]


@pytest.mark.parametrize("windows", [False, True], ids=["unix", "bom-crlf"])
@pytest.mark.parametrize("name", SHAPES)
def test_only_the_setting_changes(name, windows):
    before, after = sides(SHAPES[name])
    if windows:
        before, after = ("\ufeff" + text.replace("\n", "\r\n") for text in (before, after))
    assert with_memory_setting("app.yaml", before.encode(), "N.md").decode() == after


@pytest.mark.parametrize(
    "value",
    ["", "auto", "no", "1.5", "null", "a: b.md", "a #b.md", "é🍕.md", "a\nb: c", '"\\', "a\u2028\x7f"],
)
def test_any_value_reads_back_as_itself(value):
    edited = with_memory_setting("app.yaml", f"{APP}runtime: {{project_memory: old.md}}".encode(), value)
    assert parse("app.yaml", edited) == {"app": {"app_id": "demo"}, "runtime": {"project_memory": value}}


def test_setting_the_default_adds_nothing():
    assert with_memory_setting("app.yaml", APP.encode(), "auto") == APP.encode()


@pytest.mark.parametrize(
    "text",
    [
        APP + "runtime:\n  project_memory: &m a.md\nui: {greeting: *m}\n",
        APP + "ui: &shared {mode: x}\nruntime: *shared\n",
        APP + "runtime: [\n",
        "- a list\n",
        "",
    ],
)
def test_edit_that_would_change_anything_else_is_refused(text):
    with pytest.raises(Rejected, match=r"^app\.yaml:\d+: "):
        with_memory_setting("app.yaml", text.encode(), "N.md")
