"""Telling a link that promises a topic from one that shows how to write links, or that is code."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache

from memoryhub.audit.upkeep import Note
from memoryhub.markdown.links import Form, Link

_NEAR = 300
_COMMENT = re.compile(r"(?<!`)<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_SLOT = re.compile(r"[<>{}*$…]|\.\.\.")
_STAND_IN = re.compile(
    r"(?:(?:my|your|some|other|the|new|topic|file|memory|short|link|page|entry)[-_ ]?){0,3}"
    r"(?:file|name|topic|title|slug|text|label|link|page|path|example|foo|bar|xxx)(?:\.md)?",
    re.IGNORECASE,
)
_SHOWS = re.compile(
    r"\b(?:format|syntax|templates?|example|e\.g|like|such as|convention|write|link|point|entry|entries)\b",
    re.IGNORECASE,
)
_OF_LINKS = re.compile(
    r"\b(?:entry|entries|(?:wiki-?)?links?|pointers?|index|bullets?|each line|one line|topics?|memories"
    r"|markdown)\b",
    re.IGNORECASE,
)
# "Entries look like this:", "link syntax is", and not "the date format is in".
_LEADS_TO_SAMPLE = re.compile(
    r"\b(?:format|syntax|template|example|e\.g|like(?: this| so)?|such as|form|shape|style|as)"
    r"(?: (?:of|for) (?:\w+ ){0,2}\w+| entry| line| is)?[\W\d]*(?:\[[^\[\]]*\]\(|[^.()\[\]]*\(see )?\Z",
    re.IGNORECASE,
)
_LABEL = re.compile(r"\[([^\[\]]*)\]\(\Z")
_CITED = re.compile(r"\b(?:see(?: also)?|read|related|details(?: in)?)\W+\Z", re.IGNORECASE)
_OPENS_ENTRY, _THEN_HINT = re.compile(r"[\W\d]*"), re.compile(r"\]\](?::| [-–—] )")
_INDEXES = re.compile(r"[\w)]\[\[\Z|(?<!\])\]\[\[\Z|[$=] ?\[\[\Z")
_NAMED_AS_CODE = re.compile(
    r"\]\](?:\s*[\w-]+ ?=|[(\[]|\.\w+\(|(?:,? (?:and |or )?\[\[[\w-]+\]\])* "
    r"(?:tables?|sections?|arrays?|blocks?|stanzas?|headers?"
    r"|attributes?|entry|entries|targets?|bindings?|syntax|placeholders?|slots?|markers?|tokens?|tags?)\b)"
)
_OF_CODE = re.compile(
    r"toml\b|\b(?:cargo|wrangler|pyproject|pipfile|clang|gcc|pandas|dataframe|lua|bash|attributes?"
    r"|placeholders?|brackets|array of tables|lock ?file)\b|\bc\+\+|\w = \S",
    re.IGNORECASE,
)
_NAMES_THE_SYNTAX = re.compile(r"wiki[-_ ]?links?|backlinks?|double[-_ ]brackets?", re.IGNORECASE)
_ATTRIBUTES = {
    "nodiscard",
    "maybe_unused",
    "fallthrough",
    "noreturn",
    "likely",
    "unlikely",
    "no_unique_address",
}


def promising(note: Note, links: Iterable[Link]) -> Iterator[Link]:
    """Nor is one that is commented out a promise."""
    edges = cache(lambda: [edge for match in _COMMENT.finditer(note.text) for edge in match.span()])
    return (link for link in links if not (bisect_right(edges(), link.start) % 2 or _is_example(note, link)))


def _is_example(note: Note, link: Link) -> bool:
    before = note.text[max(link.start - _NEAR, 0) : link.start].rpartition("\n")[2]
    after = note.text[link.end : link.end + _NEAR]
    if _SLOT.search(link.topic) or before.count("``") % 2:
        return True
    if link.form is Form.WIKI and _is_code(note.text[link.start : link.end], before, after):
        return True
    if _OF_LINKS.search(before.partition("[")[0]) and _LEADS_TO_SAMPLE.search(before):
        return True
    if not _STAND_IN.fullmatch(link.topic):
        return False
    label = _LABEL.search(before)
    if label and label[1] != link.topic and _STAND_IN.fullmatch(label[1]) and _is_slot_name(label[1], link):
        return True
    around = (_LABEL.sub("", before), after.partition("\n")[0], *note.headings(link.start)[-1:])
    return any(map(_SHOWS.search, around))


def _is_slot_name(label: str, link: Link) -> bool:
    """As in [Title](file.md). A topic that is really called page.md has the label "Page"."""
    return label.casefold() != link.topic.removesuffix(".md").casefold()


def _is_code(name: str, before: str, after: str) -> bool:
    if _INDEXES.search(before):
        return True
    if name.endswith(".md") or not after.startswith("]]") or _CITED.search(before):
        return False
    if _OPENS_ENTRY.fullmatch(before) and _THEN_HINT.match(after):
        return False
    line = before + after.partition("\n")[0]
    if name in _ATTRIBUTES or _NAMES_THE_SYNTAX.fullmatch(name):
        return True
    return bool(_NAMED_AS_CODE.match(after) or _OF_CODE.search(line))
