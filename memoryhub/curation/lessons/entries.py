"""A store's files as the entries that can be compared and passed on."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memoryhub.audit.secrets import MASK
from memoryhub.curation.lessons.pointers import listed_topic, topics_of, without_pointers
from memoryhub.files.text import BOM, unify_newlines
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.markdown.outline import Filed, Heading, Trail, new_entry, outline_of
from memoryhub.markdown.pieces import body_start, is_item
from memoryhub.runtimes.stores import StoreKind

_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_DESCRIPTION = re.compile(r"^description:[ \t]*[\"']?(\w.*?)[\"']?[ \t]*$", re.MULTILINE)
_NAMED = re.compile(r"^(?:name|description):", re.MULTILINE)
_REASONS = re.compile(r"\s+\*\*(?:Why|How to apply):?\*\*", re.IGNORECASE)
_COMMENT = re.compile(r"\s*<!--(?:(?!-->).)*-->\s*", re.DOTALL)


class Entry(NamedTuple):
    file: str
    line: int
    text: str  # As Markdown, with LF, and ending in one.
    trail: Trail  # The headings that it stands under.
    claim: str  # What is compared: its words, without pointers or reasons.
    topics: tuple[str, ...] = ()  # Those that it points to.
    is_whole_topic: bool = False  # Its file holds this one fact, as Claude Code writes them.
    label: str = ""  # What the index calls that file.
    summaries: tuple[str, ...] = ()  # What the index and its front matter say of that file.

    @property
    def filed(self) -> Filed:
        return new_entry(self.text)._replace(trail=self.trail)

    @property
    def context(self) -> tuple[str, ...]:
        return self.filed.context if self.trail else ()

    @property
    def words(self) -> str:
        """Its text without the mark of a list item."""
        return unmarked(self.text)

    @property
    def holds_secret(self) -> bool:
        """Entries are read from masked text, so that no secret can travel with one."""
        return any(MASK in text for text in (self.text, *(heading.title for heading in self.trail)))

    @property
    def as_item(self) -> str:
        if self.is_whole_topic and not is_item(self.filed.piece):
            return "- " + textwrap.indent(self.text, "  ").removeprefix("  ")
        return self.text


def unmarked(text: str) -> str:
    return text[marker.end() if (marker := _MARKER.match(text)) else 0 :].strip()


def entries_in(name: str, text: str, *, titled: bool = True) -> list[Entry]:
    """Each item and paragraph that says something. A line that only leads a list goes with its items."""
    outline = outline_of(text, titled=titled)
    found = []
    for each, following in zip(outline, [*outline[1:], None], strict=False):
        leads = following is not None and each.opens in following.trail
        if each.is_heading or leads or _COMMENT.fullmatch(each.piece.text):
            continue
        body = textwrap.dedent(unify_newlines(each.piece.text)).rstrip() + "\n"
        if any(map(str.isalnum, claim := without_pointers(body))) or MASK in body:
            found.append(Entry(name, each.piece.line, body, each.trail, claim, topics_of(body)))
    return found


def entries_of_store(kind: StoreKind, files: Mapping[str, str]) -> list[Entry]:
    """`files` has the texts by name. A line of the index that only lists a topic is no entry of its own."""
    texts = {name: without_standards(text) for name, text in files.items() if is_compared(kind, name)}
    index = entries_in(kind.index, texts.pop(kind.index, ""))
    listings = {entry: found for entry in index if (found := listed_topic(entry.text)) and found[0] in texts}
    by_topic = {topic: (entry, label, hook) for entry, (topic, label, hook) in listings.items()}
    entries = [entry for entry in index if entry not in listings]
    for name, text in sorted(texts.items()):
        listing = by_topic.get(name)
        entries += list(_of_topic(name, text, listing)) or ([listing[0]] if listing and listing[2] else [])
    return entries


def is_compared(kind: StoreKind, name: str) -> bool:
    return name == kind.index or (name != kind.recaps and kind.topic_file(name) == name)


def without_standards(text: str) -> str:
    """On the same lines."""
    for start, end in reversed(list(spans_of_blocks(text))):
        text = text[:start] + "\n" * text.count("\n", start, end) + text[end:]
    return text


def body_of(text: str) -> str:
    return unify_newlines(text[body_start(text) :]).strip("\n").rstrip() + "\n"


def _of_topic(name: str, text: str, listing: tuple[Entry, str, str] | None) -> Iterator[Entry]:
    entries = entries_in(name, text, titled=False)
    front_matter = unify_newlines(text[: body_start(text)]).removeprefix(BOM)
    line, label, hook = listing or (None, "", "")
    if entries and _is_one_fact(text, entries, is_named=bool(_NAMED.search(front_matter) or listing)):
        body, described = body_of(text), _DESCRIPTION.search(front_matter)
        first = entries[0]
        claim = without_pointers(body) if first.trail else _REASONS.split(first.claim)[0]
        summaries = tuple(filter(None, [hook, described[1] if described else ""]))
        trail = line.trail if line else ()
        yield Entry(name, first.line, body, trail, claim, topics_of(body), True, label, summaries)
        return
    # Without a heading, only the file's name says what an entry is about.
    subject = Heading(1, label or re.sub("[-_]+", " ", name.removesuffix(".md")).capitalize())
    for entry in entries:
        has_title = entry.trail and entry.trail[0].level == 1
        yield entry._replace(trail=_below_title(entry.trail if has_title else (subject, *entry.trail)))


def _is_one_fact(text: str, entries: list[Entry], *, is_named: bool) -> bool:
    """A paragraph with its reasons, in a file that has a name for it. Headings or a list make it several."""
    if not is_named or any(each.is_heading for each in outline_of(text)):
        return False
    others = [entry for entry in entries[1:] if not _REASONS.match(f" {entry.text}")]
    has_front_matter = body_start(text) > 1
    return not others or (has_front_matter and not is_item(entries[0].filed.piece))


def _below_title(trail: Trail) -> Trail:
    """Wherever the entry goes, that file has a title of its own."""
    return tuple(h._replace(level=min(h.level + 1, 6)) if h.level <= 6 else h for h in trail)
