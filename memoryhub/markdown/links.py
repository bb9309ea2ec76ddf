"""The ways in which memory points to a topic file."""

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import quote, unquote

from memoryhub.files.literals import lines_with
from memoryhub.markdown.fences import fenced_spans


class Form(StrEnum):
    SEE = "see"  # (see auth.md), which memory_save writes.
    MARKDOWN = "markdown"  # [Auth](auth.md)
    CODE = "code"  # `auth.md`
    WIKI = "wiki"  # [[auth]]


class Link(NamedTuple):
    topic: str  # The file name.
    form: Form
    start: int  # Of the name alone.
    end: int


_LINK = re.compile(
    r"""\([Ss]ee\ (?:\./)?(?P<see>[^\s()/`\[\]]{1,255}\.md)\)
      | \]\(<?(?:\./)?(?P<markdown>[^\s()<>/:\#]{1,255}\.md)(?:\#[^\s()]{0,255})?>?(?:\ "[^"\n]{0,255}")?\)
      | `(?:\./)?(?P<code>[^`\n/]{1,255}\.md)`
      | \[\[(?P<wiki>[^\[\]\n/|\#]{1,255})(?:[|\#][^\[\]\n]{0,255})?\]\]""",
    re.VERBOSE,
)
_LINK_MARKS = (".md", "[[")  # Every link holds one, and stays on one line.
_CODE_SPAN = re.compile(r"`[^`\n]*+`")
# Not a shell's `[[ -f x ]]`, a nested list of numbers, or a TOML table with a dotted name.
_WIKI_NAME = re.compile(r"[^\W\d][\w -]*(?<! )\.md")


def links_in(text: str) -> Iterator[Link]:
    """Outside code blocks, where a file name is an example and not a pointer."""
    edges = [0, *(edge for span in fenced_spans(text) for edge in span), len(text)]
    prose = zip(edges[::2], edges[1::2], strict=True)
    for line in (line for span in prose for line in lines_with(text, _LINK_MARKS, *span)):
        for match in _LINK.finditer(text, *line):
            form = Form(match.lastgroup or "")
            name = unquote(match[form]) if form is Form.MARKDOWN else match[form]
            topic = f"{name.removesuffix('.md')}.md" if form is Form.WIKI else name
            yield Link(topic, form, *match.span(form))


def pointers_in(text: str) -> Iterator[Link]:
    """The links that promise a topic, unlike a passing mention or brackets that mean something else."""
    code: list[tuple[int, int]] = []
    line_end = 0
    for link in links_in(text):
        if link.start >= line_end:
            line_end = text.find("\n", link.start) + 1 or len(text)
            spans = _CODE_SPAN.finditer(text, text.rfind("\n", 0, link.start) + 1, line_end)
            code = [span.span() for span in spans][::-1]
        while code and code[-1][1] <= link.start:
            code.pop()
        is_code = link.form is Form.CODE or bool(code and code[-1][0] < link.start)
        if not is_code and (link.form is not Form.WIKI or _WIKI_NAME.fullmatch(link.topic)):
            yield link


def relink(text: str, old: str, new: str) -> str:
    """Point every link to the topic `old` at `new`, changing nothing else."""
    pieces, position = [], 0
    for link in (link for link in links_in(text) if link.topic == old):
        name = quote(new) if link.form is Form.MARKDOWN else new
        if link.form is Form.WIKI and not text[link.start : link.end].endswith(".md"):
            name = name.removesuffix(".md")
        before, position = text[position : link.start], link.end
        if link.form is Form.MARKDOWN and before.endswith(f"[{old}]("):
            before = before.removesuffix(f"[{old}](") + f"[{new}]("
        pieces += [before, name]
    return "".join(pieces) + text[position:]
