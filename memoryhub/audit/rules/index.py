"""Rules on the upkeep of a store's index."""

import os
import re
from collections.abc import Iterator

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit
from memoryhub.audit.passages import FileText
from memoryhub.audit.rules.loading import misnamed
from memoryhub.files.literals import places_of
from memoryhub.files.paths import is_within
from memoryhub.files.source import is_file
from memoryhub.files.text import BOM, is_wide
from memoryhub.markdown.fences import fenced_spans
from memoryhub.markdown.links import links_in, pointers_in
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.survey import Document, Survey

# A list item at the margin, with the indented lines that belong to it.
_ENTRY = re.compile(
    rf"^{BOM}?(?P<item>(?:[-*+]|\d{{1,9}}[.)])[ \t](?P<text>.*(?:\n[ \t]++\S.*)*+)\n?)", re.MULTILINE
)
_SPACES = bytes(code for code in range(128) if chr(code).isspace())
_FILE_NAME = re.compile(r"(?<![\w.-])[\w.-]++")


def _indexes(survey: Survey) -> Iterator[tuple[str, StoreKind, Document | None]]:
    """Each store's path and kind, and its index if it has one."""
    for store in survey.workspace.stores:
        kind = STORE_KINDS[store.area]
        yield store.path, kind, survey.document_at(os.path.join(store.path, kind.index))


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], "\0" * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])


@rule("dead-link", Severity.WARNING, title="The index points to a missing topic", enough=1000)
def dead_link(survey: Survey) -> Iterator[Hit]:
    for store, kind, index in _indexes(survey):
        if index:
            yield from _dead_links(survey, store, kind, index)


def _dead_links(survey: Survey, store: str, kind: StoreKind, index: Document) -> Iterator[Hit]:
    root = survey.workspace.root
    topics = {os.path.basename(d.path) for d in survey.documents.values() if _is_there(d, store)}

    def exists(name: str) -> bool:
        # "(see README.md)" points to the repository's own file.
        in_workspace = root is not None and is_file(survey.source, os.path.join(root, name))
        return name in topics or kind.topic_file(name) in topics or in_workspace

    passage = FileText(index)
    for link in pointers_in(passage.text):
        if exists(link.topic):
            continue
        place = passage.place(link.start, link.end)
        yield Hit(
            place.path,
            place.line,
            f"The index points to {link.topic}, which is not in the store, so the agent's read of it fails.",
            "Restore the topic, correct the name, or remove the pointer.",
            link.topic,
            place.reach,
            place.readers,
        )


def _is_there(document: Document, store: str) -> bool:
    is_gone = document.error is not None and document.error.problem.stops_every_reader
    return os.path.dirname(document.path) == store and not is_gone


@rule("unlinked-topic", Severity.NOTE, title="The index does not mention a topic")
def unlinked_topic(survey: Survey) -> Iterator[Hit]:
    for store, kind, index in _indexes(survey):
        if kind.index_names_topics:
            yield from _unlinked_topics(survey, store, kind, index)


def _unlinked_topics(survey: Survey, store: str, kind: StoreKind, index: Document | None) -> Iterator[Hit]:
    documents = survey.documents.values()
    topics = [d for d in documents if d.kind is Kind.TOPIC and is_within(d.path, store) and d.text.strip()]
    if not topics or (index and (index.error or is_wide(index.encoding))):
        return
    if not index:  # One of them may be meant as the index, which another rule says.
        meant = {path for _, path, _ in misnamed(survey)}
        topics = [topic for topic in topics if topic.path not in meant]
    whole = index.text if index else ""
    cuts = [cut.offset for reader, cut in index.cuts if not reader.manifest_path] if index else []
    loaded = whole[: min(cuts, default=len(whole))]
    unnamed = [topic for topic in topics if not _mentions(loaded, os.path.basename(topic.path))]
    linked = {link.topic for link in links_in(loaded)} if unnamed else set()
    for topic in unnamed:
        name = os.path.basename(topic.path)
        if name in linked:
            continue
        past_cut = name in whole[len(loaded) :]
        yield Hit(
            topic.path,
            None,
            (
                "The index mentions this topic only past its cap"
                if past_cut
                else "The index does not mention this topic"
            )
            + ", so the agent has no reason to open it.",
            "Move that entry up."
            if past_cut
            else f"Add an entry that ends in {kind.pointer.format(name=name)}, or delete the topic.",
            reach=topic.reach,
            readers=tuple(use.reader for use in topic.uses),
        )


def _mentions(text: str, name: str) -> bool:
    if not _FILE_NAME.fullmatch(name):
        return name in text or f"`{name[:-3]}`" in text
    words = (_FILE_NAME.match(text, at) for at in places_of(text, [name]))
    return any(word and word[0].rstrip(".") == name for word in words) or f"`{name[:-3]}`" in text


def _may_repeat(texts: list[str]) -> bool:
    """Whether two are alike in their visible ASCII characters, which takes a few passes over them all."""
    keys = "\0".join(texts).encode("ascii", "ignore").lower().translate(None, _SPACES).split(b"\0")
    return len(set(keys)) < len(keys)


@rule("duplicate-entry", Severity.NOTE, title="An index entry repeats an earlier one", enough=1000)
def duplicate_entry(survey: Survey) -> Iterator[Hit]:
    for _, _, index in _indexes(survey):
        if index:
            yield from _duplicates(index)


def _duplicates(index: Document) -> Iterator[Hit]:
    passage = FileText(index)
    entries = list(_ENTRY.finditer(_blanked(passage.text, fenced_spans(passage.text))))
    first: dict[str, int] = {}
    for entry in entries if _may_repeat([entry["text"] for entry in entries]) else ():
        words = " ".join(entry["text"].split()).lower()
        start, end = entry.span("item")
        if first.setdefault(words, start) == start or "\0" in words or not any(map(str.isalnum, words)):
            continue
        place = passage.place(start, end)
        yield Hit(
            place.path,
            place.line,
            f"This entry repeats line {passage.position(first[words])[0]}, and uses up the index's budget.",
            "Delete it.",
            passage.masked(passage.position(start)[0]),
            place.reach,
            place.readers,
            repair="drop-duplicate" if passage.is_repairable else "",
            spans=((start, end),),
        )
