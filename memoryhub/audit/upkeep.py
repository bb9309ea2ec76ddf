"""What the rules on out-of-date text share: which text is a record of the past, and what a repair removes."""

import re
from bisect import bisect_right
from functools import cached_property

from memoryhub.audit.clauses import says_one_thing
from memoryhub.audit.dates import dates_in
from memoryhub.audit.hit import Span
from memoryhub.audit.passages import FileText, Lines
from memoryhub.files.text import BOM
from memoryhub.markdown.blocks import MARK
from memoryhub.markdown.fences import Fenced
from memoryhub.markdown.outline import Filed, outline_of
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Document

_LOG_NAME = re.compile(
    r"""(?:^|[\W_])(?:20\d\d[-_.]?[01]\d(?:[-_.]?[0-3]\d)?|change[-_]?log|journal|diary|recaps?|post[-_]?mortems?)
        (?:$|[\W_])
      | (?:^|/)(?:progress|history|changes|(?:\w+[-_])?log|(?:work|dev|decision)log)\.\w+$
      | (?:^|/)(?:archived?|completed|done|issues|plans|reports|sessions|handoffs|rollout_summaries)/""",
    re.VERBOSE | re.IGNORECASE,
)
_LOG_HEADING = re.compile(
    r"""\W*(?:(?:change|decision|work|session|progress|activity)\ ?log|(?:\w+\ )?history
        |completed(?:\ \w+)?|done|recent(?:ly)?\ (?:changes|updates|work|completed)
        |recaps?|timeline|post-?mortems?|release\ notes)\W*""",
    re.VERBOSE | re.IGNORECASE,
)
_KEPT_CURRENT = re.compile(r"\b(?:updated|as of|current|verified|reviewed)\b", re.IGNORECASE)
_ITEM = re.compile(rf"{BOM}?([ \t]*)(?:[-*+]|\d{{1,9}}[.)])[ \t]")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?][*_)\"]*\s+(?=[A-Z`*\[])")
_ROW = re.compile(r"[ \t]*\|")
_RULER = re.compile(r"[ \t|:]*-[-|: \t]*\r?$", re.MULTILINE)
_HEADING = re.compile(r"#{1,6}[ \t]")
# Code, a table, a quotation, or a label such as "**Why:**".
_BLOCK = re.compile(r"\s*(?:```|~~~|[|>]|\*\*|__|(?:\w+ ){0,2}\w+:)")
_POINTS_AHEAD = re.compile(r"\b(?:following|follows?|below|these|this section)\b|:[*_]*\s*\Z", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"[\W\d]*(?:(?:until|till|before|after|by) (?:then|that)|meanwhile|in the meantime|during"
    r"|instead|otherwise|so|then|it|its|this|that|these|they|why|how to apply)\b",
    re.IGNORECASE,
)
FARTHEST = 2000  # Characters that are read on either side of a place.
MOST_PLACES = 2000  # That a rule looks at closely, in one file.


def is_log(document: Document, short_name: str) -> bool:
    return document.kind is Kind.RECAPS or _LOG_NAME.search(short_name) is not None


class Note(FileText):
    """A file's text, with what stands around each place in it."""

    @cached_property
    def _outline(self) -> list[Filed]:
        return outline_of(self.text, titled=False)

    @cached_property
    def _piece_starts(self) -> list[int]:
        return [each.piece.start for each in self._outline]

    @cached_property
    def _fenced(self) -> Fenced:
        return Fenced(self.text)

    def is_fenced(self, at: int) -> bool:
        return at in self._fenced

    def _filed(self, at: int) -> Filed | None:
        """None in front matter."""
        number = bisect_right(self._piece_starts, at)
        return self._outline[number - 1] if number else None

    def headings(self, at: int) -> list[str]:
        """Outermost first, with the line that leads its list."""
        filed = self._filed(at)
        return [heading.title for heading in filed.trail] if filed else []

    def is_in_log(self, at: int) -> bool:
        """Under a heading that is a date, or one such as "Changelog"."""
        return any(map(_heads_a_log, self.headings(at)))

    @cached_property
    def _lines(self) -> Lines:
        """A lone CR ends an entry too."""
        return Lines(re.sub(r"\r(?!\n)", "\n", self.text))

    def line_around(self, at: int) -> Span:
        text = self._lines.text
        return text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)

    def masked_around(self, at: int) -> str:
        return self._lines.masked(self._lines.position(at)[0])

    def statement(self, at: int) -> Span:
        """The innermost list item or the paragraph, without its sublist. Elsewhere, the line."""
        start, end = self.line_around(at)
        filed = self._filed(at)
        if not filed or filed.is_heading or self.is_fenced(at) or _ROW.match(self.text, start):
            return start, end
        while start > max(filed.piece.start, at - FARTHEST) and not _ITEM.match(self.text, start):
            if not self._is_prose(above := self.line_around(start - 1)):
                break
            start = above[0]
        while end < min(filed.piece.end, at + FARTHEST) and not _ITEM.match(self.text, end):
            if not self._is_prose(below := self.line_around(end)):
                break
            end = below[1]
        return start, end

    def _is_prose(self, line: Span) -> bool:
        text = self.text[slice(*line)].strip()
        return bool(text) and not text.startswith(("|", "<!--")) and not self.is_fenced(line[0])

    def sentence(self, at: int) -> Span:
        start, end = self.statement(at)
        start, end = max(start, at - FARTHEST), min(end, at + FARTHEST)
        item = _ITEM.match(self.text, start)  # The dot of "1." ends no sentence.
        ends = [
            match.end() for match in _SENTENCE_END.finditer(self.text, item.end() if item else start, end)
        ]
        return max([start, *(e for e in ends if e <= at)]), min([end, *(e for e in ends if e > at)])

    def entry(self, at: int) -> Span | None:
        """What can go without harm to the rest: an item, a row or a paragraph that says one thing."""
        filed = self._filed(at)
        start, end = self.statement(at)
        if not self.can_change(at) or not filed or filed.is_heading or self.is_fenced(at):
            return None
        item = _ITEM.match(self.text, start)
        if _ROW.match(self.text, start):
            if _RULER.match(self.text, end):
                return None
        elif self.leads_on(start, end) or not (item or start == filed.piece.start):
            return None
        start += self.text.startswith(BOM, start)
        words_start = item.end() if item else start
        if not says_one_thing(self.text[words_start:end], at - words_start):
            return None
        blank = self.line_around(end)
        stands_alone = not self.text[slice(*self.line_around(max(start - 1, 0)))].strip()
        return start, blank[1] if stands_alone and not self.text[slice(*blank)].strip() else end

    def leads_on(self, start: int, end: int) -> bool:
        """Whether the text below an entry may belong to it, and mean something else without it."""
        own, below = self.text[start:end].removeprefix(BOM), self._lines.text[end : end + FARTHEST]
        line = next((line for line in below.split("\n") if line.strip()), "")
        if not line or _HEADING.match(line):
            return False
        if _POINTS_AHEAD.search(own) or _POINTS_BACK.match(line) or _margin(line) > _margin(own):
            return True
        if _ITEM.match(line):
            return not _ITEM.match(own)
        is_attached = below.startswith(line) and not line.startswith("<!--")
        return is_attached or _BLOCK.match(line) is not None

    def can_change(self, at: int) -> bool:
        """A team's standard is changed in the hub. An edit here would only make it drift."""
        marks = (self.text.rfind(f"<!-- {slash}{MARK} ", 0, at) for slash in ("", "/"))
        return self.is_repairable and next(marks) <= next(marks)


def _heads_a_log(heading: str) -> bool:
    is_dated = any(date.has_day for date in dates_in(heading)) and not _KEPT_CURRENT.search(heading)
    return is_dated or _LOG_HEADING.fullmatch(heading) is not None


def _margin(line: str) -> int:
    return len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip(" "))
