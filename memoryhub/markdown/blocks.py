"""The marked blocks that hold a team's standards in a file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.files.text import BOM
from memoryhub.markdown.fences import fenced_spans, unclosed_fence

MARK = "memoryhub:standard"
NAME = r"[a-z0-9]+(?:-[a-z0-9]+)*"
# A formatter may indent a marker, or leave spaces behind it.
_MARKER = re.compile(
    rf"(?:^|(?<=\A{BOM}))[ \t]*<!-- (?P<closes>/)?{MARK} (?P<name>{NAME})(?: v(?P<version>\d{{1,9}}))? -->"
    r"[ \t]*(?:\r?\n|\Z)",
    re.MULTILINE,
)


class Block(NamedTuple):
    """Whole lines. Where someone has deleted one marker, it is only the other, and has no body."""

    name: str
    start: int
    end: int
    body: str | None
    version: int = 0  # 0 where no marker says.
    is_opened: bool = True


def block_text(name: str, version: int, text: str) -> str:
    return f"<!-- {MARK} {name} v{version} -->\n{text}\n<!-- /{MARK} {name} -->\n"


def blocks_in(text: str) -> list[Block]:
    """A marker in a code block is an example, and counts for nothing."""
    return list(_blocks(text)) if MARK in text else []


def spans_of_blocks(text: str) -> list[tuple[int, int]]:
    return [(block.start, block.end) for block in blocks_in(text)]


def _blocks(text: str) -> Iterator[Block]:
    # A fence that someone has left open above a block must not hide it.
    fenced = fenced_spans(text)[: -1 if unclosed_fence(text) else None]
    opened: Block | None = None
    for marker in _MARKER.finditer(text):
        if any(start <= marker.start() < end for start, end in fenced):
            continue
        alone = Block(marker["name"], *marker.span(), None, int(marker["version"] or 0), not marker["closes"])
        if opened and not alone.is_opened and opened.name == alone.name:
            yield opened._replace(end=alone.end, body=text[opened.end : alone.start])
        else:
            yield from filter(None, [opened, None if alone.is_opened else alone])
        opened = alone if alone.is_opened else None
    if opened:
        yield opened
