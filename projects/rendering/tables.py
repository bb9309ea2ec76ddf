"""GitHub's tables, built with the library's cell splitter."""

import re
from xml.etree.ElementTree import Element, SubElement

from markdown.blockparser import BlockParser
from markdown.extensions.tables import TableProcessor

_DIVIDER = re.compile(r" {0,3}\|?[ \t]*+:?-++:?[ \t]*+(?:\|[ \t]*+:?-++:?[ \t]*+)*+\|?[ \t]*$")
_ALIGN = {(True, False): "left", (True, True): "center", (False, True): "right"}


class Tables(TableProcessor):
    def __init__(self, parser: BlockParser) -> None:
        super().__init__(parser, {})
        self.border = True  # Any row may have outer pipes, whatever the header has.

    def starts(self, header: str, divider: str) -> bool:
        if "|" not in header or not _DIVIDER.match(divider):
            return False
        return len(self._cells(header)) == len(self._cells(divider))

    def fill(self, table: Element, lines: list[str]) -> None:
        header, divider, *rows = map(self._cells, lines)
        aligns = [_ALIGN.get((cell.startswith(":"), cell.endswith(":"))) for cell in divider]
        _add_row(SubElement(table, "thead"), "th", header, aligns)
        if rows:
            body = SubElement(table, "tbody")
            for row in rows:
                _add_row(body, "td", row, aligns)

    def _cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in self._split_row(line.strip())]  # type: ignore[attr-defined]


def _add_row(section: Element, tag: str, cells: list[str], aligns: list[str | None]) -> None:
    # GitHub drops surplus cells. The model reads them, so they join the last one.
    last = len(aligns) - 1
    cells = [*cells[:last], " | ".join(cells[last:]), *[""] * last]
    row = SubElement(section, "tr")
    for text, align in zip(cells, aligns, strict=False):
        SubElement(row, tag, {"align": align} if align else {}).text = text.replace("\\|", "|")
