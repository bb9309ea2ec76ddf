import pytest

from memoryhub.audit.engine import audit
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.codex.homes import default_home
from memoryhub.runtimes.survey import Reach, survey
from tests.runtimes.codex.helpers import REMEMBERING, STORE, SUMMARY, TRUSTED, USER_CONFIG, codex
from tests.runtimes.helpers import link
from tests.world import entries, made_up_secret

MEMORIES = {SUMMARY: "- Tokens expire\n", f"{STORE}/MEMORY.md": "In an hour.\n"}


@pytest.fixture(autouse=True)
def _project(tree):
    tree.add(TRUSTED | REMEMBERING)


def reaches(box):
    result = codex.surveyed(box)
    return {result.workspace.name_of(d.path): (d.kind, d.reach) for d in result.documents.values()}


def test_summary_loads_and_the_rest_is_on_demand(tree):
    assert reaches(tree.add(MEMORIES)) == {
        "codex/memory_summary.md": (Kind.INDEX, Reach.INJECTED),
        "codex/MEMORY.md": (Kind.TOPIC, Reach.ON_DEMAND),
    }
    assert codex.prompt(tree).text == codex.preview(tree)["injected"]


@pytest.mark.parametrize("settings", ["", "features.memories = true\nmemories.use_memories = false"])
def test_memories_that_are_off_are_listed_as_unloaded(tree, settings):
    tree.add(MEMORIES | {USER_CONFIG: settings})
    assert [reach for _, reach in reaches(tree).values()] == [Reach.UNLOADED] * 2


def test_long_summary_loses_its_middle(tree):
    summary = codex.surveyed(tree.add({SUMMARY: entries(600)})).document_at(str(tree.root / SUMMARY))
    assert [summary.reach_at(line) for line in (1, 300, 600)] == [Reach.INJECTED, Reach.CUT, Reach.INJECTED]
    assert [each[0] for each in codex.findings(tree)] == ["truncated-memory"]


def test_link_in_place_of_the_summary_does_not_load(tree):
    assert (
        codex.preview(tree.add({SUMMARY: link("MEMORY.md"), f"{STORE}/MEMORY.md": "Kept"}))["injected"] == ""
    )


def test_second_format_of_memories_is_not_passed_off_as_exact(tree):
    found = codex.preview(tree.add({USER_CONFIG: 'features.memories = true\nmemories.version = "v2"'}))
    assert not found["exact"] and "v2" in found["unknowns"][0]


def test_one_store_loads_in_every_project_and_is_audited_once(tree):
    tree.add({SUMMARY: f"- The token is {made_up_secret()}\n"})
    tree.add({"ws/AGENTS.md": "Ours.", "yard": {"git": True}, "yard/AGENTS.md": "Theirs."})
    both = [survey(Disk(), each, Bounds()) for each in codex.workspaces(tree, "ws", "yard")]
    assert ["The token" in each.reader("codex").main_prompt.text for each in both] == [True, True]
    assert [bool(each.workspace.store_in("codex").owner) for each in both] == [False, True]
    assert [finding.rule for each in both for finding in audit(each)] == ["secret"]


def test_codex_home_moves_the_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "elsewhere"))
    assert default_home() == str(tmp_path / "elsewhere")


def test_summary_need_not_name_the_other_files(tree):
    assert codex.findings(tree.add({SUMMARY: "Short.", f"{STORE}/MEMORY.md": "All of it."})) == []
