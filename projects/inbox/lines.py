"""A file's changes, one line at a time: what the inbox shows, credits and reverts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memoryhub.curation.plan import newline_of
from memoryhub.files.merge import changes
from memoryhub.files.text import BOM, as_written

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_WORD = re.compile(r"\w+")
_MOST_COMPARED = 2500  # Pairs of lines in one stretch. Beyond it, lines count as removed and added.
_ALIKE = 0.4


class LineChange(NamedTuple):
    """A line that was added, removed or changed. Numbers start at 1, and 0 is no line."""

    old: int
    new: int
    above: int  # How many lines of the new text come before it.


def text_of(data: bytes | None) -> str:
    return as_written(data or b"")


def lines_of(text: str) -> list[str]:
    """Without endings or a BOM, since a change to those alone would mark every line."""
    *lines, unfinished = text.removeprefix(BOM).replace("\r\n", "\n").split("\n")
    return [*lines, _bare(unfinished)] if unfinished else lines


def _bare(line: str) -> str:
    return line.removesuffix("\n").removesuffix("\r")


def line_changes(old: Sequence[str], new: Sequence[str]) -> Iterator[LineChange]:
    shift = 0
    for start, end, lines in changes(old, new):
        gone, above = start, start + shift
        stop = (end - start, len(lines))
        for was, now in [*_pairs(old[start:end], lines), stop]:
            was, now = start + was, start + shift + now
            yield from (LineChange(n + 1, 0, above) for n in range(gone, was))
            yield from (LineChange(0, n + 1, n) for n in range(above, now))
            if was < end:
                yield LineChange(was + 1, now + 1, now)
            gone, above = was + 1, now + 1
        shift += len(lines) - (end - start)


def _pairs(removed: Sequence[str], added: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Which removed line became which added one, in order, judged by the words that they share."""
    if len(removed) == len(added) == 1:
        yield 0, 0
    elif 0 < len(removed) * len(added) <= _MOST_COMPARED:
        words = [set(_WORD.findall(line)) for line in added]
        first = 0
        for was, line in enumerate(removed):
            own = set(_WORD.findall(line))
            shares = [len(own & other) / (len(own | other) or 1) for other in words[first:]]
            if shares and max(shares) >= _ALIKE:
                first += shares.index(max(shares)) + 1
                yield was, first - 1


def reverted(old_text: str, new_text: str, change: LineChange) -> str:
    """The new text with one change taken back, and every other character as it is."""
    old, lines = (_LINE.findall(text.removeprefix(BOM)) for text in (old_text, new_text))
    newline = newline_of(new_text if "\n" in new_text else old_text)
    if not change.old:
        del lines[change.above]
    elif change.new:
        current = lines[change.above]
        lines[change.above] = _bare(old[change.old - 1]) + current[len(_bare(current)) :]
    else:
        line = old[change.old - 1]
        if newline != newline_of(old_text) or (change.above < len(lines) and not line.endswith("\n")):
            line = _bare(line) + newline
        if change.above and not lines[change.above - 1].endswith("\n"):
            lines[change.above - 1] += newline
        lines.insert(change.above, line)
    return (BOM if new_text.startswith(BOM) else "") + "".join(lines)
