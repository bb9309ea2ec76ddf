"""The lines of a diff, with some unchanged ones around each change."""

from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.files.merge import changes

_CONTEXT = 3


class DiffLine(NamedTuple):
    kind: str  # "", "added", "removed" or "gap".
    number: int | None
    text: str
    old_number: int | None


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def diff_lines(before: str, after: str) -> Iterator[DiffLine]:
    old, position, shift = lines_of(before), 0, 0

    def same(indexes: range) -> Iterator[DiffLine]:
        return (DiffLine("", n + shift + 1, old[n], n + 1) for n in indexes)

    edits = changes(old, lines_of(after))
    for index, change in enumerate(edits):
        lead = max(position, change.start - _CONTEXT)
        if lead > position:
            yield DiffLine("gap", None, f"{lead - position:,} unchanged", None)
        yield from same(range(lead, change.start))
        yield from (DiffLine("removed", None, old[n], n + 1) for n in range(change.start, change.end))
        for n, line in enumerate(change.lines, 1):
            yield DiffLine("added", change.start + shift + n, line, None)
        shift += len(change.lines) - (change.end - change.start)
        position = min(change.end + _CONTEXT, edits[index + 1].start if edits[index + 1 :] else len(old))
        yield from same(range(change.end, position))
