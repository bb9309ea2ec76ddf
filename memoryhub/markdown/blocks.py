"""The marked blocks that hold a team's standards in a file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.files.text import BOM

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
    """Also in a code block, since one fence that was left open above would otherwise hide a block."""
    return list(_blocks(text)) if MARK in text else []


def spans_of_blocks(text: str) -> list[tuple[int, int]]:
    return [(block.start, block.end) for block in blocks_in(text)]


def is_only_blocks(text: str) -> bool:
    """As in a file that was made for standards. It has no instructions that an agent could miss."""
    edges = [0, *(edge for span in spans_of_blocks(text) for edge in span), len(text)]
    between = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return len(edges) > 2 and not any(each.strip(f"{BOM} \t\r\n") for each in between)


def _blocks(text: str) -> Iterator[Block]:
    opened: Block | None = None
    for marker in _MARKER.finditer(text):
        alone = Block(marker["name"], *marker.span(), None, int(marker["version"] or 0), not marker["closes"])
        if opened and not alone.is_opened and opened.name == alone.name:
            yield opened._replace(end=alone.end, body=text[opened.end : alone.start])
        else:
            yield from filter(None, [opened, None if alone.is_opened else alone])
        opened = alone if alone.is_opened else None
    if opened:
        yield opened
