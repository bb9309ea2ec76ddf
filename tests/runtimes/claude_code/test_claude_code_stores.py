import json

import pytest

from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Reach
from tests.runtimes.claude_code.helpers import (
    INDEX,
    LOCAL_SETTINGS,
    OWN_SETTINGS,
    STORE,
    USER_SETTINGS,
    claude,
    settings,
)

OLD = "home/.claude/projects/@ROOTSLUG@-old"


def reaches(tree):
    result = claude.surveyed(tree)
    return {result.workspace.name_of(d.path): (d.kind, d.reach) for d in result.documents.values()}


def test_index_loads_and_topics_are_on_demand(tree):
    tree.add({INDEX: "- [Auth](auth.md)", f"{STORE}/auth.md": "Tokens expire."})
    assert reaches(tree) == {
        "claude-code/MEMORY.md": (Kind.INDEX, Reach.INJECTED),
        "claude-code/auth.md": (Kind.TOPIC, Reach.ON_DEMAND),
    }
    assert claude.prompt(tree).text == claude.preview(tree)["injected"]


def test_store_is_idle_while_memory_is_off(tree):
    tree.add(
        {INDEX: "- A fact", f"{STORE}/auth.md": "More.", OWN_SETTINGS: settings(autoMemoryEnabled=False)}
    )
    assert {reach for _, reach in reaches(tree).values()}.isdisjoint({Reach.INJECTED, Reach.ON_DEMAND})


@pytest.mark.parametrize("chooser", [USER_SETTINGS, OWN_SETTINGS])
def test_folder_that_a_setting_chooses_takes_the_stores_place(tree, chooser):
    tree.add({INDEX: "- Usual", "ws/kept/MEMORY.md": "- Chosen", "ws/CLAUDE.md": "Rules."})
    text = claude.prompt(tree.add({chooser: settings(autoMemoryDirectory="@ROOT@/ws/kept")})).text
    assert "Chosen" in text and "Usual" not in text
    assert text == claude.preview(tree)["injected"]


@pytest.mark.parametrize(("chooser", "loads"), [(OWN_SETTINGS, False), (LOCAL_SETTINGS, True)])
def test_blocking_outside_reads_drops_a_folder_that_the_project_chose(tree, chooser, loads):
    blocking = {"blockReadsOutsideWorkingDirectories": True}
    tree.add({chooser: settings(autoMemoryDirectory="@ROOT@/ws/kept", permissions=blocking)})
    found = claude.preview(tree.add({"ws/kept/MEMORY.md": "- Chosen"}))
    assert ("Chosen" in found["injected"], bool(found["assumptions"])) == (loads, loads)


@pytest.mark.parametrize(("folder", "cwd"), [(OLD, "old"), (f"{OLD}-api", "old/api")])
def test_store_of_a_moved_repository_is_traced_through_its_transcripts(tree, folder, cwd):
    rows = ['{"type": "queue-operation"}', '{"cwd": ', json.dumps({"type": "user", "cwd": f"@ROOT@/{cwd}"})]
    tree.add({f"{OLD}/memory/MEMORY.md": "Kept", f"{folder}/1.jsonl": "\n".join(rows)})
    project, orphan = claude.workspaces(tree)
    assert not project.has_any_store
    assert (orphan.root, orphan.named_path) == (None, f"{tree.root}/old")


def test_orphan_without_transcripts_is_listed_untraced(tree):
    _, orphan = claude.workspaces(tree.add({f"{OLD}/memory/MEMORY.md": "Kept"}))
    assert orphan.has_any_store and orphan.named_path is None


def test_empty_store_that_any_start_makes_is_not_listed(tree):
    assert [each.root for each in claude.workspaces(tree.add({f"{OLD}/memory": {"dir": True}}))] == [
        str(tree.workspace)
    ]
