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
_INDEXED = re.compile(r"[\w)]\Z")
_CITES = re.compile(
    r"\b(?:see(?: also)?|read|related(?: to)?|(?:details|more)(?: in)?|links?(?=:))\W+\Z", re.I
)
_STARTS_CLAUSE = re.compile(r"(?:^[\W\d]*|[.!?—–→] +| \()\Z")
# A key on the next line makes it a table of TOML.
_ENDS_CLAUSE = re.compile(r"\]\](?!\s*[\w-]+ ?=)[* \t]*(?:[-–—:,.)\r\n]|\[\[|\Z)")
_NEXT_IN_LIST = re.compile(r"(?:[|#][^\]\n]*)?[\])]+[,; ]*(?:(?:and|or) )?\[\[")
_LONGEST_LABEL = 600
# What stands before and after the name. A group is the label.
_OPENING = {
    Form.SEE: re.compile(r" ?\([Ss]ee (?:\./)?\Z"),
    Form.MARKDOWN: re.compile(r"(?<!!)\[([^\[\]]*)\]\(<?(?:\./)?\Z"),
    Form.WIKI: re.compile(r"(?<!!)\[\[\Z"),
}
_CLOSING = {
    Form.SEE: re.compile(r"\)"),
    Form.MARKDOWN: re.compile(r"""[^\s()]*(?: "[^"]*")?\)"""),
    Form.WIKI: re.compile(r"(?:#[^|\]]*)?(?:\|([^\]]*))?\]\]"),
}
_ASIDE = re.compile(r" ?\((?:[Ss]ee(?: also)?:? )?\Z")
_LEADS_TO_LINK = re.compile(
    r"(?:\b(?:see|also|in|read|at|to|under|per|related|details|more)\b\W*|[\])],? )\Z", re.I
)
_WORDS = re.compile(r"[^\W\d_]")

Spans = tuple[tuple[int, int], ...]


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
    last_end = None
    for link in possible_pointers_in(text):
        is_listed = last_end is not None and _NEXT_IN_LIST.fullmatch(text, last_end, link.start)
        if link.form is not Form.WIKI or is_listed or _reads_as_link(text, link):
            last_end = link.end
            yield link


def _reads_as_link(text: str, link: Link) -> bool:
    """Double brackets are also code, as in df[[col]], [[nodiscard]] and "a [[bin]] table"."""
    first = max(link.start - _LONGEST_LABEL, 0)
    before = text[first : link.start - len("[[")].rpartition("\n")[2]
    if _INDEXED.search(before):
        return False
    is_explicit = text.endswith(".md", 0, link.end) or text[link.end] in "|#"
    stands_apart = _STARTS_CLAUSE.search(before) and _ENDS_CLAUSE.match(text, link.end)
    return bool(is_explicit or stands_apart or _CITES.search(before))


def possible_pointers_in(text: str) -> Iterator[Link]:
    """Also the double brackets within a sentence."""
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


def name_spans(text: str, link: Link) -> Spans:
    """Where a link spells its topic, without the ending. A label that repeats the name counts too."""
    written = text[link.start : link.end]
    starts = [link.start]
    if link.form is Form.MARKDOWN and text.endswith(f"[{written}](", 0, link.start):
        starts.insert(0, link.start - len(f"{written}]("))
    return tuple((start, start + len(written.removesuffix(".md"))) for start in starts)


def pointer_spans(text: str, link: Link) -> Spans:
    """What to delete so that the words stay and the link goes. Nothing where they would make no sense."""
    first = max(text.rfind("\n", 0, link.start) + 1, link.start - _LONGEST_LABEL)
    last = min(text.find("\n", link.end) + 1 or len(text), link.end + _LONGEST_LABEL)
    opening = _OPENING[link.form].search(text, first, link.start)
    closing = _CLOSING[link.form].match(text, link.end, last)
    if not opening or not closing:
        return ()
    start, end = opening.start(), closing.end()
    if (
        link.form is not Form.SEE
        and (aside := _ASIDE.search(text, first, start))
        and text.startswith(")", end)
    ):
        start, end = aside.start(), end + 1
    elif link.form is not Form.SEE:
        label = opening.span(1) if link.form is Form.MARKDOWN else closing.span(1)
        label = label if label[0] < label[1] or link.form is Form.MARKDOWN else (link.start, link.end)
        says_more = _WORDS.search(text, first, start) or _WORDS.search(text, end, last)
        is_a_name = text[slice(*label)].strip("`").endswith(".md")
        is_needed = is_a_name or not says_more or _LEADS_TO_LINK.search(text, first, start)
        if link.form is Form.WIKI and _WORDS.search(text, first, start):  # The brackets may be the point.
            return ()
        return () if is_needed else ((start, label[0]), (label[1], end))
    has_fact = _WORDS.search(text, first, start) or _WORDS.search(text, end, last)
    return ((start, end),) if has_fact else ()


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
