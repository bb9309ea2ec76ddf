"""The safe write against an agent that can stall between any two of its steps."""

import os
import sys
from collections import Counter

import pytest

from memoryhub.files import write
from tests.files.helpers import agent_append
from tests.files.interleaving import Pause, outcomes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells of a stalled writer.")

BASE = b"- one\n- two\n"
ENTRY = b"- an entry\n"
NEXT = b"- the next\n"
APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT


def save(file, log):
    base = file.read_bytes()
    write.save(str(file), base.replace(b"one", b"ONE"), base, log)


def delete(file, log):
    write.delete(str(file), BASE, log)


def rename(file, log):
    write.rename(str(file), "topic.md", log)


def append(file, log):
    write.append(str(file), b"- ours\n", log)


def appends(file):
    descriptor = os.open(file, APPENDING)
    yield Pause.LONG
    os.write(descriptor, ENTRY)
    yield Pause.LONG
    os.close(descriptor)
    agent_append(file, NEXT)


def appends_in_halves(file, cut, pause=Pause.IN_A_WRITE):
    """An append that crosses a page shows to readers in two steps."""
    descriptor = os.open(file, APPENDING)
    os.write(descriptor, ENTRY[:cut])
    yield pause
    os.write(descriptor, ENTRY[cut:])
    os.close(descriptor)
    yield Pause.LONG
    agent_append(file, NEXT)


def edits(file, pause):
    text = file.read_bytes().replace(b"two", b"2") if file.exists() else None
    yield pause
    if text is not None:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT)
        os.write(descriptor, text)
        yield pause
        os.ftruncate(descriptor, len(text))
        os.close(descriptor)


def appends_then_edits(file, pause):
    agent_append(file, ENTRY)
    yield Pause.LONG
    yield from edits(file, pause)


def results(file, change, agent):
    """The distinct outcomes, as sorted lines: entries that are carried over can change places."""
    found = outcomes(file, BASE, lambda log: change(file, log), agent)
    return {tuple(sorted(text.splitlines(True))) for text, _ in found}


def lines(*texts):
    return tuple(sorted(b"".join(texts).splitlines(True)))


@pytest.mark.parametrize(
    ("change", "left"),
    [(save, [b"- ONE\n- two\n"]), (delete, [b"", BASE]), (rename, [BASE]), (append, [BASE + b"- ours\n"])],
)
def test_appends_are_each_kept_once(file, change, left):
    assert results(file, change, lambda: appends(file)) == {lines(text, ENTRY, NEXT) for text in left}


@pytest.mark.parametrize("cut", [1, 5, -1])
@pytest.mark.parametrize(
    ("change", "left"), [(save, [b"- ONE\n- two\n"]), (delete, [b"", BASE]), (rename, [BASE])]
)
def test_append_that_is_seen_half_way_stays_one_line(file, change, left, cut):
    found = results(file, change, lambda: appends_in_halves(file, cut))
    assert found == {lines(text, ENTRY, NEXT) for text in left}


@pytest.mark.parametrize("cut", [5, -1])
def test_edit_that_began_on_half_an_append_keeps_it_one_line(file, cut):
    def the_rest():
        agent = appends_in_halves(file, cut)
        next(agent)
        return agent

    assert results(file, save, the_rest) == {lines(b"- ONE\n- two\n", ENTRY, NEXT)}


def test_entry_that_is_carried_during_another_append_leaves_no_blank_line(file):
    def save_and_carry(file, log):
        log.on[write.Event.FOUND] = lambda: agent_append(file, b"- first\n")
        write.save(str(file), b"- ONE\n- two\n", BASE, log)

    found = results(file, save_and_carry, lambda: appends_in_halves(file, 5, Pause.IN_A_WRITE | Pause.BRIEF))
    assert found == {lines(b"- ONE\n- two\n- first\n", ENTRY, NEXT)}


@pytest.mark.parametrize("change", [save, delete])
def test_entry_is_kept_once_when_its_agent_goes_on_to_edit(file, change):
    found = results(file, change, lambda: appends_then_edits(file, Pause.BRIEF))
    assert {Counter(each)[ENTRY] for each in found} == {1}


@pytest.mark.parametrize("change", [save, delete])
def test_entry_is_on_disk_or_in_history_however_long_that_edit_stalls(file, change):
    found = outcomes(file, BASE, lambda log: change(file, log), lambda: appends_then_edits(file, Pause.LONG))
    for text, log in found:
        assert ENTRY in text or any(ENTRY in (data or b"") for _, data in log), log


@pytest.mark.parametrize(("change", "ours"), [(save, b"- ONE\n"), (append, b"- ours\n")])
def test_edit_stays_whole_and_ours_is_at_least_in_history(file, change, ours):
    for text, log in outcomes(file, BASE, lambda log: change(file, log), lambda: edits(file, Pause.BRIEF)):
        assert text.replace(b"- ours\n", b"").lower() == b"- one\n- 2\n"
        assert any(event is write.Event.WRITTEN and ours in data for event, data in log), log
