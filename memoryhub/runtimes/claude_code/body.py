"""What Claude Code keeps of a file: no front matter, no comment blocks, and no white space around it."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from memoryhub.files.text import BOM, JS_SPACE, LINE, unify_newlines
from memoryhub.runtimes.claude_code.blocks import Comment, blocks_of, outside_comments
from memoryhub.runtimes.claude_code.imports import Mention, may_import, mentions_in

_OPENING = re.compile(rf"{BOM}?---[{JS_SPACE}]*\n")
_SPACE = re.compile(f"[{JS_SPACE}]*")
_Span = tuple[int, int]


class Part(NamedTuple):
    """Whole lines that follow one another in the file."""

    text: str
    line: int


@dataclass(frozen=True)
class Body:
    whole: str  # The file.
    spans: list[_Span]  # What is kept of it.
    front_matter: str = ""
    unifies_newlines: bool = False
    mentions: tuple[tuple[Mention, int], ...] = ()  # Each with its line.
    is_exact: bool = True  # False if the Markdown was too intricate to be sure of.

    @property
    def text(self) -> str:
        return "".join(self._piece(*span) for span in self.spans)

    @property
    def parts(self) -> list[Part]:
        groups: list[tuple[list[str], int]] = []
        line, position = 1, 0
        for start, end in self.spans:
            line, position = line + self.whole.count("\n", position, start), start
            if not groups or groups[-1][0][-1].endswith("\n"):
                groups.append(([], line))
            groups[-1][0].append(self._piece(start, end))
        return [Part("".join(pieces), first) for pieces, first in groups]

    @property
    def stripped(self) -> frozenset[int]:
        """The numbers of the lines that have text, and of which none is kept."""
        if not (self.front_matter or self.unifies_newlines):
            return frozenset()
        kept, line, position = set[int](), 1, 0
        for start, end in self.spans:
            line, position = line + self.whole.count("\n", position, start), start
            kept.update(_filled_lines(self.whole[start:end], line))
        return frozenset(_filled_lines(self.whole, 1)) - kept

    def offset_in_file(self, offset: int) -> int:
        """Of a character of `text`."""
        for start, end in self.spans:
            if offset < (size := len(self._piece(start, end))):
                position = start
                while self.unifies_newlines and (pair := self.whole.find("\r\n", position, end)) >= 0:
                    if pair - position >= offset:
                        break
                    offset, position = offset - (pair - position) - 1, pair + 2
                return position + offset
            offset -= size
        return len(self.whole)

    def _piece(self, start: int, end: int) -> str:
        return unify_newlines(self.whole[start:end]) if self.unifies_newlines else self.whole[start:end]


def _filled_lines(text: str, first: int) -> list[int]:
    return [number for number, line in enumerate(text.split("\n"), first) if line.strip(JS_SPACE)]


def verbatim(text: str) -> Body:
    """Only trimmed, as a subagent gets its memory."""
    return Body(text, _trimmed(text, [(0, len(text))]))


def body_of(text: str, *, with_imports: bool = True) -> Body:
    front_matter, start = _front_matter(text)
    if "<!--" not in text and not (with_imports and may_import(text)):
        return Body(text, _trimmed(text, [(start, len(text))]), front_matter)
    ended = LINE.findall(text, start)
    starts = list(accumulate(map(len, ended), initial=start))
    lines = [line.rstrip("\r\n") for line in ended]
    blocks = blocks_of(lines)
    mentions, is_complete = mentions_in(blocks, lines) if with_imports else ([], True)
    newlines = [found.start() for found in re.finditer("\n", text)] if mentions else []
    return Body(
        text,
        _trimmed(text, _without(text, blocks.comments, starts)),
        front_matter,
        unifies_newlines=bool(blocks.comments),
        mentions=tuple((each, bisect_left(newlines, starts[each.row]) + 1) for each in mentions),
        is_exact=blocks.is_complete and is_complete,
    )


def _front_matter(text: str) -> tuple[str, int]:
    """It, and where the rest starts. It ends at the next three dashes, even in the middle of a line."""
    opening = _OPENING.match(text)
    if opening is None or (end := text.find("---", opening.end())) < 0:
        return "", 0
    return text[opening.end() : end], _after_space(text, end + 3, len(text))


def _after_space(text: str, start: int, end: int) -> int:
    space = _SPACE.match(text, start, end)
    return space.end() if space else start


def _without(text: str, comments: list[Comment], starts: list[int]) -> list[_Span]:
    spans, position = [], starts[0]
    for comment in comments:
        start, end = starts[comment.row] + comment.column, starts[comment.end_row]
        spans.append((position, start))
        rest = [(start + a, start + b) for a, b in outside_comments(text[start:end])]
        if any(_after_space(text, a, b) < b for a, b in rest):
            spans += rest
        position = end
    return [*spans, (position, len(text))]


def _trimmed(text: str, spans: list[_Span]) -> list[_Span]:
    filled = [index for index, (start, end) in enumerate(spans) if _after_space(text, start, end) < end]
    if not filled:
        return []
    spans = [(start, end) for start, end in spans[filled[0] : filled[-1] + 1] if start < end]
    spans[0] = (_after_space(text, *spans[0]), spans[0][1])
    start, end = spans[-1]
    spans[-1] = (start, start + len(text[start:end].rstrip(JS_SPACE)))
    return spans
