"""Three-way merging by line.

Unlike diff3, changes to neighbouring lines merge, and so do two additions at one place: memory is
a list of independent entries, and both people and agents add to its end.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import AnyStr, Generic, NamedTuple

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
# Pairs of lines. Exact matching takes cubic time at worst, so a larger stretch counts as one change.
_MATCHING_BUDGET = 250_000
# How PizzaPi's tools start what they append.
ENTRY_STARTS = (b"- ", b"\n")


class Change(NamedTuple, Generic[AnyStr]):
    """Replace `old[start:end]` with `lines`."""

    start: int
    end: int
    lines: list[AnyStr]


class Merged(NamedTuple):
    data: bytes  # Where the sides conflict, it holds ours.
    clean: bool


def split_lines(data: bytes) -> list[bytes]:
    return _LINE.findall(data)


def changes(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> list[Change[AnyStr]]:
    """A patience diff: lines that occur once on each side anchor it, and difflib fills the gaps."""
    head, old, new = _differing_middle(old, new)
    found: list[Change[AnyStr]] = []
    budget, old_from, new_from = _MATCHING_BUDGET, 0, 0
    for old_to, new_to in [*_anchors(old, new), (len(old), len(new))]:
        skipped, before, after = _differing_middle(old[old_from:old_to], new[new_from:new_to])
        at, cost = head + old_from + skipped, len(before) * len(after)
        if 1 < cost <= budget:
            budget -= cost
            found += [
                Change(at + start, at + end, list(after[first:last]))
                for tag, start, end, first, last in SequenceMatcher(None, before, after, False).get_opcodes()
                if tag != "equal"
            ]
        elif before or after:
            found.append(Change(at, at + len(before), list(after)))
        old_from, new_from = old_to + 1, new_to + 1
    return found


def _differing_middle(
    old: Sequence[AnyStr], new: Sequence[AnyStr]
) -> tuple[int, Sequence[AnyStr], Sequence[AnyStr]]:
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    return head, old[head : len(old) - tail], new[head : len(new) - tail]


def _anchors(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> list[tuple[int, int]]:
    """Where each side has the longest series of unique lines that keep their order."""
    in_old, in_new = Counter(old), Counter(new)
    place = {line: n for n, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[int] = []  # For each length, the earliest place in `new` where such a series ends.
    ranked = []
    for n, line in enumerate(old):
        if line in place:
            length = bisect_left(ends, place[line])
            ends[length : length + 1] = [place[line]]
            ranked.append((length, n, place[line]))
    series: list[tuple[int, int]] = []
    for length, old_at, new_at in reversed(ranked):
        if length == len(ends) - 1 - len(series):
            series.append((old_at, new_at))
    return series[::-1]


def merge(base: bytes, ours: bytes, theirs: bytes) -> Merged:
    if theirs in (base, ours):
        return Merged(ours, clean=True)
    if ours == base:
        return Merged(theirs, clean=True)
    newline = b"\r\n" if b"\r\n" in base else b"\n"
    if base != end_line(base) and is_appended(base, theirs):
        # An entry appended to an unfinished line is still an entry, not an edit of that line.
        theirs = base + newline + theirs[len(base) :].removeprefix(b"\n")
    old, our_lines, their_lines = (split_lines(end_line(side, newline)) for side in (base, ours, theirs))
    accepted = changes(old, our_lines)
    ours_at = {(change.start, change.end): index for index, change in enumerate(accepted)}
    replaced = {line for change in accepted for line in range(change.start, change.end)}
    interior = {line for change in accepted for line in range(change.start + 1, change.end)}
    inserted = {change.start for change in accepted if change.start == change.end}
    clashes = []
    for change in changes(old, their_lines):
        start, end = change.start, change.end
        if (start, end) in ours_at:
            index = ours_at[start, end]
            lines = _combine(accepted[index].lines, change.lines, insertion=start == end)
            if lines is None:
                clashes.append(change)
            else:
                accepted[index] = Change(start, end, lines)
        elif (
            start in interior
            or not replaced.isdisjoint(range(start, end))
            or not inserted.isdisjoint(range(start + 1, end))
        ):
            clashes.append(change)
        else:
            accepted.append(change)
    clean, length = not clashes, len(old)
    for change in sorted(accepted, key=lambda change: (change.start, change.end), reverse=True):
        old[change.start : change.end] = change.lines
    if clashes and (last := clashes[-1]).end == length:
        # Entries appended after a clashing last line are no part of the clash.
        present = set(old)
        old += [line for line in last.lines[last.end - last.start :] if line not in present]
    data = b"".join(old)
    # Whether the file ends in a newline is the choice of the side that supplied its last line.
    # One that they added stays: a read can catch an append just before it, and the next entry needs it.
    they_ended_it = base != end_line(base) and theirs.endswith(b"\n")
    if not (ours.endswith(b"\n") or they_ended_it) and old[-1:] == our_lines[-1:]:
        data = data.removesuffix(newline)
    return Merged(data, clean)


def end_line(data: bytes, newline: bytes = b"\n") -> bytes:
    return data + newline if data and not data.endswith(b"\n") else data


def is_appended(before: bytes, after: bytes) -> bool:
    """Whether `after` only adds entries. Other text on an unfinished last line is an edit of it."""
    return after.startswith(before) and (
        before == end_line(before) or after.startswith(ENTRY_STARTS, len(before))
    )


def _combine(ours: list[bytes], theirs: list[bytes], *, insertion: bool) -> list[bytes] | None:
    """Both sides changed the same lines. A save sent twice must not double its own."""
    shorter, longer = sorted((ours, theirs), key=len)
    if longer[: len(shorter)] == shorter and (shorter or not longer):
        return longer
    if not insertion:
        return None
    shared = next(n for n in range(len(shorter)) if ours[n] != theirs[n])
    while shared and not ours[shared - 1].strip():  # Each side needs its own blank line.
        shared -= 1
    return ours + theirs[shared:]
