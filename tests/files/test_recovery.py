"""A writer killed between any two steps, and side files that no writer left."""

import json
import os
import signal
from itertools import count

import pytest

from memoryhub.files import write
from memoryhub.files.errors import WriteError
from memoryhub.files.write import Event
from tests.files.helpers import FORK, Log, agent_append, agent_rewrite, names_beside, running

BASE = b"- one\n- two\n- three\n"
DRAFT = b"- ONE\n- two\n- three\n"
SIDE = ".memoryhub-0123456789ab"


def killed_at(step, work):
    """Run `work` in a process that gets SIGKILL before its nth change to the disk. False if it ends first."""

    def doomed():
        steps = count()

        def guarded(call):
            def run(*arguments, **options):
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return call(*arguments, **options)

            return run

        for name in ("link", "replace", "unlink", "fsync", "fchmod"):
            setattr(os, name, guarded(getattr(os, name)))
        work()

    process = FORK.Process(target=doomed)
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def save(file, log):
    write.save(str(file), DRAFT, BASE, log)


def delete(file, log):
    write.delete(str(file), BASE, log)


@pytest.mark.parametrize(
    ("change", "agent", "outcomes"),
    [
        (save, lambda f: agent_append(f, b"- late\n"), {BASE + b"- late\n", DRAFT + b"- late\n"}),
        (save, lambda f: agent_append(f, b"- two\n"), {BASE + b"- two\n", DRAFT + b"- two\n"}),
        (save, lambda f: agent_append(f, b"\nA\n\nB\n"), {BASE + b"\nA\n\nB\n", DRAFT + b"\nA\n\nB\n"}),
        (
            save,
            lambda f: agent_rewrite(f, b"- one\n- two\n- 3\n"),
            {b"- one\n- two\n- 3\n", b"- ONE\n- two\n- 3\n"},
        ),
        (delete, lambda f: agent_append(f, b"- late\n"), {BASE + b"- late\n", b"- late\n"}),
    ],
    ids=["entry", "repeated-entry", "paragraphs", "rewrite", "delete"],
)
def test_kill_at_every_step_loses_and_doubles_nothing(file, change, agent, outcomes):
    log, seen = Log(), set()
    log.on[Event.FOUND] = lambda: agent(file)
    for step in count():
        file.write_bytes(BASE)
        killed = killed_at(step, lambda: change(file, log))
        assert not [name for name in names_beside(file) if name.endswith(".md") and name != file.name]
        write.recover(str(file.parent))
        assert names_beside(file) == ["MEMORY.md"]
        seen.add(file.read_bytes())
        if not killed:
            break
    assert seen == outcomes


def crash_with_a_stranded_entry(file):
    log = Log()
    log.on[Event.FOUND] = lambda: agent_append(file, b"- late\n")
    log.on[Event.WRITTEN] = lambda: os.kill(os.getpid(), signal.SIGKILL)
    with running(lambda: save(file, log), exit_code=-signal.SIGKILL):
        pass
    assert file.read_bytes() == DRAFT


def test_next_write_in_the_folder_recovers(file):
    crash_with_a_stranded_entry(file)
    write.append(str(file.with_name("topic.md")), b"text\n")
    assert file.read_bytes() == DRAFT + b"- late\n"
    assert names_beside(file) == ["MEMORY.md", "topic.md"]


def test_entry_that_was_carried_before_the_crash_is_not_carried_again_with_a_later_one(file):
    crash_with_a_stranded_entry(file)
    agent_append(file, b"- late\n")
    agent_append(next(file.parent.glob("*.old")), b"- later\n")
    assert write.recover(str(file.parent))
    assert file.read_bytes() == DRAFT + b"- late\n- later\n"


def test_recovery_that_fails_is_reported_blocks_nothing_and_can_be_repeated(file):
    crash_with_a_stranded_entry(file)
    file.unlink()
    file.mkdir()
    write.append(str(file.with_name("topic.md")), b"text\n")
    with pytest.raises(WriteError, match=r"MEMORY\.md is not a regular file"):
        write.recover(str(file.parent))
    file.rmdir()
    write.recover(str(file.parent))
    assert file.read_bytes() == b"- late\n"


def plant(folder, header):
    old = folder / f"{SIDE}.old"
    old.write_bytes(b"planted\n")
    (folder / f"{SIDE}.journal").write_bytes(header.replace(b"INODE", b"%d" % old.stat().st_ino) + b"\n")


@pytest.mark.parametrize(
    "name", ["../outside.md", "secrets.yaml", "run.sh", "nul\0.md", "\ud800.md", 7], ids=ascii
)
def test_planted_journal_cannot_steer_a_write_or_a_read(file, log, name):
    victims = [file.parent / victim for victim in ("../outside.md", "secrets.yaml", "run.sh")]
    for victim in victims:
        victim.write_bytes(b"private\n")
    plant(file.parent, b"INODE " + json.dumps(name).encode())
    write.recover(str(file.parent), log)
    assert {victim.read_bytes() for victim in victims} == {b"private\n"}
    assert log == []


@pytest.mark.parametrize(
    "header", [b'1 "MEMORY.md"', b'"MEMORY.md"', b'INODE "\xff', b"INODE " + b"[" * 9999, b""], ids=len
)
def test_side_files_that_came_with_a_commit_are_left_alone(file, header):
    plant(file.parent, header)
    write.save(str(file), DRAFT, BASE)
    assert file.read_bytes() == DRAFT
    assert names_beside(file) == [f"{SIDE}.journal", f"{SIDE}.old", "MEMORY.md"]


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("MEMORY.md", path)])
@pytest.mark.parametrize("part", ["journal", "old", "new"])
def test_odd_side_file_does_not_block_a_save(file, make, part):
    make(file.with_name(f"{SIDE}.{part}"))
    assert write.save(str(file), DRAFT, BASE).data == file.read_bytes() == DRAFT


def test_users_own_file_with_our_prefix_is_kept(file):
    file.with_name(".memoryhub-notes.new").write_text("mine")
    write.recover(str(file.parent))
    assert names_beside(file) == [".memoryhub-notes.new", "MEMORY.md"]
