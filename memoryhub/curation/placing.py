"""Putting pieces at the top or the end of a file, with their own context and without changing another's."""

import re
from collections.abc import Sequence
from itertools import takewhile

from memoryhub.curation.plan import newline_of
from memoryhub.files.text import BOM
from memoryhub.markdown.outline import Filed, outline_of, refiled, trail_after
from memoryhub.markdown.pieces import body_start
from memoryhub.runtimes.prompt import Cut

_LINE_AND_BLANKS = re.compile(r"[^\r\n]*(?:[ \t]*[\r\n])*")
_LONGEST_INTRODUCTION = 2000


def for_the_end(text: str | None, pieces: Sequence[Filed], *, titled: bool = True) -> str:
    """What to append to the text."""
    return refiled(pieces, trail_after(text or "", titled=titled))


def on_top(text: str, pieces: Sequence[Filed], cut: Cut | None) -> tuple[str, str]:
    """The text with the pieces after its title and introduction, and the pieces as they stand there.

    `cut` is where the file was cut before, which tells how much of its start loads.
    """
    newline, outline = newline_of(text or pieces[0].piece.text), outline_of(text)
    trials = []
    for at in _places(text, outline, pieces):
        before = text[:at] + (
            newline if text[:at].strip(BOM) and not text[:at].endswith(("\n", "\r")) else ""
        )
        then = next((each for each in outline if each.piece.start >= at), None)
        if then is None and before.strip(BOM) and not before.endswith(newline * 2):
            before += newline
        trail = next((each.trail_after for each in reversed(outline) if each.piece.start < at), ())
        own = refiled(pieces, trail)
        trials.append((before, own, before + refiled(pieces, trail, then).replace("\n", newline) + text[at:]))

    def loads(start: str) -> bool:
        return cut is None or (
            len(start.rstrip()) <= cut.offset and start.rstrip().count("\n") + 1 < cut.line
        )

    # An opening that loads gives way only where that gets all of the pieces loaded.
    fitting = [trial for trial in trials if loads(trial[0] + trial[1].replace("\n", newline))]
    loading = [trial for trial in trials if loads(trial[0])]
    _, own, result = (fitting or loading or trials[:1])[-1]
    return result, own


def _places(text: str, outline: list[Filed], pieces: Sequence[Filed]) -> list[int]:
    """Where the pieces might go, the better ones last."""
    title = outline[0].piece if outline and outline[0].is_title else None
    rest = outline[1:] if title else outline
    # An underlined title is a piece of its own. The other kind starts a whole section.
    title_line = title and _LINE_AND_BLANKS.match(
        text, title.start if title.text.startswith("#") else title.end - 1
    )
    starts = [*(each.piece.start for each in rest), len(text)]
    top = title_line.end() if title_line else body_start(text)
    prose = len(list(takewhile(lambda each: each.is_prose, rest)))
    opening = len(list(takewhile(lambda each: not each.is_heading, rest)))
    # A title keeps its first paragraph, unless that is so long that it is no introduction.
    places = [starts[1] if title and prose and len(rest[0].piece.text) < _LONGEST_INTRODUCTION else top]
    if 0 < prose < len(rest):
        places.append(starts[prose])
    if pieces[0].is_heading:
        places.append(starts[opening])  # Or the entries of the opening would need a heading.
    elif context := pieces[0].context:
        first = next((each for each in rest[prose:] if not each.opens), None)
        if first and all(each.context == context for each in (first, *pieces)):
            places.append(first.piece.start)  # Its headings are at the top already.
    return places
