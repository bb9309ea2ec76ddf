"""The text that can say what a value is: its line, the rest of its entry, its column and its headings."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from memoryhub.markdown.fences import Fenced

REACH = 240  # Characters of one line that count, so that a huge line takes linear time.
_MOST_LINES = 12
_HEADING = re.compile(r"^ {0,3}(#{1,6})[ \t](.*)|^\*\*(.{1,80}?)\*\*:?[ \t]*\r?$", re.MULTILINE)
_ITEM = re.compile(r"[ \t>]*+(?:[-*+•]|\d{1,3}[.)])[ \t]")
_FENCE = re.compile(r"[ \t]*+(?:```|~~~)")
_TABLE = re.compile(r"^(.*)\n[ \t]*+\|?[ \t:]*+-++[ \t:]*+\|[ \t:|-]*+\r?\n((?:[^\n|]*+\|.*\n?)*+)", re.M)


class Around(NamedTuple):
    before: str  # On the value's line.
    after: str
    column: str  # The header above its cell.
    entry: list[str]  # The lines that lead to it, nearest first.
    below: str  # The line that its entry goes on in.
    headings: list[str]
    is_code: bool


class Surroundings:
    """Of any place in one text. What they share is worked out once, and only if it is asked for."""

    def __init__(self, text: str) -> None:
        self._text, self._fenced = text, Fenced(text)

    def of(self, start: int, end: int) -> Around:
        row = bisect_right(self._starts, start) - 1
        first, last = self._starts[row], self._starts[row + 1] - 1
        is_code = start in self._fenced
        column = self._column(first, start)
        return Around(
            self._text[max(first, start - REACH) : start],
            self._text[end : min(last, end + REACH // 2)],
            column or "",
            list(self._entry(row, is_code)) if column is None else [],
            self._below(row) if column is None and not is_code else "",
            self._headings[1][bisect_right(self._headings[0], first) - 1],
            is_code,
        )

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self._text)), len(self._text) + 1]

    def _line(self, row: int) -> str:
        start, end = self._starts[row], self._starts[row + 1] - 1
        if end - start <= 2 * REACH:
            return self._text[start:end].rstrip()
        return f"{self._text[start : start + REACH]} … {self._text[end - REACH : end]}".rstrip()

    def _entry(self, row: int, is_code: bool) -> Iterator[str]:
        """Its own earlier lines, the items that it is nested in, and a line that introduces them."""
        line = self._line(row)
        depth, is_open = _indent(line), not is_code and not _ITEM.match(line)
        is_nested, is_next = not is_open, True
        for above in range(row - 1, max(row - _MOST_LINES, 0) - 1, -1):
            line = self._line(above)
            if _FENCE.match(line):
                if not is_code:
                    return
                is_code, is_open, depth = False, is_next, REACH
            elif not line:
                is_open = False
            elif not is_code and _HEADING.match(line):
                return
            elif is_open or _indent(line) < depth or (is_next and line.endswith((":", "："))):
                yield line
                depth, is_next = min(depth, _indent(line)), False
                is_nested = is_code or bool(_ITEM.match(line))
                is_open = not is_nested
            elif is_code:
                if is_next and line.lstrip().startswith(("#", "//")):
                    yield line
                is_next = False
            elif not _ITEM.match(line) and _indent(line) <= depth:
                if is_nested and (line.rstrip("*").endswith((":", "：")) or self._line(above + 1)):
                    yield line
                return

    def _below(self, row: int) -> str:
        if row + 2 >= len(self._starts):
            return ""
        line = self._line(row + 1)
        return "" if _ITEM.match(line) or _HEADING.match(line) or _FENCE.match(line) else line

    @cached_property
    def _headings(self) -> tuple[list[int], list[list[str]]]:
        """Where each section starts, and its heading with the one above that."""
        starts: list[int] = [0]
        titles: list[list[str]] = [[]]
        above: dict[int, str] = {}
        for heading in _HEADING.finditer(self._text):
            if heading.start() not in self._fenced:
                level = len(heading[1] or "#######")
                above = {each: title for each, title in above.items() if each < level}
                above[level] = (heading[2] or heading[3] or "")[:REACH]
                starts.append(heading.end())
                titles.append([*above.values()][:-3:-1])
        return starts, titles

    @cached_property
    def _tables(self) -> tuple[list[int], list[list[str]], list[int]]:
        """The edges of each table's rows, its headers, and where every bar is."""
        tables = list(_TABLE.finditer(self._text)) if "|" in self._text else []
        edges = [edge for table in tables for edge in table.span(2)]
        bars = [bar.start() for bar in re.finditer(r"\|", self._text)] if tables else []
        return edges, [table[1].split("|") for table in tables], bars

    def _column(self, line_start: int, at: int) -> str | None:
        """None outside a table."""
        edges, headers, bars = self._tables
        table, is_inside = divmod(bisect_right(edges, at), 2)
        if not is_inside:
            return None
        number = bisect_right(bars, at) - bisect_right(bars, line_start - 1)
        return headers[table][number][:REACH] if number < len(headers[table]) else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
