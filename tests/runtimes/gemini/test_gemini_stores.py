import json

import pytest

from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Reach
from tests.runtimes.gemini.helpers import TRUSTED, gemini

TMP, REGISTRY = "home/.gemini/tmp", "home/.gemini/projects.json"


@pytest.fixture(autouse=True)
def _trusted(tree):
    tree.add(TRUSTED)


def registry(**folders):
    return {REGISTRY: json.dumps({"projects": {f"@ROOT@/{name}": slug for name, slug in folders.items()}})}


def marker(slug, folder, parent=TMP):
    return {f"{parent}/{slug}/.project_root": f"@ROOT@/{folder}"}


@pytest.mark.parametrize(
    ("records", "slug"),
    [
        ({}, "ws"),
        (registry(ws="shop"), "shop"),
        (marker("shop", "ws"), "shop"),
        (marker("shop", "ws", "home/.gemini/history"), "shop"),
        (registry(ws="shop") | marker("shop", "other"), "ws"),
        (registry(other="ws"), "ws-1"),
        (registry(other="ws") | marker("ws-1", "third"), "ws-2"),
        (registry(ws="shop", other="../out"), "ws"),
        ({REGISTRY: '{"projects": '}, "ws"),
        ({REGISTRY: '{"projects": []}'}, "ws"),
    ],
)
def test_store_is_where_geminis_records_say(tree, records, slug):
    store = gemini.surveyed(tree.add(records)).workspace.store_in("gemini")
    assert (tree.short(store.path), store.exists) == (f"{TMP}/{slug}/memory", False)


def test_index_loads_and_topics_are_on_demand(tree):
    tree.add({f"{TMP}/ws/memory/MEMORY.md": "- Tokens expire", f"{TMP}/ws/memory/auth.md": "In an hour."})
    result = gemini.surveyed(tree)
    assert {result.workspace.name_of(d.path): (d.kind, d.reach) for d in result.documents.values()} == {
        "gemini/MEMORY.md": (Kind.INDEX, Reach.INJECTED),
        "gemini/auth.md": (Kind.TOPIC, Reach.ON_DEMAND),
    }
    assert result.reader("gemini").main_prompt.text == gemini.preview(tree)["injected"]


def test_blank_index_hides_the_older_name(tree):
    assert "Older" in gemini.reader(tree.add({f"{TMP}/ws/memory/GEMINI.md": "Older"})).main_prompt.text
    prompt = gemini.reader(tree.add({f"{TMP}/ws/memory/MEMORY.md": "\n"})).main_prompt
    assert prompt.text == ""
    assert {each.reason for each in prompt.candidates} == {"is blank", "is hidden by MEMORY.md"}


@pytest.mark.parametrize("record", [registry(old="shop"), marker("shop", "old")])
def test_store_of_a_moved_repository_is_an_orphan_that_names_the_old_folder(tree, record):
    project, orphan = gemini.workspaces(tree.add({f"{TMP}/shop/memory/MEMORY.md": "Kept", **record}))
    assert not project.has_any_store
    assert (orphan.root, orphan.named_path) == (None, f"{tree.root}/old")
    assert tree.short(orphan.store_in("gemini").path) == f"{TMP}/shop/memory"


@pytest.mark.parametrize("text", ["", "relative/path", "/two\nlines", b"\xff\xfe/\0a\0"])
def test_marker_that_names_no_folder_leaves_an_orphan_untraced(tree, text):
    tree.add({f"{TMP}/ws/memory/MEMORY.md": "Kept", f"{TMP}/ws/.project_root": text})
    project, orphan = gemini.workspaces(tree)
    assert not project.has_any_store
    assert orphan.has_any_store and orphan.named_path is None


def test_scratch_folder_without_memory_is_no_store(tree):
    tree.add({f"{TMP}/other/chats/1.json": "{}", f"{TMP}/bin/rg": "", **marker("other", "other")})
    assert [each.root for each in gemini.workspaces(tree)] == [str(tree.workspace)]


def test_store_makes_a_workspace_of_a_folder_outside_git(tree):
    tree.add({"code/My Notes/a.txt": "", f"{TMP}/my-notes/memory/MEMORY.md": "Kept"})
    [found] = gemini.workspaces(tree, "code")
    assert tree.short(found.root) == "code/My Notes" and found.has_any_store


def test_session_in_a_subfolder_has_its_own_store(tree):
    tree.add({f"{TMP}/ws/memory/MEMORY.md": "Of the root", f"{TMP}/api/memory/MEMORY.md": "Of the API"})
    tree.add({"ws/api": {"dir": True}})
    assert [file["text"] for file in gemini.preview(tree, "ws/api")["files"]] == ["Of the API"]
    assert "Of the" not in gemini.reader(tree, "ws/api").main_prompt.text
