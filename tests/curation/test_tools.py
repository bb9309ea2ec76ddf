import os
import threading
from datetime import UTC, datetime

import pytest

from memoryhub.curation.tools import ToolError, Tools
from memoryhub.files import write
from memoryhub.files.confined import Bounds, Confined
from memoryhub.files.errors import Unreadable, WriteError
from memoryhub.files.source import MAX_MEMORY_BYTES, Disk
from memoryhub.runtimes.pizzapi.stores import latest_recap


@pytest.fixture
def store(tmp_path):
    (store := tmp_path.resolve() / "store").mkdir()
    return store


def tools_for(store, history=write.no_history):
    return Tools(Confined(Disk(), [str(store)], Bounds()), str(store), history)


@pytest.fixture
def tools(store):
    return tools_for(store)


def before_first_save(monkeypatch, action):
    """An agent acts between the tool's read and its write."""
    real, pending = write.save, [action]

    def save(*arguments, **options):
        if pending:
            pending.pop()()
        return real(*arguments, **options)

    monkeypatch.setattr(write, "save", save)


def test_a_new_store_is_private_and_reading_creates_none(store):
    store.rmdir()
    tools = tools_for(store)
    assert (tools.memory_list()["files"], tools.latest_recap()) == ([], {"recap": None})
    assert not store.exists()
    tools.memory_save("a", "b", "c")
    assert store.stat().st_mode & 0o777 == 0o700
    assert {p.name: p.stat().st_mode & 0o777 for p in store.iterdir()} == {"MEMORY.md": 0o600, "c.md": 0o600}


def test_history_hears_of_each_write(store):
    heard = []
    tools = tools_for(store, lambda path, event, data: heard.append((os.path.basename(path), event, data)))
    tools.memory_append("t", "a")
    tools.memory_edit("t", "a", "b")
    assert heard == [
        ("t.md", "written", b"\na\n"),
        ("t.md", "found", b"\na\n"),
        ("t.md", "written", b"\nb\n"),
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("recaps", {}, "no such tool"),
        ("memory_save", ["a"], "must be a JSON object"),
        ("memory_save", {}, "summary required"),
        ("memory_save", {"summary": 1}, "summary must be a string"),
        ("memory_save", {"summary": "a", "details": "b"}, "no argument 'details'"),
        ("memory_save", {"summary": "\ud83c", "detail": "b", "topic": "c"}, "summary is not valid Unicode"),
        ("memory_edit", {"file": "a", "oldText": "b"}, "newText required"),
        ("memory_read", {"file": "\udcff"}, "file is not valid Unicode"),
    ],
)
def test_bad_calls_write_nothing(tools, store, name, arguments, message):
    with pytest.raises(ToolError, match=message):
        tools.call(name, arguments)
    assert list(store.iterdir()) == []


def test_null_stands_for_an_absent_option(tools):
    assert tools.call("memory_save", {"summary": "a", "detail": None, "topic": None})["saved"]


def test_an_edit_keeps_bytes_that_are_not_utf8(tools, store):
    (store / "t.md").write_bytes(b"caf\xe9 old\n")
    tools.memory_edit("t", "old", "new")
    with pytest.raises(ToolError, match="not UTF-8"):
        tools.memory_edit("t", tools.memory_read("t")["content"], "x")
    assert (store / "t.md").read_bytes() == b"caf\xe9 new\n"


def test_a_utf16_index_stops_a_save_before_its_detail(tools, store):
    (store / "MEMORY.md").write_bytes(data := "- a\n".encode("utf-16"))
    with pytest.raises(WriteError, match="UTF-16"):
        tools.memory_save("a", "b", "c")
    with pytest.raises(WriteError, match="UTF-16"):
        tools.memory_edit("MEMORY", "a", "b")
    assert {path.name: path.read_bytes() for path in store.iterdir()} == {"MEMORY.md": data}


def test_a_save_that_fails_halfway_says_what_it_left(tools, store):
    (store / "MEMORY.md").write_text("- a\n")
    (store / "MEMORY.md").chmod(0o400)
    with pytest.raises(WriteError, match=r"detail was added to c\.md, but the entry was not: .*read-only"):
        tools.memory_save("a", "b", "c")
    assert (store / "c.md").read_text() == "\nb\n"


def test_a_failed_detail_leaves_no_entry(tools, store):
    with pytest.raises(WriteError, match="size limit"):
        tools.memory_save("a", "x" * MAX_MEMORY_BYTES, "c")
    assert list(store.iterdir()) == []


def test_a_link_out_of_the_store_is_neither_read_nor_written(tools, store):
    (outside := store.parent / "outside.md").write_text("private\n")
    (store / "t.md").symlink_to(outside)
    with pytest.raises(Unreadable, match="outside"):
        tools.memory_read("t")
    with pytest.raises(Unreadable, match="outside"):
        tools.memory_edit("t", "private", "x")
    with pytest.raises(WriteError, match="outside"):
        tools.memory_append("t", "x")
    assert outside.read_text() == "private\n"


def test_the_list_survives_what_it_cannot_read(tools, store):
    (store / "folder.md").mkdir()
    (store / "dead.md").symlink_to("gone")
    (store / "ok.md").write_bytes(b"\xff\n")
    listing = tools.memory_list()
    assert listing["files"] == [{"file": "ok.md", "bytes": 4, "lines": 2}]
    assert listing["unreadable"] == [
        {"file": "dead.md", "reason": "does not exist"},
        {"file": "folder.md", "reason": "is a folder"},
    ]


def test_an_edit_is_redone_when_its_line_changed(tools, store, monkeypatch):
    (index := store / "MEMORY.md").write_text("- use npm on Linux\n")
    before_first_save(monkeypatch, lambda: index.write_text("- use npm on macOS\n- new\n"))
    tools.memory_edit("MEMORY", "npm", "pnpm")
    assert index.read_text() == "- use pnpm on macOS\n- new\n"


def test_an_edit_whose_snippet_went_meanwhile_fails(tools, store, monkeypatch):
    (index := store / "MEMORY.md").write_text("- use npm\n")
    before_first_save(monkeypatch, lambda: index.write_text("- use yarn\n"))
    with pytest.raises(ToolError, match="not found"):
        tools.memory_edit("MEMORY", "npm", "pnpm")
    assert index.read_text() == "- use yarn\n"


def test_an_agents_entries_survive_edits(tools, store):
    (index := store / "MEMORY.md").write_text("- version <0>\n")
    done, entries = threading.Event(), []

    def agent():
        while not done.wait(0.001):
            entries.append(f"- entry {len(entries)}")
            with index.open("a") as stream:
                stream.write(entries[-1] + "\n")

    (thread := threading.Thread(target=agent)).start()
    try:
        for n in range(10):
            tools.memory_edit("MEMORY", f"<{n}>", f"<{n + 1}>")
    finally:
        done.set()
        thread.join()
    assert entries
    assert sorted(index.read_text().splitlines()) == sorted(["- version <10>", *entries])


@pytest.mark.parametrize("text", ["a\n## Next\nb", "## First\nb", "a\n  ## In\nb", "a\n## 2031-01-01\nb"])
def test_a_recap_with_headings_is_whole_for_us_and_for_the_runtime(tools, store, text):
    tools.recap("earlier")
    tools.recap(text)
    assert [recap.text for recap in tools.recaps()] == ["earlier", text]
    assert latest_recap((store / "recaps.md").read_text()).text.split() == text.split()


def test_the_runtimes_own_recap_with_a_heading_is_read_whole(tools, store):
    (store / "recaps.md").write_text("\n## 2030-01-02T03:04:05.678Z\na\n## Next\nb\n\n## 2031-01-01\nc\n")
    first, second = tools.recaps()
    assert (first.text, second.text) == ("a\n## Next\nb", "c")
    assert first.time == datetime(2030, 1, 2, 3, 4, 5, 678000, UTC)
