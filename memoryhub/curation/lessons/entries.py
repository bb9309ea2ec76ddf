"""A store's files as the entries that can be compared and passed on."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memoryhub.audit.secrets import MASK
from memoryhub.curation.lessons.outlining import full_outline, without_comments
from memoryhub.curation.lessons.pointers import listed_topic, topics_of, without_pointers
from memoryhub.files.text import BOM, unify_newlines
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.markdown.headings import (
    adds_limit,
    adds_to,
    introduces,
    is_only_verdict,
    is_verdict,
    rules_out,
)
from memoryhub.markdown.outline import Filed, Heading, Trail, new_entry, outline_of
from memoryhub.markdown.pieces import body_start, is_item
from memoryhub.runtimes.stores import StoreKind

_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_FIELD = re.compile(r"^(name|description):(?:[ \t]*[>|][+-]?$)?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_REASONS = re.compile(r"\s+\*\*(?:Why|How to apply):?\*\*", re.IGNORECASE)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\s(?=\*\*(?:Why|How to apply))", re.IGNORECASE)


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
    caption: str = ""  # The heading of its trail that only sums that file up, if there is one.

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


def entries_in(name: str, text: str, *, titled: bool = True, in_store: bool = False) -> list[Entry]:
    """Each item and paragraph that says something. A line that only leads a list goes with its items."""
    text = without_comments(text)
    outline = full_outline(text, titled=titled, in_store=in_store)
    found = []
    for place, each in enumerate(outline):
        if each.is_heading or _is_code_of_item(outline, place) or _only_leads(outline, place):
            continue
        last = outline[place + 1] if _is_code_of_item(outline, place + 1) else each
        body = textwrap.dedent(unify_newlines(text[each.piece.start : last.piece.end])).rstrip() + "\n"
        if any(map(str.isalnum, claim := without_pointers(body))) or MASK in body:
            found.append(Entry(name, each.piece.line, body, each.trail, claim, topics_of(body)))
    return found


def _is_code_of_item(outline: Sequence[Filed], place: int) -> bool:
    return 0 < place < len(outline) and outline[place].is_code and is_item(outline[place - 1].piece)


def _only_leads(outline: Sequence[Filed], place: int) -> bool:
    """A sentence above a list may be a fact too."""
    lead = outline[place].opens
    if not (lead and place + 1 < len(outline) and lead in outline[place + 1].trail):
        return False
    return bool(new_entry(lead.title).opens) or len(lead.title.split()) <= 3 or introduces(lead.title)


def entries_of_store(kind: StoreKind, files: Mapping[str, str]) -> list[Entry]:
    """`files` has the texts by name. A line of the index that only lists a topic is no entry of its own."""
    texts = {name: without_standards(text) for name, text in files.items() if is_compared(kind, name)}
    index = entries_in(kind.index, texts.pop(kind.index, ""), in_store=True)
    index = [
        e._replace(trail=_below_title(e.trail)) if e.trail and e.trail[0].level == 1 else e for e in index
    ]
    verdicts: dict[str, list[str]] = defaultdict(list)
    for entry in (entry for entry in index if entry.topics and not listed_topic(entry.text)):
        for topic in entry.topics:
            verdicts[topic] += filter(is_only_verdict, [*entry.context, unmarked(entry.claim)])
    listings = {entry: found for entry in index if (found := listed_topic(entry.text)) and found[0] in texts}
    by_topic = {topic: (entry, label, hook) for entry, (topic, label, hook) in listings.items()}
    entries = [entry for entry in index if entry not in listings]
    for name, text in sorted(texts.items()):
        listing = by_topic.get(name)
        own = list(_of_topic(name, text, listing, verdicts[name]))
        entries += own or ([listing[0]] if listing and listing[2] else [])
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


def fields_of(text: str) -> dict[str, str]:
    """The name and description in its front matter."""
    front_matter = unify_newlines(text[: body_start(text)]).removeprefix(BOM)
    return {key: " ".join(value.split()).strip("\"'") for key, value in _FIELD.findall(front_matter)}


def _of_topic(
    name: str, text: str, listing: tuple[Entry, str, str] | None, verdicts: Sequence[str]
) -> Iterator[Entry]:
    """`verdicts` is what other lines of the index say against it."""
    entries, fields, body = entries_in(name, text, titled=False), fields_of(text), body_of(text)
    line, label, hook = listing or (None, "", "")
    named = label or re.sub("[-_]+", " ", name.removesuffix(".md")).capitalize()
    captions = [*verdicts, named, hook, *fields.values()]
    if entries and _is_one_fact(text, entries, is_named=bool(fields or listing)):
        first = entries[0]
        claim = without_pointers(body) if first.trail else _claim_of(without_pointers(body), first)
        # A summary that leaves out what limits the fact does not state it.
        summaries = tuple(
            each
            for each in (hook, fields.get("description"))
            if each and (is_verdict(each) or not is_verdict(claim))
        )
        trail = line.trail if line else ()
        entry = Entry(name, first.line, body, trail, claim, topics_of(body), True, label, summaries)
        yield _captioned(entry, captions, claim)
        return
    # What sums up several entries is not about each of them.
    captions = [*(line.context if line else ()), *captions]
    captions = [each for each in captions if is_only_verdict(each) or adds_limit(body, each)]
    # Without a heading, only the file's name says what an entry is about.
    for entry in entries:
        has_title = entry.trail and entry.trail[0].level == 1
        trail = _below_title(entry.trail if has_title else (Heading(1, named), *entry.trail))
        yield _captioned(entry._replace(trail=trail), captions, entry.claim)


def _claim_of(body: str, first: Entry) -> str:
    """The first paragraph of a one-fact file, and those after it that deny or limit it."""
    fact = _REASONS.split(first.claim)[0]
    later = _PARAGRAPH_BREAK.split(body.partition(fact.strip())[2])
    limits = [
        each.strip()
        for each in later
        if not each.lstrip().lower().startswith("**why")
        and (rules_out if _REASONS.match(f" {each}") else is_verdict)(each)
    ]
    return "\n".join([fact, *limits])


def _captioned(entry: Entry, captions: Sequence[str], claim: str) -> Entry:
    """Under one more heading, with what only its file's names and summaries say."""
    kept: list[str] = []
    for caption in map(without_pointers, filter(None, captions)):
        is_new = adds_to("\n".join([*entry.context, *kept, claim]), caption)
        if is_new and (MASK not in caption or is_verdict(caption)):
            kept.append(caption)
    if not kept:
        return entry
    title, trail = " — ".join(kept), _below_title(entry.trail)
    caption = "" if any(map(is_verdict, kept)) else title
    return entry._replace(trail=(Heading(2, title), *trail), caption=caption)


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
