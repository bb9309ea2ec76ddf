"""What stands around an entry and may change its meaning."""

import os
import re
from functools import lru_cache
from typing import NamedTuple

from memoryhub.markdown.likeness import gist_of
from memoryhub.markdown.outline import Filed, outline_of
from memoryhub.markdown.pieces import plain
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Document

_LONGEST_CACHED = 100_000
# A title of these words only says what kind of file it is.
_GENERIC = re.compile(
    r"(?:(?:agents?|claude|gemini|md|project|repository|memory|index|notes|instructions|guidelines|rules)\b\W*)*"
)
_STEP = re.compile(r"\s*(?:\d{1,9}[.)]\s|(?:[-*+]\s+)?(?:then|next|finally|afterwards|otherwise)\b)", re.I)


class Placed(NamedTuple):
    filed: Filed
    headings: tuple[str, ...]  # With the file's title, unless that is generic.
    lead: str  # The paragraph before its list.
    stands_alone: bool  # It is no step of a procedure, and leads no list or code.

    @property
    def meaning(self) -> tuple[tuple[str, ...], str, tuple[str, ...]]:
        return self.headings, self.lead, gist_of(self.filed.piece.text, is_strict=True)


def placed_in(text: str) -> list[Placed]:
    """Every entry, in order."""
    # A save changes one file, and the others need not be read again.
    return _cached(text) if len(text) <= _LONGEST_CACHED else _placed_in(text)


def subject_of(document: Document) -> str:
    """A topic is about what its name says, with or without a title."""
    return os.path.basename(document.path) if document.kind is Kind.TOPIC else ""


def _placed_in(text: str) -> list[Placed]:
    outline = outline_of(text)
    title = _title_of(outline[0]) if outline and outline[0].is_title else ""
    above = () if _GENERIC.fullmatch(title.casefold()) else (title,)
    placed, lead = [], ""
    for each, following in zip(outline, [*outline[1:], None], strict=False):
        if each.is_heading:
            lead = ""
            continue
        is_led = each.can_be_led
        leads = not is_led and following is not None and following.can_be_led
        stands_alone = not (leads or _STEP.match(each.piece.text))
        placed.append(Placed(each, (*above, *each.context), lead if is_led else "", stands_alone))
        if not is_led:
            lead = plain(each.piece)
    return placed


_cached = lru_cache(maxsize=32)(_placed_in)


def _title_of(title: Filed) -> str:
    return title.piece.heading or title.piece.text.strip().partition("\n")[0].strip()  # It may be underlined.
