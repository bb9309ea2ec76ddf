"""The safe write on real files, with each step of an agent placed exactly."""

import errno
import os
import resource
import signal
import stat
import time

import pytest

from memoryhub.files import write
from memoryhub.files.confined import Bounds, Confined
from memoryhub.files.errors import Conflict, WriteError
from memoryhub.files.merge import merge
from memoryhub.files.source import MAX_MEMORY_BYTES, Disk
from memoryhub.files.write import Event
from tests.files.helpers import (
    PLAIN_USER,
    agent_append,
    agent_rewrite,
    as_plain_user,
    in_child,
    names_beside,
    plain_file,
)

BASE = b"- one\n- two\n- three\n"
DRAFT = b"- ONE\n- two\n- three\n"


def test_save_reports_both_versions_and_leaves_no_side_file(file, log):
    assert write.save(str(file), DRAFT, BASE, log) == write.Written(DRAFT)
    assert file.read_bytes() == DRAFT
    assert log == [(Event.FOUND, BASE), (Event.WRITTEN, DRAFT)]
    assert names_beside(file) == ["MEMORY.md"]


def test_unchanged_save_does_not_touch_the_file(file):
    before = file.stat()
    assert not write.save(str(file), BASE, BASE).changed
    assert (file.stat().st_ino, file.stat().st_ctime_ns) == (before.st_ino, before.st_ctime_ns)


def test_entry_added_since_the_edit_began_is_merged(file):
    agent_append(file, b"- four\n")
    assert write.save(str(file), DRAFT, BASE).merged
    assert file.read_bytes() == DRAFT + b"- four\n"


def test_entry_added_during_the_save_is_carried(file, log):
    log.on[Event.FOUND] = lambda: agent_append(file, b"- four\n")
    written = write.save(str(file), DRAFT, BASE, log)
    assert file.read_bytes() == written.data == DRAFT + b"- four\n"
    assert log[-1] == (Event.FOUND, written.data)


def test_same_entry_added_to_the_old_file_and_the_new_is_kept_twice(file, log):
    log.on = dict.fromkeys((Event.FOUND, Event.WRITTEN), lambda: agent_append(file, b"- four\n"))
    write.save(str(file), DRAFT, BASE, log)
    assert file.read_bytes() == DRAFT + b"- four\n- four\n"


def test_carried_entry_that_edits_keep_wiping_out_goes_to_history(file, log, monkeypatch):
    log.on[Event.FOUND] = lambda: agent_append(file, b"- four\n")
    monkeypatch.setattr(time, "sleep", lambda seconds: agent_rewrite(file, DRAFT))
    assert write.save(str(file), DRAFT, BASE, log).displaced
    assert (Event.DISPLACED, BASE + b"- four\n") in log


def test_entry_after_a_rewrite_stays_when_a_second_rewrite_clashes_with_the_first(file, log, monkeypatch):
    def merge_then_rewrite(base, ours, theirs):
        if theirs == first:
            agent_rewrite(file, second)
        return merge(base, ours, theirs)

    first, second = b"- one\n- 2\n- three\n- four\n", b"- ONE\n- II\n- three\n"
    log.on[Event.FOUND] = lambda: agent_rewrite(file, first)
    monkeypatch.setattr(write, "merge", merge_then_rewrite)
    assert write.save(str(file), DRAFT, BASE, log).displaced
    assert file.read_bytes() == second + b"- four\n"
    assert (Event.DISPLACED, first) in log


def test_rewrite_during_the_save_is_merged(file, log):
    log.on[Event.FOUND] = lambda: agent_rewrite(file, b"- one\n- two\n- 3\n")
    assert not write.save(str(file), DRAFT, BASE, log).displaced
    assert file.read_bytes() == b"- ONE\n- two\n- 3\n"
    assert names_beside(file) == ["MEMORY.md"]


def test_late_edit_of_an_unfinished_last_line_stays_on_that_line(file, log):
    file.write_bytes(b"- one\n- use pnpm")
    log.on[Event.FOUND] = lambda: agent_rewrite(file, b"- one\n- use pnpm 9")
    write.save(str(file), b"- ONE\n- use pnpm", b"- one\n- use pnpm", log)
    assert file.read_bytes().splitlines() == [b"- ONE", b"- use pnpm 9"]


def test_clashing_rewrite_during_the_save_goes_to_history_and_its_new_entry_stays(file, log):
    theirs = b"- 1\n- two\n- three\n- four\n"
    log.on[Event.FOUND] = lambda: agent_rewrite(file, theirs)
    assert write.save(str(file), DRAFT, BASE, log).displaced
    assert file.read_bytes() == DRAFT + b"- four\n"
    assert (Event.DISPLACED, theirs) in log


def test_conflict_writes_nothing_and_hands_back_the_disk(file):
    file.write_bytes(theirs := b"- 1\n- two\n- three\n")
    with pytest.raises(Conflict) as raised:
        write.save(str(file), DRAFT, BASE)
    assert raised.value.disk == file.read_bytes() == theirs
    assert names_beside(file) == ["MEMORY.md"]


def test_file_deleted_since_the_edit_began_is_a_conflict(file):
    file.unlink()
    with pytest.raises(Conflict, match="was deleted"):
        write.save(str(file), DRAFT, BASE)
    assert names_beside(file) == []


@pytest.mark.parametrize(
    "change", [lambda p, log: write.save(p, DRAFT, BASE, log), lambda p, log: write.delete(p, BASE, log)]
)
def test_file_that_an_editor_swaps_in_meanwhile_is_kept(file, log, change):
    swapped = file.with_name("swap")
    swapped.write_bytes(b"from an editor\n")
    log.on[Event.FOUND] = lambda: swapped.replace(file)
    with pytest.raises(Conflict):
        change(str(file), log)
    assert file.read_bytes() == b"from an editor\n"
    assert names_beside(file) == ["MEMORY.md"]


def test_failing_history_stops_the_save_before_it_writes(file, log):
    log.on[Event.FOUND] = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        write.save(str(file), DRAFT, BASE, log)
    assert file.read_bytes() == BASE


def test_history_that_fails_afterwards_strands_no_entry(file, log):
    log.on = {Event.FOUND: lambda: agent_append(file, b"- four\n"), Event.WRITTEN: lambda: 1 / 0}
    with pytest.raises(ZeroDivisionError):
        write.save(str(file), DRAFT, BASE, log)
    assert file.read_bytes() == DRAFT + b"- four\n"


def test_private_file_and_its_new_folders_are_private(tmp_path):
    path = tmp_path.resolve() / "memory" / "shop-1a2b3c4d" / "MEMORY.md"
    write.save(str(path), DRAFT, None, private=True)
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]
    assert names_beside(path) == ["MEMORY.md"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o755])
def test_save_keeps_mode_and_owner(plain_folder, mode):
    path = plain_file(plain_folder / "a.md", BASE, mode)
    write.save(str(path), DRAFT, BASE)
    found = path.stat()
    assert (stat.S_IMODE(found.st_mode), found.st_uid, found.st_gid) == (mode, *PLAIN_USER)


def test_new_file_belongs_to_the_owner_of_its_folder(plain_folder):
    path = plain_folder / "store" / "a.md"
    write.save(str(path), DRAFT, None, private=True)
    assert path.stat().st_uid == path.parent.stat().st_uid == PLAIN_USER[0]


def test_save_that_would_take_a_file_from_its_owner_is_refused(plain_folder):
    path = plain_folder / "a.md"
    path.write_bytes(BASE)
    path.chmod(0o666)
    answer = as_plain_user(lambda: write.save(str(path), DRAFT, BASE))
    # Only root can set up a file of another user's. For anyone else, this one is their own.
    if path.stat().st_uid == PLAIN_USER[0] == os.getuid():
        assert answer == write.Written(DRAFT)
    else:
        assert answer.startswith(f"WriteError: {path} belongs to another user")
        assert path.read_bytes() == BASE
    assert names_beside(path) == ["a.md"]


@pytest.mark.parametrize(
    "change",
    [
        lambda p: write.save(p, DRAFT, BASE),
        lambda p: write.append(p, b"- four\n"),
        lambda p: write.delete(p, BASE),
    ],
)
@pytest.mark.parametrize("run", [in_child, as_plain_user])
def test_read_only_file_is_refused(plain_folder, change, run):
    path = plain_file(plain_folder / "a.md", BASE, 0o444)
    assert run(lambda: change(str(path))) == f"WriteError: {path} is read-only."
    assert path.read_bytes() == BASE


def test_read_only_folder_is_named_with_the_cause(plain_folder):
    path = plain_file(plain_folder / "a.md", BASE)
    plain_folder.chmod(0o555)
    answer = as_plain_user(lambda: write.save(str(path), DRAFT, BASE))
    assert answer == f"WriteError: {path} could not be written: Permission denied."
    assert path.read_bytes() == BASE


@pytest.mark.parametrize(
    "change",
    [
        lambda p: write.save(str(p), b"x" * 5000, BASE),
        lambda p: write.save(str(p.with_name("new.md")), b"x" * 5000, None),
        lambda p: write.append(str(p), b"x" * 5000),
    ],
)
def test_write_that_runs_out_of_room_leaves_everything_as_it_was(file, change):
    def limited():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        return change(file)

    assert in_child(limited).endswith(".md could not be written: File too large.")
    assert file.read_bytes() == BASE
    assert names_beside(file) == ["MEMORY.md"]


def test_file_system_without_hard_links_still_saves_and_renames(file, log, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    log.on[Event.FOUND] = lambda: agent_append(file, b"- four\n")
    write.save(str(file), DRAFT, BASE, log)
    write.rename(str(file), "b.md")
    assert file.with_name("b.md").read_bytes() == DRAFT + b"- four\n"
    assert names_beside(file) == ["b.md"]


def test_size_limit_holds_for_saves_and_appends(file):
    with pytest.raises(WriteError, match="size limit of 2 MiB"):
        write.save(str(file), bytes(MAX_MEMORY_BYTES + 1), BASE)
    with pytest.raises(WriteError, match="size limit of 2 MiB"):
        write.append(str(file), bytes(MAX_MEMORY_BYTES))
    assert file.read_bytes() == BASE


def test_save_goes_through_a_link_and_keeps_it(file):
    link = file.with_name("CLAUDE.md")
    link.symlink_to(file.name)
    write.save(Confined(Disk(), [str(file.parent)], Bounds()).writable(str(link)), DRAFT, BASE)
    assert link.is_symlink()
    assert file.read_bytes() == DRAFT


@pytest.mark.parametrize("name", ["link.md", "linked/MEMORY.md", "linked/below/a.md"])
def test_link_swapped_in_after_the_check_is_not_followed(file, name):
    (file.parent / "link.md").symlink_to(file)
    (file.parent / "linked").symlink_to(file.parent)
    (file.parent / "below").mkdir()
    with pytest.raises(WriteError):
        write.save(str(file.parent / name), DRAFT, None)
    assert file.read_bytes() == BASE
    assert os.listdir(file.parent / "below") == []


@pytest.mark.parametrize(
    "name", ["pipe.md", "folder.md", "nul\0.md", "\ud800.md", "x" * 300 + ".md"], ids=ascii
)
def test_what_cannot_be_a_file_is_refused(file, name):
    os.mkfifo(file.with_name("pipe.md"))
    file.with_name("folder.md").mkdir()
    for change in (lambda p: write.save(p, DRAFT, None), lambda p: write.append(p, b"- x\n")):
        with pytest.raises(WriteError):
            change(f"{file.parent}/{name}")


@pytest.mark.parametrize(
    ("before", "after"),
    [(None, b"# H\n- x\n"), (b"", b"# H\n- x\n"), (b"- a\n", b"- a\n- x\n"), (b"- a", b"- a\n- x\n")],
)
def test_append_starts_its_own_line_and_heads_an_empty_file(file, before, after):
    file.unlink() if before is None else file.write_bytes(before)
    assert write.append(str(file), b"- x\n", header=b"# H\n").data == file.read_bytes() == after


def test_delete_keeps_the_text_in_history(file, log):
    assert write.delete(str(file), BASE, log).data is None
    assert log == [(Event.FOUND, BASE), (Event.WRITTEN, None)]
    assert names_beside(file) == []


def test_delete_of_a_file_that_has_changed_is_a_conflict(file):
    agent_append(file, b"- four\n")
    with pytest.raises(Conflict):
        write.delete(str(file), BASE)
    assert file.read_bytes() == BASE + b"- four\n"


def test_entry_added_during_a_delete_starts_the_file_anew_with_its_mode(file, log):
    file.chmod(0o600)
    log.on[Event.FOUND] = lambda: agent_append(file, b"- four\n")
    write.delete(str(file), BASE, log)
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"- four\n", 0o600)


@pytest.mark.parametrize("name", ["taken.md", "../up.md", "a/b.md", "", "..", "nul\0.md"], ids=ascii)
def test_rename_neither_overwrites_nor_leaves_its_folder(file, name):
    file.with_name("taken.md").write_bytes(b"taken")
    with pytest.raises(WriteError):
        write.rename(str(file), name)
    assert (file.read_bytes(), file.with_name("taken.md").read_bytes()) == (BASE, b"taken")
