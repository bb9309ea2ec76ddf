"""The blocks of a Markdown file as Claude Code divides them, which is not quite as CommonMark does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryhub.files.text import JS_SPACE

# Lines to look at, counted again for each list or quote around them. It bounds the time that a file takes.
_MOST_STEPS = 400_000
_DEEPEST = 60
_CHARACTERS_PER_STEP = 100
_LONGEST_DEFINITION = 8  # In lines.

_BLOCK_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir"
    "|div|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe"
    "|legend|li|link|main|menu|menuitem|meta|nav|noframes|ol|optgroup|option|p|param|search|section|summary"
    "|table|tbody|td|tfoot|th|thead|title|tr|track|ul"
)
_RAW_TAGS = "script|pre|style|textarea"
_BLOCK_TAG = rf"</?(?:{_BLOCK_TAGS})(?: |$|/?>)"
_ATTRIBUTE = r""" ++[a-z:_][\w.:-]*+(?: *+= *+(?:"[^"]*+"|'[^']*+'|[^\s"'=<>`]++))?"""
_BULLET = r"[*+-]|[0-9]{1,9}[.)]"
_RULE_TEXT = r"(?:(?:-[ \t]*+){3,}+|(?:_[ \t]*+){3,}+|(?:\*[ \t]*+){3,}+)$"
_FENCE_TEXT = r"`{3,}+(?!.*`)|~{3,}"

_CODE = re.compile(r"(?: {4}| {0,3}\t).")
_FENCE = re.compile(rf" {{0,3}}({_FENCE_TEXT})")
_HEADING = re.compile(r" {0,3}#{1,6}(?=\s|$)")
_RULE = re.compile(rf" {{0,3}}{_RULE_TEXT}")
_QUOTE = re.compile(r" {0,3}>[ \t]?")
_ITEM = re.compile(rf" {{0,3}}(?:{_BULLET})(?=[ \t]|$)")
_EMPTY_ITEM = re.compile(rf" {{0,3}}(?:{_BULLET})[ \t]")
_NESTS = re.compile(rf" {{4}}| *\t| *+(?:[><]|```|~~~|(?:{_BULLET})(?:[ \t]|$))")
_UNDERLINE = re.compile(r" {0,3}(?:=++|-++) *+$")
_HTML_TO_BLANK = re.compile(
    rf" {{0,3}}(?:{_BLOCK_TAG}|<(?!/?(?:{_RAW_TAGS}))"
    rf"(?:[a-z][\w-]*+(?:{_ATTRIBUTE})*+ *+/?|/[a-z][\w-]*+\s*+)>[ \t]*$)",
    re.IGNORECASE | re.ASCII,
)
_HTML_TO_MARK = re.compile(rf" {{0,3}}<(?:({_RAW_TAGS})(?=[\s>]|$)|(!--|\?|!\[CDATA\[|![a-z]))", re.I | re.A)
_END_MARKS = {"!--": "-->", "?": r"\?>", "![cdata[": r"\]\]>"}
_ENDS_PARAGRAPH = re.compile(
    rf" *$| {{0,3}}(?:{_RULE_TEXT}|#{{1,6}}(?:\s|$)|>|{_FENCE_TEXT}|(?:[*+-]|1[.)]) )"
    rf"|{_BLOCK_TAG}|<(?:{_RAW_TAGS}|!--)"
)
_NO_TITLE = re.compile(rf"\s*+$|(?:{_BULLET}) | {{4}}| {{0,3}}(?:\t|```|~~~|>|#|<[^>]++>$)")
_ENDS_ITEM = re.compile(rf"```|~~~|#|<(?:[a-zA-Z].*>|!--)|(?:{_BULLET})(?:[ \t]|$)|{_RULE_TEXT}")
_TAKES_NO_LAZY_LINE = re.compile(rf"```|~~~|#|{_RULE_TEXT}")
_DEFINITION = re.compile(
    r" {0,3}\[(?!\s*+\])((?:\\.|[^\[\]\\])++)\]: *+(?:\n[ \t]*+)?(?:[^<\s]\S*+|<[^\n]{0,999}?>)"
    r"""(?:(?: *+\n[ \t]*+| ++)(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\([^()]*+\)))? *+(?=\n|\Z)"""
)


class Passage(NamedTuple):
    """Text that is searched for imports."""

    text: str
    row: int  # Of its first line, from 0.
    as_written: bool = False  # Searched with its markup in place, so code spans hide nothing.
    as_markup: bool = True


class Comment(NamedTuple):
    """A block at the top level that starts with a comment. It takes the empty lines after it."""

    row: int
    column: int
    end_row: int


@dataclass
class Blocks:
    passages: list[Passage] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    labels: set[str] = field(default_factory=set)  # Of link definitions.
    is_complete: bool = True
    has_ragged_quote: bool = False  # Claude Code garbles its marks if it removes a comment from the file.


class _TooIntricate(Exception):
    pass


def blocks_of(lines: list[str]) -> Blocks:
    found = Blocks()
    try:
        _Scanner(list(lines), 0, found, [_MOST_STEPS], 0, in_item=False).scan()
    except _TooIntricate:
        found.is_complete = False
    found.is_complete &= not (found.has_ragged_quote and found.comments)
    return found


def outside_comments(text: str) -> Iterator[tuple[int, int]]:
    """The spans that remain when each closed comment is removed."""
    position = 0
    while (start := text.find("<!--", position)) >= 0 and (end := text.find("-->", start + 4)) >= 0:
        yield position, start
        position = end + 3
    yield position, len(text)


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _is_code(line: str) -> bool:
    return _indent_of(line[:4].replace("\t", "    ")) >= 4


def _is_blank(line: str) -> bool:
    return not line.strip(JS_SPACE)


class _Scanner:
    """Reads the lines of a file, a quote or a list item. A method for a block returns the row after it."""

    def __init__(
        self, lines: list[str], first_row: int, found: Blocks, steps: list[int], depth: int, *, in_item: bool
    ) -> None:
        self._lines = lines
        self._first_row = first_row
        self._found = found
        self._steps = steps
        self._depth = depth
        self._in_item = in_item
        self._no_title_before = 0
        self._list_goes_on = (-1, "")  # The row after the last item, and how its bullet ends.
        self._columns: dict[int, int] = {}  # Where a line starts, once an HTML block has taken part of it.

    def scan(self) -> None:
        self._spend(len(self._lines) + sum(map(len, self._lines)) // _CHARACTERS_PER_STEP)
        row, text_start = 0, None
        while row < len(self._lines):
            after = self._block(row, after_text=text_start is not None)
            if after is None and self._in_item:
                row, text_start = row + 1, row if text_start is None else text_start
            elif after is None:
                self._end_text(text_start, row)
                row, text_start = self._end_of(row, _ENDS_PARAGRAPH), row
            else:
                self._end_text(text_start, row)
                row, text_start = self._finish(row, after), None
        self._end_text(text_start, row)

    def _end_text(self, start: int | None, end: int) -> None:
        if start is not None:
            self._note("\n".join(self._lines[start:end]), start, as_written=self._in_item)

    def _block(self, row: int, *, after_text: bool) -> str | None:
        """The kind of block that starts here. None for plain text."""
        line = self._lines[row]
        if not line.strip(" \t"):
            return "line"
        if _CODE.match(line):
            return None if after_text else "line"
        if line.lstrip(" ")[0] in "`~#-_*+><0123456789":
            kind = next((kind for kind, start in _STARTS if start.match(line)), None)
            # A bullet and one space can go on with a list, but not start one.
            is_bare = kind == "item" and _EMPTY_ITEM.fullmatch(line)
            if kind and not (is_bare and (row, line[-2]) != self._list_goes_on):
                return kind
        if self._definition(row):
            return None if after_text else "definition"
        return "title" if self._underline(row) else None

    def _finish(self, row: int, kind: str) -> int:
        line = self._lines[row]
        match kind:
            case "fence":
                fence = re.match(" *(`+|~+)", line)[1]  # type: ignore[index]
                return self._end_of(row, re.compile(rf" {{0,3}}{fence[0]}{{{len(fence)}}}[~`]*+ *+$")) + 1
            case "heading":
                self._note(line, row)
            case "quote":
                return self._quote(row)
            case "item":
                self._list_goes_on = (self._item(row), line.split()[0][-1])
                return self._list_goes_on[0]
            case "marked html":
                return self._marked_html(row)
            case "html":
                return self._end_of(row, re.compile(r"[ \t]*$"))
            case "definition" if definition := self._definition(row):
                self._found.labels.add(definition[1])
                return row + definition[0].count("\n") + 1
            case "title":
                end = self._underline(row)
                self._note("\n".join(self._lines[row:end]), row)
                return end + 1
        return row + 1

    def _end_of(self, row: int, ending: re.Pattern[str]) -> int:
        later = range(row + 1, len(self._lines))
        return next((each for each in later if ending.match(self._lines[each])), len(self._lines))

    def _definition(self, row: int) -> re.Match[str] | None:
        if not self._lines[row].lstrip(" ").startswith("["):
            return None
        return _DEFINITION.match("\n".join(self._lines[row : row + _LONGEST_DEFINITION]))

    def _underline(self, row: int) -> int:
        """The row of the line that makes a heading of the text from here on, or 0."""
        if row < self._no_title_before or _NO_TITLE.match(self._lines[row]):
            return 0
        end = row + 1
        while end < len(self._lines):
            if _UNDERLINE.match(self._lines[end]) and not self._lines[end].startswith("- "):
                return end
            if _NO_TITLE.match(self._lines[end]):
                return end if _UNDERLINE.match(self._lines[end]) else self._no_underline(end)
            end += 1
        return self._no_underline(end)

    def _no_underline(self, end: int) -> int:
        self._no_title_before = end
        return 0

    def _marked_html(self, row: int) -> int:
        lines = self._lines
        start = _HTML_TO_MARK.match(lines[row])
        assert start
        opener = (start[2] or "").lower()
        mark = re.compile(f"</{start[1]}>" if start[1] else _END_MARKS.get(opener, ">"), re.IGNORECASE)
        end, closed = row, mark.search(lines[row], start.end() - 2 * (opener == "!--"))
        while not closed and end + 1 < len(lines):
            end += 1
            closed = mark.search(lines[end])
        if closed and opener == "!--":
            return self._comment(row, end + 1)
        if closed and opener:  # These end in the middle of a line, where the next block starts.
            self._spend(1 + len(lines[end]) // _CHARACTERS_PER_STEP)
            self._columns[end] = self._columns.get(end, 0) + closed.end()
            lines[end] = lines[end][closed.end() :]
            return end
        return end + 1

    def _comment(self, row: int, end: int) -> int:
        text = "\n".join(self._lines[row:end])
        rest = "".join(text[start:stop] for start, stop in outside_comments(text))
        self._note(rest, end - 1 - rest.count("\n"), as_written=True, as_markup=False)
        while end < len(self._lines) and not self._lines[end]:
            end += 1
        if self._depth == 0:
            self._found.comments.append(Comment(row, self._columns.get(row, 0), end))
        return end

    def _quote(self, row: int) -> int:
        inner: list[str] = []
        end, is_nested, is_ragged = row, False, False
        while end < len(self._lines):
            line = self._lines[end]
            if mark := _QUOTE.match(line):
                inner.append(line[mark.end() :])
                is_nested |= bool(_NESTS.match(inner[-1]))
            elif _ENDS_PARAGRAPH.match(line) or not inner[-1]:
                break
            else:
                inner.append(f"    {line}" if _UNDERLINE.match(line) else line)
                is_ragged |= is_nested or bool(_NESTS.match(line))
            end += 1
        # Where a line without a mark goes on from a block inside the quote, no rule was found for its end.
        if is_ragged:
            self._found.has_ragged_quote = True
            self._found.is_complete &= not any("@" in line or "<!--" in line for line in inner)
        self._descend(inner, row, in_item=False)
        return end

    def _item(self, row: int) -> int:
        lines = self._lines
        bullet = _ITEM.match(lines[row])
        assert bullet
        rest = lines[row][bullet.end() :]
        gap = _indent_of(rest) if _indent_of(rest) <= 4 and not _is_blank(rest) else 1
        previous = "   " * (len(rest) - len(rest.lstrip("\t"))) + rest.lstrip("\t")
        indent, has_blank = bullet.end() + gap, _is_blank(rest)
        inner, end = [previous[gap:]], row + 1
        if has_blank and end < len(lines) and not lines[end].strip(" \t"):
            return end + 1

        def starts(pattern: re.Pattern[str], line: str) -> bool:
            return _indent_of(line) < min(4, indent) and bool(pattern.match(line, _indent_of(line)))

        while end < len(lines) and not starts(_ENDS_ITEM, lines[end]):
            line = lines[end].replace("\t", "    ")
            if _indent_of(line) >= indent or _is_blank(line):
                inner.append(line[indent:])
            elif has_blank or _is_code(previous) or starts(_TAKES_NO_LAZY_LINE, previous):
                break
            else:
                inner.append(lines[end])
            previous, has_blank, end = line[indent:], has_blank or _is_blank(line), end + 1
        self._descend(inner, row, in_item=True)
        self._in_item = False  # After a nested list, the rest of an item is read as paragraphs.
        return end

    def _descend(self, lines: list[str], row: int, *, in_item: bool) -> None:
        if any("@" in line or "]:" in line for line in lines):
            self._spend(_MOST_STEPS if self._depth == _DEEPEST else 1)
            first_row = self._first_row + row
            _Scanner(lines, first_row, self._found, self._steps, self._depth + 1, in_item=in_item).scan()

    def _note(self, text: str, row: int, *, as_written: bool = False, as_markup: bool = True) -> None:
        if "@" in text:
            self._found.passages.append(Passage(text, self._first_row + row, as_written, as_markup))

    def _spend(self, steps: int) -> None:
        self._steps[0] -= steps
        if self._steps[0] < 0:
            raise _TooIntricate


_STARTS = (
    ("fence", _FENCE),
    ("heading", _HEADING),
    ("line", _RULE),
    ("quote", _QUOTE),
    ("item", _ITEM),
    ("marked html", _HTML_TO_MARK),
    ("html", _HTML_TO_BLANK),
)
