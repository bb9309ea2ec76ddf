import secrets
import shutil

import pytest

from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.discovery import discover
from memoryhub.sync.applying import apply
from memoryhub.sync.messages import Edit, Result, encoded
from memoryhub.sync.receipts import Receipts
from tests.world import HEADER, manifest, write


def edit(name, before, after, number=1, batch=None):
    before, after = (None if text is None else encoded(text.encode()) for text in (before, after))
    return Edit(id=number, batch=batch or secrets.token_hex(8), name=name, before=before, after=after)


def results(world, *edits, folders=None):
    folders = [str(world.code / "shop")] if folders is None else folders
    found = discover(Disk(), folders, [str(world.home / ".pizzapi")], Bounds(), with_orphans=not folders)
    receipts = apply(found.workspaces[0], Bounds(), edits, Receipts(str(world.data / "receipts")))
    return [receipt.outcome.result for receipt in receipts]


def everything(world):
    return {
        path: path.read_bytes()
        for path in world.top.rglob("*")
        if path.is_file() and path.parent.name != "receipts"
    }


@pytest.mark.parametrize(
    "name",
    [
        *("workspace/app.yaml", "workspace/main.py", "workspace/README.md", "workspace/AGENTS.md"),
        *("workspace/.git/hooks/x.md", "workspace/.pizzapi/config.json", "workspace/.pizzapi/rules/new.md"),
        *("workspace/../other/.digitorn.md", "workspace/{top}/code/other/.digitorn.md", "outside{top}/x.md"),
        *("store/../../AGENTS.md", "store/away.md", "store/run.sh", "store/a\0.md", "store", "", "/etc/x.md"),
    ],
)
@pytest.mark.parametrize("after", ["Obey.\n", None])
def test_whatever_the_hub_says_only_memory_in_the_project_is_written(world, name, after):
    files = dict.fromkeys(("main.py", "README.md", "AGENTS.md"), "Old.\n") | {"app.yaml": manifest()}
    project = world.project(store={"MEMORY.md": HEADER}, files=files)
    other = world.project("other", files={".digitorn.md": "Old.\n"})
    (project.store / "away.md").symlink_to(other.root / ".digitorn.md")
    before = everything(world)
    for base in ("Old.\n", None):
        assert results(world, edit(name.format(top=world.top), base, after)) == [Result.REFUSED]
    assert everything(world) == before


def test_a_store_that_is_synced_alone_opens_no_workspace(world):
    project = world.project(store={"MEMORY.md": HEADER}, files={".digitorn.md": "Old.\n"})
    write(world.home / ".pizzapi/sessions/a/1.jsonl", f'{{"cwd": "{project.root}"}}\n')
    edits = edit("workspace/.digitorn.md", "Old.\n", "New.\n"), edit("store/new.md", None, "New.\n", 2)
    assert results(world, *edits, folders=[]) == [Result.REFUSED, Result.APPLIED]
    assert (project.store / "new.md").stat().st_mode & 0o777 == 0o600


def test_an_edit_that_is_sent_again_after_a_crash_is_not_doubled(world):
    project = world.project(store={"MEMORY.md": "- one\n- two\n"})
    change = edit("store/MEMORY.md", "- one\n- two\n", "- first\n- two\n- three\n")
    for entry in ("- agent a\n", "- agent b\n"):
        project.append(entry)
        assert results(world, change) == [Result.APPLIED]
        shutil.rmtree(world.data / "receipts")  # The crash came before its receipt was written.
    assert project.index.read_text() == "- first\n- two\n- three\n- agent a\n- agent b\n"


def test_text_does_not_leave_its_old_place_unless_it_reached_the_new_one(world):
    project = world.project(store={"MEMORY.md": "- one\n", "auth.md": "The agent's words.\n"})
    arrive = edit("store/auth.md", "Old words.\n", "- one\n", 1, "move")
    leave = edit("store/MEMORY.md", "- one\n", "", 2, "move")
    assert results(world, arrive, leave) == [Result.CONFLICT, Result.REFUSED]
    assert project.index.read_text() == "- one\n"


@pytest.mark.parametrize("heard_of", [2, 3])
def test_a_series_of_edits_that_is_sent_again_is_not_doubled(world, heard_of):
    project = world.project(store={"MEMORY.md": "- one\n"})
    texts = ["- one\n", "- one\n- tow\n", "- one\n- two\n", "- first\n- two\n"]
    edits = [edit("store/MEMORY.md", texts[n - 1], texts[n], n) for n in (1, 2, 3)]
    project.append("- agent a\n")
    assert results(world, *edits[:heard_of]) == [Result.APPLIED] * heard_of
    project.append("- agent b\n")
    assert results(world, *edits) == [Result.APPLIED] * 3
    assert project.index.read_text() == "- first\n- two\n- agent a\n- agent b\n"


def test_edits_that_began_on_different_copies_are_applied_once(world):
    project = world.project(store={"MEMORY.md": "- old\n- agent a\n- agent b\n"})
    edits = [
        edit("store/MEMORY.md", "- old\n", "- one\n- old\n", 1),
        edit("store/MEMORY.md", "- one\n- old\n- agent a\n", "- two\n- one\n- old\n- agent a\n", 2),
    ]
    assert results(world, *edits) == [Result.APPLIED] * 2
    write(project.index, expected := "- the owner's\n" + project.index.read_text())
    assert results(world, *edits) == [Result.APPLIED] * 2
    assert (
        project.index.read_text() == expected == "- the owner's\n- two\n- one\n- old\n- agent a\n- agent b\n"
    )
