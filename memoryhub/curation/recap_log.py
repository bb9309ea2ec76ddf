"""Writing and reading `recaps.md` so that a heading inside a recap does not cut it in two."""

import re
from datetime import UTC, datetime

from memoryhub.files.text import BOM, JS_SPACE, unify_newlines
from memoryhub.runtimes.pizzapi.stores import Recap

_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_STAMPED = re.compile(r"(## )?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
_BEFORE_RECAP = re.compile(r"(?=\n## )")
_UNDATED = datetime.min.replace(tzinfo=UTC)


def block_for(summary: str, time: datetime) -> str:
    stamp = time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    # One space in, a heading is still a heading to Markdown, and no longer a separator to the runtime.
    body = re.sub(r"(?m)^(?= *## )", " ", summary.strip(JS_SPACE))
    return f"\n## {stamp}\n{body}\n"


def whole_recaps(text: str) -> list[Recap]:
    """Oldest first. Undated headings after one that a tool stamped are part of that recap."""
    blocks: list[list[str]] = []
    for piece in filter(None, text.split("\n## ")):
        if blocks and _STAMPED.match(blocks[-1][0]) and not _DATED.match(piece):
            blocks[-1].append(piece)
        else:
            blocks.append([piece])
    parts = ("\n## ".join(block).partition("\n") for block in blocks)
    return [
        Recap(heading, re.sub(r"(?m)^ (?= *## )", "", body).strip(JS_SPACE)) for heading, _, body in parts
    ]


def merged_recaps(text: str, there: str) -> str:
    """The runtime takes the last recap for the latest, so old ones must not land after new ones."""
    mark = BOM if there.startswith(BOM) else ""
    ours, theirs = (_dated_recaps(side) for side in (there.removeprefix(BOM), text))
    known = {unify_newlines(recap).strip() for _, recap in ours}
    fresh = [(time, recap) for time, recap in theirs if unify_newlines(recap).strip() not in known]
    if not fresh:
        return there
    merged = mark
    for _, recap in sorted([*fresh, *ours], key=lambda pair: pair[0]):
        merged += ("\n" if merged.strip(BOM) and not recap.startswith("\n") else "") + recap
    return merged if merged.endswith("\n") else merged + "\n"


def _dated_recaps(text: str) -> list[tuple[datetime, str]]:
    """A piece with no date of its own stays with the one before it."""
    dated: list[tuple[datetime, str]] = []
    for piece in filter(str.strip, _BEFORE_RECAP.split(text)):
        time = Recap(piece.strip().partition("\n")[0], "").time
        if time is None and dated:
            dated[-1] = (dated[-1][0], dated[-1][1] + piece)
        else:
            dated.append((time or _UNDATED, piece))
    return dated
