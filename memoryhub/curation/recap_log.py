"""Writing and reading `recaps.md` so that a heading inside a recap does not cut it in two."""

import re
from datetime import UTC, datetime

from memoryhub.runtimes.pizzapi import JS_SPACE
from memoryhub.runtimes.pizzapi.stores import Recap

_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_STAMPED = re.compile(r"(## )?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")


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
