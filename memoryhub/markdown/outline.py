"""What each piece of a file stands under, so that it means the same wherever it is moved.

"- port 5432" depends on its headings, and "- force-push" on the "Never:" that leads its list.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from memoryhub.markdown.pieces import INDEX_TITLE, Piece, entries_of, is_item, sections_of, title_among

LEARNED_TITLE = "Learned so far"
_NO_HEADING = "General"  # For entries that had none, when they come to follow some that have.
_EMPTY_TITLES = (INDEX_TITLE, LEARNED_TITLE, _NO_HEADING)  # They say nothing about their entries.
# Below the six levels of headings: a paragraph, and the list or code that it may lead.
_PARAGRAPH, _LED = 7, 8
_UNDERLINED = re.compile(r" {0,3}(\S[^\r\n]*)\r?\n {0,3}(=+|-+)[ \t]*\r?$", re.MULTILINE)
_LEADS_ON = re.compile(r"[:：][*_]{0,3}\Z")
# A line in bold, or a few words that are no sentence, such as "Staging".
_LABEL = re.compile(r"(\*\*|__)(?:(?!\1).)+\1|(?=\w)(?:\S+ ){0,2}\S{0,40}[\w)]")


class Heading(NamedTuple):
    level: int
    title: str


Trail = tuple[Heading, ...]  # Outermost first.


class Filed(NamedTuple):
    piece: Piece
    level: int
    trail: Trail
    opens: Heading | None  # What it is to the pieces that follow.

    @property
    def is_heading(self) -> bool:
        return self.level < _PARAGRAPH

    @property
    def is_code(self) -> bool:
        return self.piece.text.lstrip().startswith(("```", "~~~"))

    @property
    def can_be_led(self) -> bool:
        """By a paragraph above it."""
        return is_item(self.piece) or self.is_code

    @property
    def is_title(self) -> bool:
        return self.is_heading and not self.opens

    @property
    def is_telling(self) -> bool:
        """Whether it is a heading, or leads a list, and says something about what follows."""
        return bool(self.opens and _titles((*self.trail, self.opens)))

    @property
    def is_prose(self) -> bool:
        return self.level == _PARAGRAPH and not self.opens

    @property
    def trail_after(self) -> Trail:
        return (*_above(self.trail, self.level), self.opens) if self.opens else self.trail

    @property
    def context(self) -> tuple[str, ...]:
        return _titles(self.trail)


def outline_of(text: str, *, titled: bool = True) -> list[Filed]:
    """Every section with a heading and every entry, in order. With `titled`, the title is in no trail."""
    sections = sections_of(text)
    title = title_among(sections) if titled else None
    filed: list[Filed] = []
    trail: Trail = ()
    headed = [section for section in sections if _level_of(section)]
    pieces = sorted([*headed, *entries_of(text)], key=lambda piece: piece.start)
    roles = list(map(_role_of, pieces))
    levels = [level for level, _ in roles]
    if titled and levels[:1] == [1] and levels.count(1) == 1:
        title = pieces[0]  # It may be underlined.
    for piece, (level, opens), next_level in zip(pieces, roles, [*levels[1:], 0], strict=False):
        if level == _PARAGRAPH and next_level == _LED and _LABEL.fullmatch(label := piece.text.strip()):
            opens = Heading(_PARAGRAPH, label)
        opens = None if piece == title else opens
        trail = _above(trail, level)
        filed.append(Filed(piece, level, trail, opens))
        trail += (opens,) if opens else ()
    return filed


def misfiled(before: str, after: str, removed: Collection[Piece]) -> Filed | None:
    """The first entry that stays when others are removed, and comes to stand under something else."""
    # The title may be what goes, or another heading may become it, so both are read without one.
    old, new = (outline_of(text, titled=False) for text in (before, after))
    title = old[0].opens if old and outline_of(before)[0].is_title else None

    def context(each: Filed) -> tuple[str, ...]:
        return _titles(tuple(heading for heading in each.trail if heading != title))

    texts = {each.piece.text.strip() for each in new}
    places = {(each.piece.text.strip(), context(each)) for each in new}
    for each in old:
        text = each.piece.text.strip()
        has_moved = not each.is_heading and text in texts and (text, context(each)) not in places
        if has_moved and not any(piece.start <= each.piece.start < piece.end for piece in removed):
            return each
    return None


def trail_after(text: str, *, titled: bool = True) -> Trail:
    """What a list item that is added to the text would stand under."""
    outline = outline_of(text, titled=titled)
    return outline[-1].trail_after if outline else ()


def refiled(pieces: Iterable[Filed], trail: Trail, then: Filed | None = None) -> str:
    """The pieces, for a place under `trail`, each with the headings that it had. Lines end in LF.

    `then` is the piece that will follow them, which must keep its headings too.
    """
    text, after_item = "", False
    for each in pieces:
        lead, trail = _way_to(each, trail)
        body = each.piece.text.replace("\r\n", "\n")
        # A paragraph straight after a list item would become part of it, and an item of a paragraph.
        goes_on = after_item and not lead and is_item(each.piece)
        text = (text if goes_on else _spaced(text)) + lead + body + "\n" * (not body.endswith("\n"))
        trail, after_item = each._replace(trail=trail).trail_after, is_item(each.piece)
        if _level_of(each.piece):  # A section may end in a list that something leads.
            trail += tuple(h for h in trail_after(body) if h.level == _PARAGRAPH)
    if then is None:
        return text
    lead = _way_to(then, trail)[0]
    return text if after_item and not lead and is_item(then.piece) else _spaced(text) + lead


def new_entry(text: str) -> Filed:
    """An entry that stands under nothing."""
    piece = Piece("", 0, len(text), 1, text)
    level, opens = _role_of(piece)
    return Filed(piece, level, (), opens)


def _spaced(text: str) -> str:
    """Ending in a blank line, unless it is empty."""
    return text if not text or text.endswith("\n\n") else text + "\n"


def _way_to(piece: Filed, trail: Trail) -> tuple[str, Trail]:
    """The headings that lead from a trail to the piece's own, and the trail that they leave."""
    trail = _above(trail, piece.level)
    if _titles(trail) == piece.context:
        return "", trail
    wanted = _telling(piece.trail) or (Heading(min(2, trail[0].level), _NO_HEADING),)
    shared = 0
    # The last one is written even if it is open, since only a heading closes those below it.
    while shared < min(len(trail), len(wanted) - 1) and trail[shared].title == wanted[shared].title:
        shared += 1
    lead = ""
    for depth, heading in enumerate(wanted[shared:], shared):
        if heading.level == _PARAGRAPH:
            if _titles(_above(trail, _PARAGRAPH)) != _titles(wanted[:depth]):
                lead, trail = _way_to(piece._replace(level=_PARAGRAPH, trail=wanted[:depth]), trail)
            lead += f"{heading.title}\n\n"
        else:
            # High enough to close what is open at its depth, and below its own parent.
            level = min(heading.level, trail[depth].level if depth < len(trail) else _PARAGRAPH)
            heading = Heading(min(6, max(level, trail[depth - 1].level + 1 if depth else 1)), heading.title)
            lead += f"{'#' * heading.level} {heading.title}\n\n"
        trail = (*_above(trail, heading.level), heading)
    return lead, trail


def _role_of(piece: Piece) -> tuple[int, Heading | None]:
    if level := _level_of(piece):
        return level, Heading(level, piece.heading)
    if is_item(piece) or piece.text.lstrip().startswith(("```", "~~~")):
        return _LED, None
    if underlined := _UNDERLINED.match(piece.text):
        level = 1 if "=" in underlined[2] else 2
        return level, Heading(level, underlined[1].strip())
    words = " ".join(piece.text.split())
    return _PARAGRAPH, Heading(_PARAGRAPH, words) if _LEADS_ON.search(words) else None


def _level_of(piece: Piece) -> int:
    """0 for a piece that does not start with a heading."""
    hashes = len(piece.text) - len(piece.text.lstrip("#"))
    return hashes if hashes <= 6 and piece.text.startswith((" ", "\t"), hashes) else 0


def _above(trail: Trail, level: int) -> Trail:
    return tuple(heading for heading in trail if heading.level < level)


def _telling(trail: Trail) -> Trail:
    while trail and trail[0].title in _EMPTY_TITLES:
        trail = trail[1:]
    return trail


def _titles(trail: Trail) -> tuple[str, ...]:
    return tuple(heading.title for heading in _telling(trail))
