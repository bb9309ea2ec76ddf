"""What the release sent, against what `preview` and `key` print."""

import pytest

from tests.cases.sandbox import Sandbox, case_name, load_cases
from tests.runtimes.claude_code.helpers import claude


def previewed(tmp_path, case):
    """The preview, and the files that the release sent."""
    box = Sandbox(tmp_path, case)
    (box.root / case["cwd"]).mkdir(parents=True, exist_ok=True)
    sent = [{key: box.fill(value) for key, value in file.items()} for file in case["expect"]["files"]]
    return box, claude.preview(box, case["cwd"]), sent


@pytest.mark.parametrize("case", load_cases("claude-code", "claude-code"), ids=case_name)
def test_preview_is_what_the_release_sent(tmp_path, case):
    box, found, sent = previewed(tmp_path, case)
    assert found["injected"] == box.fill(case["expect"]["injected"])
    assert found["files"] == sent
    assert found["exact"]


@pytest.mark.parametrize("case", load_cases("claude-code", "claude-any-order"), ids=case_name)
def test_rules_are_those_that_the_release_sent(tmp_path, case):
    _, found, sent = previewed(tmp_path, case)
    assert sorted(found["files"], key=lambda file: file["path"]) == sent


@pytest.mark.parametrize("case", load_cases("claude-code", "claude-slug"), ids=case_name)
def test_key_names_the_store_that_the_release_made(tmp_path, case):
    printed = Sandbox(tmp_path).run("key", "--runtime", "claude-code", "--literal", case["path"]).stdout
    assert printed.strip() == case["expect"]
