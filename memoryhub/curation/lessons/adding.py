"""Adding entries to a file that may hold a team standard, whose block must stay as it is."""

import re
from collections.abc import Sequence

from memoryhub.curation.lessons.entries import without_standards
from memoryhub.curation.placing import for_the_end, on_top
from memoryhub.curation.plan import Change, appended
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.markdown.outline import Filed
from memoryhub.runtimes.prompt import Cut

_COVER = "\ud800"  # No decoded text holds one.


def at_the_end(path: str, text: str | None, pieces: Sequence[Filed], header: str = "") -> tuple[Change, str]:
    """The change, and what it adds. That must mean the same after a standard is withdrawn."""
    start = text or header
    more = max(for_the_end(start, pieces), for_the_end(without_standards(start), pieces), key=len)
    return appended(path, start, more)._replace(before=_encoded(text)), more


def at_the_top(path: str, text: str | None, pieces: Sequence[Filed], cut: Cut | None) -> tuple[Change, str]:
    covered, blocks = text or "", []
    for start, end in spans_of_blocks(covered):
        blocks.append(block := covered[start:end].rstrip("\r\n"))
        covered = covered[:start] + _COVER * len(block) + covered[start + len(block) :]
    result, added = on_top(covered, pieces, cut)
    restored = iter(blocks)
    return Change(
        path, _encoded(text), re.sub(f"{_COVER}+", lambda _: next(restored), result).encode()
    ), added


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()
