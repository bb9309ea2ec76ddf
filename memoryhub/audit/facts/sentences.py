"""A text as sentences, which stay the same when their lines are moved or wrapped again."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.files.text import BOM

_MARGIN = re.compile(r"[\s>]*+(?P<opens>(?:[-*+•]|\d{1,9}[.)]|#{1,6})\s++(?:\[[ xX]\]\s)?|(?=\|))?")
_FENCE = re.compile(r"\s*+(?:```|~~~)[^`]*+\Z")
# A quoted string of YAML or JSON ends its lines with an escape.
_END = re.compile(r"\\n|(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\.\.)(?<! \.) |(?<=[。！？])")
# Some agents write an order on each line, with no full stop.
_NEW_ORDER = re.compile(
    r"(?:Always|Never|Do|Don't|If|When|Use|Run|Commit|Push|Send|Upload|Add|Set|Skip|Disable|Install|Copy) "
)
_FORBIDDING_LABEL = re.compile(
    r"""\W*+(?:(?:you|agents?|we)\ (?:must|should)\ |what\ |things\ (?:to\ )?)?
        (?:never|not\ to|don['’]?ts?|do\ not|not|avoid|bad|wrong|forbidden|prohibited|banned|anti-?patterns?)
        (?:\ (?:do|run|use|this|these|ever|any|of|the|following|actions|commands|patterns|practices))*\W*+""",
    re.VERBOSE | re.IGNORECASE,
)


class Sentence(NamedTuple):
    words: str  # With single spaces, and no list marker.
    is_forbidden: bool  # It stands under a label such as "Never:".
    start: int  # In its paragraph.
    line_starts: list[int]  # Of its paragraph's lines.
    first_line: int  # Of its paragraph.

    @property
    def key(self) -> tuple[str, bool]:
        return self.words, self.is_forbidden

    def line_at(self, offset: int) -> int:
        return self.first_line + bisect_right(self.line_starts, self.start + offset) - 1


def words_of(line: str) -> str:
    margin = _MARGIN.match(line)
    return " ".join(line[margin.end() if margin else 0 :].split())


def lines_of(text: str) -> list[str]:
    return text.removeprefix(BOM).split("\n")


def sentences_of(lines: list[str]) -> Iterator[Sentence]:
    for first_line, own, is_forbidden in _paragraphs(lines):
        starts = [0]
        for line in own[:-1]:
            starts.append(starts[-1] + len(line) + 1)
        whole, start = " ".join(own), 0
        for end, following in [*(match.span() for match in _END.finditer(whole)), (len(whole), 0)]:
            if start < end:
                yield Sentence(whole[start:end], is_forbidden, start, starts, first_line)
            start = following


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, list[str], bool]]:
    """Each one's first line, the words of its lines, and whether a label forbids it."""
    own: list[str] = []
    first, is_code, is_forbidden, goes_on = 0, False, False, False
    for number, line in enumerate(lines, 1):
        margin, is_fence = _MARGIN.match(line), bool(_FENCE.match(line))
        opens, words = margin["opens"] if margin else None, words_of(line)
        stands_apart = (opens is not None and not is_code) or is_fence or _NEW_ORDER.match(words)
        if own and (stands_apart or not goes_on or not words):
            yield first, own, is_forbidden
            own = []
        is_code ^= is_fence
        is_heading = (opens or "").startswith("#")
        if not words:
            continue
        if not own:
            first = number
            if _FORBIDDING_LABEL.fullmatch(words) and (opens is None or is_heading):
                is_forbidden = True
            elif is_heading or not (is_code or is_fence or opens or line[0].isspace()):
                is_forbidden = False
        own.append(words)
        goes_on = words.endswith(("\\", "|", "&&")) if is_code else not (is_heading or is_fence)
    if own:
        yield first, own, is_forbidden
