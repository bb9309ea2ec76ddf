"""The safe write against other processes that take no lock."""

import os
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count

from memoryhub.files import write
from memoryhub.files.errors import Conflict
from memoryhub.files.write import Event
from tests.files.helpers import FORK, agent_append, agent_rewrite, names_beside, running


def entries(total):
    return [b"- entry %04d\n" % number for number in range(total)]


def appender(file, total, rounds, per_round):
    """Appends steadily, but never more than `per_round` for each round, so the two always overlap."""

    def work():
        for number, entry in enumerate(entries(total)):
            while number >= (rounds.value + 1) * per_round:
                time.sleep(0.001)
            agent_append(file, entry)
            time.sleep(0.0005)

    return running(work)


def entries_in(*contents):
    return sorted(line for data in contents for line in data.splitlines(True) if line.startswith(b"- entry"))


def differences(lines, wanted):
    """Each line that is lost, and each that is spare with its place and its neighbours."""
    lost, spare = Counter(wanted) - Counter(lines), Counter(lines) - Counter(wanted)
    report = [f"lost: {line}" for line in lost]
    report += [
        f"spare: {line} at index {at}, in {lines[max(at - 2, 0) : at + 3]}"
        for at, line in enumerate(lines)
        if line in spare
    ]
    return "\n".join(report)


def test_3000_appends_during_a_loop_of_saves_are_each_kept_once(file):
    file.write_bytes(b"# Save 0\n")
    rounds = FORK.RawValue("i", 0)
    with appender(file, 3000, rounds, 100) as agent:
        while agent.is_alive():
            base = file.read_bytes()
            rounds.value += 1
            write.save(str(file), b"# Save %d\n" % rounds.value + base.partition(b"\n")[2], base)
    write.recover(str(file.parent))
    heading, *lines = file.read_bytes().splitlines(True)
    assert heading == b"# Save %d\n" % rounds.value
    assert not (found := differences(lines, entries(3000))), f"{file}:\n{found}"
    assert rounds.value >= 29
    assert names_beside(file) == ["MEMORY.md"]


def test_each_rewrite_in_place_ends_on_disk_or_in_history(file, log):
    """The agent edits once during each save, so any loss would be ours and not its own."""
    file.write_bytes(b"ours 0\n\nshared 0\n\ntheirs 0\n")
    begin, done = FORK.Semaphore(0), FORK.Semaphore(0)

    def edited(data, number, word):
        lines = data.splitlines(True)
        lines[(0 if word == b"ours" else 4) if number % 3 else 2] = b"%s %d%s\n" % (
            word,
            number,
            b"!" * number,
        )
        return b"".join(lines)

    def agent():
        for number in range(1, 41):
            begin.acquire()
            time.sleep(number % 8 * 0.0005)
            agent_rewrite(file, edited(file.read_bytes(), number, b"theirs"))
            done.release()

    with running(agent):
        for number in range(1, 41):
            base, saved = file.read_bytes(), False
            log.clear()
            begin.release()
            with suppress(Conflict):
                saved = write.save(str(file), edited(base, number, b"ours"), base, log).changed
            done.acquire()
            write.recover(str(file.parent), log)
            on_disk = file.read_bytes()
            displaced = b"".join(data for event, data in log if event is Event.DISPLACED)
            # Every third round, both sides change one line, and the later edit may rightly win.
            seen = displaced + on_disk if number % 3 == 0 else on_disk
            assert b"theirs %d!" % number in seen
            assert not saved or any(b"ours %d!" % number in data for _, data in log)
    assert names_beside(file) == ["MEMORY.md"]


def test_deleting_under_appends_loses_no_entry(file):
    file.write_bytes(b"")
    rounds, deleted = FORK.RawValue("i", 0), []
    with appender(file, 600, rounds, 40) as agent:
        while agent.is_alive():
            with suppress(FileNotFoundError, Conflict):
                base = file.read_bytes()
                write.delete(str(file), base)
                deleted.append(base)
            rounds.value += 1
    write.recover(str(file.parent))
    assert entries_in(*deleted, *(path.read_bytes() for path in file.parent.iterdir())) == entries(600)


def test_renaming_under_appends_loses_no_entry(file):
    rounds, names = FORK.RawValue("i", 0), count()
    with appender(file, 600, rounds, 10) as agent:
        while agent.is_alive():
            with suppress(Conflict):
                write.rename(str(file), f"topic-{next(names)}.md")
            rounds.value += 1
            time.sleep(0.002)
    assert entries_in(*(path.read_bytes() for path in file.parent.iterdir())) == entries(600)


def test_two_hubs_saving_at_once_keep_each_others_lines(file):
    def saves(who):
        for number in range(10):
            base = file.read_bytes()
            write.save(str(file), base + b"%s %d\n" % (who, number), base)

    with running(lambda: saves(b"first")):
        saves(b"second")
    found = Counter(file.read_bytes().splitlines())
    assert (len(found), set(found.values())) == (23, {1})


def test_writer_that_outlasts_the_save_is_drained_later(file, monkeypatch):
    monkeypatch.setattr(write, "WRITER_WAIT_SECONDS", 0.01)
    descriptor = os.open(file, os.O_WRONLY | os.O_APPEND)
    write.save(str(file), b"- mine\n", file.read_bytes())
    for piece in (b"- first\n", b"- sec", b"ond\n"):
        os.write(descriptor, piece)
        write.recover(str(file.parent))
    os.close(descriptor)
    write.recover(str(file.parent))
    # Only Linux tells whether a file is open for writing. Elsewhere the grace period is all there is.
    assert file.read_bytes() == b"- mine\n" + (b"- first\n- second\n" if sys.platform == "linux" else b"")
    assert names_beside(file) == ["MEMORY.md"]
