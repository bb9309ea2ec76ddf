"""A memory file as the pieces that a person moves around: entries, or sections."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memoryhub.files.text import BOM, LINE
from memoryhub.markdown.fences import fenced_spans, unclosed_fence
from memoryhub.markdown.likeness import groups_of_same

INDEX_TITLE = "Project Memory"
_FIRST_LEVEL = ("# ", "#\t")
_HEADING = re.compile(r"#{1,6}[ \t]")
_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])[ \t]")
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?:.*\n){0,100}?---[ \t]*\r?\n")


class Piece(NamedTuple):
    id: str  # From its text, so that it still names the piece after an agent has added others.
    start: int
    end: int
    line: int
    text: str
    heading: str = ""  # The heading that it is under, or starts with.

    @property
    def last_line(self) -> int:
        return self.line + self.text.rstrip().count("\n")


class _Line(NamedTuple):
    start: int
    number: int
    text: str
    continues_fence: bool

    @property
    def is_heading(self) -> bool:
        return not self.continues_fence and bool(_HEADING.match(self.text))

    @property
    def title(self) -> str:
        """Closing hashes follow a space, unlike that of "C#"."""
        words = self.text.lstrip("#").rstrip()
        return (words.rstrip("#") if words.rstrip("#").endswith((" ", "\t")) else words).strip()


def body_start(text: str) -> int:
    """Past the BOM and front matter."""
    start = int(text.startswith(BOM))
    front_matter = _FRONT_MATTER.match(text, start)
    return front_matter.end() if front_matter else start


def entries_of(text: str) -> list[Piece]:
    """Each list item with what is indented under it, and each other paragraph. Headings are not entries."""
    spans: list[tuple[int, int, int, str]] = []
    heading, is_open, after_blank, margin = "", False, False, 0
    for line in _lines(text):
        if not line.text.strip() and not line.continues_fence:
            after_blank = True
            continue
        end = line.start + len(line.text)
        indent = len(line.text.expandtabs(4)) - len(line.text.expandtabs(4).lstrip(" "))
        is_nested = indent >= margin + 2  # As in Markdown, one space does not make a sublist.
        belongs = line.continues_fence or is_nested or not (after_blank or _ITEM.match(line.text.lstrip()))
        if line.is_heading:
            heading, is_open = line.title, False
        elif is_open and belongs:
            spans[-1] = (spans[-1][0], end, *spans[-1][2:])
        else:
            spans.append((line.start, end, line.number, heading))
            is_open, margin = True, indent
        after_blank = False
    return _pieces(text, spans)


def sections_of(text: str) -> list[Piece]:
    """From each heading to the next. Together they are the whole body."""
    starts = [line for index, line in enumerate(_lines(text)) if line.is_heading or index == 0]
    ends = [*(line.start for line in starts[1:]), len(text)]
    return _pieces(
        text,
        [
            (line.start, end, line.number, line.title if line.is_heading else "")
            for line, end in zip(starts, ends, strict=False)
            if text[line.start : end].strip()
        ],
    )


def title_among(sections: Sequence[Piece]) -> Piece | None:
    """The section whose heading names the whole file. One of several first-level headings does not."""
    if not sections or not sections[0].text.startswith(_FIRST_LEVEL):
        return None
    is_alone = not any(section.text.startswith(_FIRST_LEVEL) for section in sections[1:])
    return sections[0] if is_alone or sections[0].heading == INDEX_TITLE else None


def with_subsections(sections: Sequence[Piece], ids: Collection[str]) -> list[Piece]:
    """The chosen sections, and those under them. A file's title does not own the rest."""
    chosen, depth, title = [], 0, title_among(sections)
    for section in sections:
        level = len(section.text) - len(section.text.lstrip("#")) if section.heading else 0
        if depth and level > depth:
            chosen.append(section)
        elif section.id in ids:
            chosen.append(section)
            depth = 0 if section is title else level
        else:
            depth = 0
    return chosen


def is_item(piece: Piece) -> bool:
    return bool(_ITEM.match(piece.text.lstrip()))


def marker_of(text: str) -> str:
    """What makes a text a list item, with the white space around it. Empty for any other text."""
    item = _ITEM.match(text, len(text) - len(text.lstrip(" \t")))
    return text[: len(text) - len(text[item.end() :].lstrip(" \t"))] if item else ""


def plain(piece: Piece) -> str:
    """Its words, for telling whether two entries say the same."""
    return " ".join(_ITEM.sub("", piece.text, 1).split()).casefold()


def near_duplicates(pieces: Sequence[Piece]) -> dict[str, Piece]:
    """For each piece that says the same as an earlier one, the first of those."""
    groups = groups_of_same([piece.text for piece in pieces])
    return {pieces[later].id: pieces[first] for first, *others in groups for later in others}


def _lines(text: str) -> Iterator[_Line]:
    # A fence that was never closed must not swallow every entry that agents have added since.
    fences = fenced_spans(text)[: -1 if unclosed_fence(text) else None][::-1]
    start = body_start(text)
    number = text.count("\n", 0, start) + 1
    for line in LINE.finditer(text, start):
        while fences and fences[-1][1] <= line.start():
            fences.pop()
        yield _Line(line.start(), number, line[0], bool(fences) and fences[-1][0] < line.start())
        number += line[0].endswith("\n")  # A lone CR ends an entry, but no runtime counts it as a line.


def _pieces(text: str, spans: list[tuple[int, int, int, str]]) -> list[Piece]:
    seen: Counter[str] = Counter()
    pieces = []
    for start, end, line, heading in spans:
        digest = hashlib.sha256(text[start:end].strip().encode("utf-8", "replace")).hexdigest()[:12]
        seen[digest] += 1
        pieces.append(Piece(f"{digest}-{seen[digest]}", start, end, line, text[start:end], heading))
    return pieces
