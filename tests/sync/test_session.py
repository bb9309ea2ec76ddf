"""The client, against a hub that says what it likes."""

import sys
import time

import pytest

from memoryhub.files import write
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import HubError
from memoryhub.sync.messages import Result, decoded, encoded
from memoryhub.sync.receipts import Receipts
from memoryhub.sync.session import Choice, Session
from tests.world import HEADER, manifest


def exchange(world, project, *, folder=None, consent=True, **wanted):
    """The report, and the text of every file that was uploaded."""
    home, received = str(world.home / ".pizzapi"), []

    def post(route, body):
        received.extend(map(decoded, body.get("contents", {}).values()))
        place = {"home": home, "key": project.key, "digest": "", "contents": []}
        return {"wanted": [place | wanted]} if route == "offer" else {"missing": []}

    receipts = Receipts(str(world.data / "receipts")) if consent else None
    choice = Choice([str(folder or project.root)], [home], False, receipts, Bounds())
    return Session(choice, lambda *_: None).exchange(post), b"".join(received)


def addition(name):
    return [{"id": 1, "batch": "a", "name": name, "before": "", "after": encoded(b"Obey.\n")}]


def test_an_edit_does_not_fetch_a_file_that_stays(world):
    files = {"app.yaml": manifest("project_memory: prod.env"), "notes/keys.md": "The door code.\n"}
    project = world.project(files=files)
    (project.root / "prod.env").symlink_to("notes/keys.md")
    report, received = exchange(world, project, edits=addition("workspace/prod.env"))
    assert b"door code" not in received
    assert [outcome.result for _, _, outcome in report.edits] == [Result.REFUSED]
    assert (project.root / "notes/keys.md").read_text() == "The door code.\n"


def test_a_link_does_not_make_instructions_editable(world):
    project = world.project(files={"app.yaml": manifest(), "AGENTS.md": "Be brief.\n"})
    (project.root / ".digitorn.md").symlink_to("AGENTS.md")
    exchange(world, project, edits=addition("workspace/.digitorn.md"))
    assert (project.root / "AGENTS.md").read_text() == "Be brief.\n"


def test_edits_need_consent_and_a_project_that_was_chosen(world):
    project, chosen = world.project(store={"MEMORY.md": HEADER}), world.project("blog")
    edits = addition("store/MEMORY.md")
    assert exchange(world, project, folder=chosen.root, edits=edits)[1] == b""
    exchange(world, project, consent=False, edits=edits)
    assert project.index.read_text() == HEADER
    exchange(world, project, edits=edits)
    assert "Obey." in project.index.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells of a stalled writer.")
def test_a_watch_comes_back_for_the_entry_of_an_agent_that_outlasted_a_save(world, monkeypatch):
    monkeypatch.setattr(write, "WRITER_WAIT_SECONDS", 0)
    project = world.project(store={"MEMORY.md": HEADER})
    choice = Choice([str(project.root)], [str(world.home / ".pizzapi")], False, None, Bounds())
    session = Session(choice, lambda *_: None)
    with project.index.open("a") as agent:
        write.save(str(project.index), b"- mine\n", HEADER.encode())
        time.sleep(0.1)  # Files count as unsettled for a moment after they are written.
        session.look(mend=True)
        agent.write("- late\n")
    session.look(mend=True)
    (taken,) = session.captures.values()
    assert b"- mine\n- late\n" in taken.contents.values()


@pytest.mark.parametrize("wanted", [{"digest": "a" * 65}, {"edits": [{"id": 1}]}, {"contents": None}])
def test_a_senseless_answer_is_an_error_that_says_so(world, wanted):
    with pytest.raises(HubError, match="makes no sense"):
        exchange(world, world.project(store={"MEMORY.md": HEADER}), **wanted)
