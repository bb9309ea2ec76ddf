"""Block structure by CommonMark's rules, which is how people and agents write.

Python-Markdown wants four spaces a level and a blank line before every list, table and fence. This
follows the specification's strategy instead: each line continues some open containers, may open more,
and ends in a leaf. Tables are left to the library, and everything inside a line to `inline`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from xml.etree.ElementTree import Element, ElementTree, SubElement

from markdown import Markdown
from markdown.blockparser import BlockParser
from markdown.util import AtomicString

from projects.rendering.tables import Tables

MAX_DEPTH = 40

_QUOTE = re.compile(r" {0,3}> ?")
_ITEM = re.compile(r" {0,3}(?:[-+*]|(?P<number>[0-9]{1,9})[.)])(?=[ \t]|$)")
_RULE = re.compile(r" {0,3}([-*_])[ \t]*(?:\1[ \t]*){2,}$")
_FENCE = re.compile(r"( {0,3})(`{3,}+(?!.*`)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})(?=[ \t]|$)(.*)")
_CLOSING_HASHES = re.compile(r"[ \t]#+$")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_DEFINITION = re.compile(r"""\[([^\[\]]+)\]:\s*(\S+)(?:\s+(?:".*"|'.*'|\(.*\)))?\s*$""")
_LANGUAGE = re.compile(r"[\w+#.-]{0,20}")


@dataclass
class _Container:
    element: Element
    width: int = 0  # How far a list item's content is indented.
    owner: Element | None = None  # An item's list.
    blank: bool = False  # Its last line was empty.


@dataclass
class _Leaf:
    element: Element  # A paragraph, code or a table.
    lines: list[str]
    fence: re.Match[str] | None = None


class CommonMarkBlocks(BlockParser):
    def __init__(self, md: Markdown) -> None:
        super().__init__(md)
        self.root = Element(md.doc_tag)
        self.open = [_Container(self.root)]
        self.leaf: _Leaf | None = None
        self.markers: dict[Element, str] = {}
        self.loose: set[Element] = set()
        self.tables = Tables(self)

    def parseDocument(self, lines: Iterable[str]) -> ElementTree:
        for line in "\n".join(lines).removesuffix("\n").split("\n"):
            self._read(line)
        self._close(1)
        for tight in self.markers.keys() - self.loose:
            for item in tight:
                if len(item) and item[0].tag == "p" and not item[0].attrib:
                    item.text = item[0].text
                    del item[0]
        return ElementTree(self.root)

    def _read(self, line: str) -> None:
        depth, line = self._continue(line)
        leaf = self.leaf if depth == len(self.open) else None
        if leaf and leaf.fence:
            indent, mark, _ = leaf.fence.groups()
            if _indent(line) < 4 and line.strip().startswith(mark) and not line.strip().strip(mark[0]):
                self._close(depth)
            else:
                leaf.lines.append(_dedent(line, len(indent)))
            return
        blank = not line.strip(" \t")
        if leaf and leaf.element.tag == "pre" and (blank or _indent(line) >= 4):
            leaf.lines.append(_dedent(line, 4))
        elif blank:
            self._close(depth)
        else:
            depth, line = self._open_containers(depth, line)
            if line.strip(" \t"):
                self._text(depth, line)
        quoted = max((n for n, each in enumerate(self.open) if each.element.tag == "blockquote"), default=0)
        for container in self.open[quoted:]:
            container.blank = blank

    def _continue(self, line: str) -> tuple[int, str]:
        """How many open containers the line stays in, and what is left of it."""
        for depth, container in enumerate(self.open[1:], 1):
            if container.owner is None:
                if not (quote := _QUOTE.match(line)):
                    return depth, line
                line = line[quote.end() :]
            elif _indent(line) >= container.width or (len(container.element) and not line.strip(" \t")):
                line = _dedent(line, container.width)
            else:
                return depth, line
        return len(self.open), line

    def _open_containers(self, depth: int, line: str) -> tuple[int, str]:
        while depth < MAX_DEPTH:
            if quote := _QUOTE.match(line):
                self.open.append(_Container(self._add(depth, "blockquote")))
                line = line[quote.end() :]
            elif (item := _ITEM.match(line)) and not _RULE.match(line):
                rest = " " * item.end() + line[item.end() :]
                # A wrapped sentence may go on with "2019." or a lone dash.
                if self._paragraph(depth) and (not rest.strip() or int(item["number"] or 1) != 1):
                    break
                gap = _indent(rest) - item.end()
                width = item.end() + (gap if rest.strip() and gap <= 4 else 1)
                self._open_item(depth, item, width)
                line = _dedent(rest, width)
            else:
                break
            depth += 1
        return depth, line

    def _open_item(self, depth: int, item: re.Match[str], width: int) -> None:
        after_blank = depth < len(self.open) and self.open[depth].blank
        self._close(depth)
        parent = self.open[-1]
        if len(parent.element) and self.markers.get(parent.element[-1]) == item[0][-1]:
            owner = parent.element[-1]
            if after_blank or parent.blank:
                self.loose.add(owner)
        else:
            owner = self._add(depth, "ol" if item["number"] else "ul")
            self.markers[owner] = item[0][-1]
            if int(item["number"] or 1) != 1:
                owner.set("start", str(int(item["number"])))
        self.open.append(_Container(SubElement(owner, "li"), width, owner))

    def _text(self, depth: int, line: str) -> None:
        paragraph = self._paragraph(depth)
        if fence := _FENCE.match(line):
            self.leaf = _Leaf(self._add(depth, "pre"), [], fence)
        elif heading := _HEADING.match(line):
            title = _CLOSING_HASHES.sub("", heading[2].rstrip()).strip()
            self._add(depth, f"h{len(heading[1])}").text = title
        elif paragraph and (underline := _UNDERLINE.match(line)):
            paragraph.element.tag = "h1" if "=" in underline[1] else "h2"
            self._close(depth)
        elif _RULE.match(line):
            self._add(depth, "hr")
        elif paragraph and self.tables.starts(paragraph.lines[-1], line):
            header = paragraph.lines.pop()
            if not paragraph.lines:
                self.open[-1].element.remove(paragraph.element)
            self.leaf = _Leaf(self._add(depth, "table"), [header, line])
        elif (
            paragraph
            and len(paragraph.lines) == 1
            and (wrapped := _DEFINITION.match(f"{paragraph.lines[0]} {line}"))
        ):
            self.leaf = None
            self._define(paragraph.element, wrapped)
        elif self.leaf and self.leaf.element.tag == "p":
            self.leaf.lines.append(line.lstrip(" \t"))  # Even if its containers were not repeated.
        elif _indent(line) >= 4:
            self.leaf = _Leaf(self._add(depth, "pre"), [_dedent(line, 4)])
        elif self.leaf and self.leaf.element.tag == "table" and depth == len(self.open):
            self.leaf.lines.append(line)
        elif definition := _DEFINITION.match(line.strip()):
            self._define(self._add(depth, "p"), definition)
        else:
            self.leaf = _Leaf(self._add(depth, "p"), [line.lstrip(" \t")])

    def _define(self, element: Element, definition: re.Match[str]) -> None:
        """A link definition stays on the page, since the model reads it."""
        self.md.references.setdefault(definition[1].strip().lower(), (definition[2].strip("<>"), None))
        element.set("class", "link-definition")
        element.text = _literal(definition[0])

    def _paragraph(self, depth: int) -> _Leaf | None:
        return self.leaf if self.leaf and self.leaf.element.tag == "p" and depth == len(self.open) else None

    def _add(self, depth: int, tag: str) -> Element:
        self._close(depth)
        parent = self.open[-1]
        if parent.owner is not None and parent.blank:
            self.loose.add(parent.owner)
        parent.blank = False
        return SubElement(parent.element, tag)

    def _close(self, depth: int) -> None:
        del self.open[depth:]
        leaf, self.leaf = self.leaf, None
        if leaf is None:
            return
        if leaf.element.tag == "table":
            self.tables.fill(leaf.element, leaf.lines)
        elif leaf.element.tag == "pre":
            _fill_code(leaf)
        else:
            leaf.element.text = "\n".join(leaf.lines).rstrip()


def _fill_code(leaf: _Leaf) -> None:
    code = "".join(f"{line}\n" for line in leaf.lines)
    if leaf.fence and not _LANGUAGE.fullmatch(info := leaf.fence[3].strip()):
        # More than a language's name after the fence is text that the model reads.
        SubElement(leaf.element, "span", {"class": "code-info"}).text = _literal(f"{info}\n")
    SubElement(leaf.element, "code").text = _literal(code if leaf.fence else code.rstrip() + "\n")


def _literal(text: str) -> AtomicString:
    return AtomicString(escape(text, quote=False))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _dedent(line: str, width: int) -> str:
    if "\t" in line[:width]:
        line = " " * _indent(line) + line.lstrip(" \t")
    return line[:width].lstrip(" ") + line[width:]
