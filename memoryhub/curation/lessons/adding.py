"""Adding entries to a file that may hold a team standard, whose block must stay as it is."""

import os
import re
from collections.abc import Sequence

from memoryhub.curation.lessons.entries import without_standards
from memoryhub.curation.lessons.outlining import full_outline, left_open
from memoryhub.curation.placing import on_top
from memoryhub.curation.plan import Change, appended, newline_of
from memoryhub.files.errors import HubError
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.markdown.headings import introduces
from memoryhub.markdown.outline import Filed, outline_of, refiled
from memoryhub.runtimes.prompt import Cut

_COVER = "\ud800"  # No decoded text holds one.


def at_the_end(
    path: str, text: str | None, pieces: Sequence[Filed], header: str = "", *, in_store: bool = False
) -> tuple[Change, str]:
    """The change, and what it adds. That must mean the same after a standard is withdrawn."""
    start = text or header
    if opened := left_open(start):
        raise HubError(
            f"{os.path.basename(path)} opens {opened} and does not close it, so what is added would be "
            "inside that. Close it first."
        )
    # An item is tried out there, since a last paragraph would come to lead it.
    tried = (
        full_outline(f"{each}\n\n- x\n", in_store=in_store) for each in (start, without_standards(start))
    )
    more = max((refiled(pieces, outline[-1].trail) for outline in tried), key=len)
    return appended(path, start, more)._replace(before=_encoded(text)), more


def at_the_top(path: str, text: str | None, pieces: Sequence[Filed], cut: Cut | None) -> tuple[Change, str]:
    covered, blocks = text or "", []
    for start, end in spans_of_blocks(covered):
        blocks.append(block := covered[start:end].rstrip("\r\n"))
        covered = covered[:start] + _COVER * len(block) + covered[start + len(block) :]
    result, added = _above_limits(covered, pieces) or on_top(covered, pieces, cut)
    restored = iter(blocks)
    return Change(
        path, _encoded(text), re.sub(f"{_COVER}+", lambda _: next(restored), result).encode()
    ), added


def _above_limits(text: str, pieces: Sequence[Filed]) -> tuple[str, str] | None:
    """The text with the pieces in front, if it opens with a title or a sentence that would govern them."""
    outline = full_outline(text)
    for each, plain in zip(outline, outline_of(text), strict=True):
        if each.opens != plain.opens or (each.is_prose and introduces(each.piece.text)):
            first = next(each for each in outline if not each.is_title)
            added = refiled(pieces, (), first).replace("\n", newline_of(text))
            return text[: first.piece.start] + added + text[first.piece.start :], refiled(pieces, ())
        if not (each.is_title or each.is_prose):
            break
    return None


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()
