"""Rules on the upkeep of a store's index and its topics."""

import os
import re
from collections.abc import Iterator
from functools import cache, partial

from memoryhub.audit.clauses import CODE_SPAN
from memoryhub.audit.dates import dates_in
from memoryhub.audit.declaring import rule
from memoryhub.audit.examples import promising
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit
from memoryhub.audit.rules.loading import misnamed
from memoryhub.audit.upkeep import Note
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.literals import places_of
from memoryhub.files.paths import is_within
from memoryhub.files.source import is_file
from memoryhub.files.text import BOM, is_wide
from memoryhub.markdown.fences import fenced_spans
from memoryhub.markdown.links import (
    Form,
    links_in,
    name_spans,
    pointer_spans,
    pointers_in,
    possible_pointers_in,
)
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.survey import Document, Survey

# A list item at the margin, with the indented lines that belong to it.
_ENTRY = re.compile(
    rf"^{BOM}?(?P<item>(?:[-*+]|\d{{1,9}}[.)])[ \t](?P<text>.*(?:\n[ \t]++\S.*)*+)\n?)", re.MULTILINE
)
_SPACES = bytes(code for code in range(128) if chr(code).isspace())
_FORBIDS = re.compile(
    r"\b(?:never|not|no|\w+n['’]ts?|donts?|avoid|forbidden|prohibited|banned|disallowed|bad|wrong|anti-?patterns?)\b|❌",
    re.IGNORECASE,
)
_TITLE = re.compile(r"^(?:name:|title:|# )(.+)", re.MULTILINE)
_TITLE_WITHIN = 1000
_SHORTEST_SLIP = 5
_LONGEST_TAG = 3  # Letters, as in "eu" and "dev".
_NAME_PART = re.compile(r"[^\W\d_]+|\d+|[+#]")
# A step may be needed twice.
_STEP = re.compile(r"\d|\W*(?:then|next|now|finally|afterwards?|after that)\b|.*\bagain\b", re.IGNORECASE)
_CODE_OR_CAPITAL = re.compile(rf"{CODE_SPAN.pattern}|(?P<plain>(?<!\S)[A-Z][a-z]*(?=[.,:;]?(?!\S))|\s+)")
# Code, a flag, a path or a name such as API_URL.
_CASE_COUNTS = re.compile(rf"{CODE_SPAN.pattern}|(?<!\S)(?:--?\w\S*+|[^\s/_=$]*+[/_=$]\S*+)")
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


def _topics_in(survey: Survey, store: str) -> list[Document]:
    documents = survey.documents.values()
    return [d for d in documents if d.kind is Kind.TOPIC and is_within(d.path, store) and d.text.strip()]


@rule("dead-link", Severity.WARNING, title="Memory points to a missing topic", enough=1000)
def dead_link(survey: Survey) -> Iterator[Hit]:
    for _, kind, index in _indexes(survey):
        if index:
            yield from _dead_links(survey, kind, index)
    for store, kind, _ in _indexes(survey):
        for topic in _topics_in(survey, store) if kind.index_names_topics else ():
            yield from _dead_links(survey, kind, topic)


def _dead_links(survey: Survey, kind: StoreKind, document: Document) -> Iterator[Hit]:
    note, root, folder = Note(document), survey.workspace.root, os.path.dirname(document.path)
    is_index = document.kind is not Kind.TOPIC
    if not (links := list((possible_pointers_in if is_index else pointers_in)(note.text))):
        return
    topics = {os.path.basename(d.path) for d in survey.documents.values() if _is_there(d, folder)}
    certain = cache(lambda: set(pointers_in(note.text)))

    @cache
    def exists(name: str, form: Form) -> bool:
        if name in topics or kind.topic_file(name) in topics:
            return True
        if not is_index:
            return _may_be_elsewhere(survey, name, form)
        # "(see README.md)" points to the repository's own file.
        return root is not None and is_file(survey.source, os.path.join(root, name))

    others = topics - {os.path.basename(document.path)}
    meant_by = cache(partial(_plainly_meant, others, others - {link.topic for link in links}))
    for link in promising(note, (link for link in links if not exists(link.topic, link.form))):
        place, meant = note.place(link.start, link.end), meant_by(link.topic)
        spans = name_spans(note.text, link) if meant else pointer_spans(note.text, link)
        can_repair = spans and link in certain() and note.can_change(link.start)
        repair = ("correct-link" if meant else "remove-pointer") if can_repair else ""
        yield Hit(
            place.path,
            place.line,
            f"{'The index' if is_index else 'This topic'} points to {link.topic}, which is not in the store, "
            "so the agent's read of it fails.",
            f"Point to {meant}." if meant else "Restore the topic, correct the name, or remove the pointer.",
            link.topic,
            place.reach,
            place.readers,
            repair=repair,
            spans=spans,
            replacement=meant.removesuffix(".md"),
        )


def _may_be_elsewhere(survey: Survey, name: str, form: Form) -> bool:
    """Topics are longer and looser than an index, and often quote the links of the repository's own docs."""
    if form is Form.WIKI:  # It may give a topic's title, or the name in its front matter.
        topics = (d for d in survey.documents.values() if d.kind is Kind.TOPIC)
        return any(_folded(name) in map(_folded, (os.path.basename(d.path), *_titles_of(d))) for d in topics)
    if name.removesuffix(".md").isupper() or any(path.endswith(f"/{name}") for path in survey.documents):
        return True
    if not (root := survey.workspace.root):
        return False
    for folder in ("", "docs"):
        try:
            survey.source.stat(os.path.join(root, folder, name))
        except Unreadable as error:
            if error.problem is Problem.MISSING:
                continue
        return True
    return False


def _titles_of(topic: Document) -> list[str]:
    return _TITLE.findall(topic.text, 0, _TITLE_WITHIN)


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.removesuffix(".md").casefold()))


def _plainly_meant(topics: set[str], unlinked: set[str], name: str) -> str:
    """The one topic that differs in case and punctuation, or else by one slip of the hand."""
    wanted = _folded(name)
    alike = [topic for topic in topics if _folded(topic) == wanted]
    if not alike:
        # One that has a link of its own is a different topic, however close its name.
        alike = [topic for topic in unlinked if _is_slip(wanted, _folded(topic))]
    if alike and _may_be_siblings(name, alike[0]):
        return ""
    is_plain = len(alike) == 1 and _FILE_NAME.fullmatch(alike[0]) and alike[0].endswith(".md")
    return alike[0] if is_plain else ""


def _is_slip(one: str, other: str) -> bool:
    """Not oauth for auth, nor api-v1 for api-v2."""
    from rapidfuzz.distance import OSA  # Slow to load, and most audits have no dead link.

    is_telling = min(len(one), len(other)) >= _SHORTEST_SLIP and one[0] == other[0]
    return is_telling and re.findall(r"\d", one) == re.findall(r"\d", other) and OSA.distance(one, other) == 1


def _may_be_siblings(one: str, other: str) -> bool:
    """Close names that are told apart on purpose, as cluster-a and cluster-b, or v1-2 and v12."""
    first, second = (_NAME_PART.findall(name.removesuffix(".md").casefold()) for name in (one, other))
    if "".join(first) == "".join(second):
        return list(filter(str.isdigit, first)) != list(filter(str.isdigit, second))
    return len(first) != len(second) or any(
        min(len(a), len(b)) <= _LONGEST_TAG or a[0] != b[0] or a[:-1] == b[:-1]
        for a, b in zip(first, second, strict=True)
        if a != b
    )


def _is_there(document: Document, folder: str) -> bool:
    is_gone = document.error is not None and document.error.problem.stops_every_reader
    return os.path.dirname(document.path) == folder and not is_gone


@rule("unlinked-topic", Severity.NOTE, title="The index does not mention a topic")
def unlinked_topic(survey: Survey) -> Iterator[Hit]:
    for store, kind, index in _indexes(survey):
        if kind.index_names_topics:
            yield from _unlinked_topics(survey, store, kind, index)


def _unlinked_topics(survey: Survey, store: str, kind: StoreKind, index: Document | None) -> Iterator[Hit]:
    topics = _topics_in(survey, store)
    if not topics or (index and (index.error or is_wide(index.encoding))):
        return
    if not index:  # One of them may be meant as the index, which another rule says.
        meant = {path for _, path, _ in misnamed(survey)}
        topics = [topic for topic in topics if topic.path not in meant]
    whole = index.text if index else ""
    cuts = [cut.offset for reader, cut in index.cuts if not reader.manifest_path] if index else []
    loaded = whole[: min(cuts, default=len(whole))]
    for topic in _out_of_reach(topics, loaded):
        name = os.path.basename(topic.path)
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


def _out_of_reach(topics: list[Document], index_text: str) -> list[Document]:
    """Those that the index does not mention, and that no chain of links leads to."""
    left = [topic for topic in topics if not _mentions(index_text, os.path.basename(topic.path))]
    unreached = {topic.path for topic in left}
    texts = [index_text, *(topic.text for topic in topics if topic.path not in unreached)]
    while left and texts:
        linked = {link.topic for text in texts for link in links_in(text)}
        texts = [topic.text for topic in left if os.path.basename(topic.path) in linked]
        left = [topic for topic in left if os.path.basename(topic.path) not in linked]
    return left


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


def _spelling(text: str) -> str:
    """Without the spacing and capitals of prose. Those of code, flags and names count: -d is not -D."""
    return _CODE_OR_CAPITAL.sub(lambda m: (m[0].strip().lower() or " ") if m["plain"] else m[0], text.strip())


def _meaning(text: str) -> tuple[str, ...]:
    words = " ".join(text.split())
    return words.lower(), *(match[0] for match in _CASE_COUNTS.finditer(words))


def _scopes(headings: list[str]) -> list[tuple[str, ...]]:
    """Where an earlier entry would cover one under these headings: there, or in a section around it."""
    # A date says when an entry was written, and not what it is about.
    titles = [title.casefold() for title in headings if not any(date.has_day for date in dates_in(title))]
    # Under "Never:", the same words say the opposite.
    least = max((depth for depth, title in enumerate(titles, 1) if _FORBIDS.search(title)), default=0)
    return [tuple(titles[:depth]) for depth in range(least, len(titles) + 1)]


def _duplicates(index: Document) -> Iterator[Hit]:
    passage = Note(index)
    entries = list(_ENTRY.finditer(_blanked(passage.text, fenced_spans(passage.text))))
    first: dict[tuple[object, ...], int] = {}
    spelled: set[tuple[int, str]] = set()
    scopes_of = cache(lambda *headings: _scopes(list(headings)))
    for entry in entries if _may_repeat([entry["text"] for entry in entries]) else ():
        start, end = entry.span("item")
        words = entry["text"]
        keys = [(_meaning(words), scope) for scope in scopes_of(*passage.headings(start))]
        earlier = first.setdefault(next((key for key in keys if key in first), keys[-1]), start)
        is_exact = (spelling := (earlier, _spelling(words))) in spelled
        spelled.add(spelling)
        if earlier == start or "\0" in words or not any(map(str.isalnum, words)):
            continue
        place = passage.place(start, end)
        is_spare = is_exact and not _STEP.match(entry["item"]) and not passage.leads_on(start, end)
        yield Hit(
            place.path,
            place.line,
            f"This entry repeats line {passage.position(earlier)[0]}, and uses up the index's budget.",
            "Delete it." if is_spare else "Delete it, unless it means something else here.",
            passage.masked(passage.position(start)[0]),
            place.reach,
            place.readers,
            repair="drop-duplicate" if is_spare and passage.can_change(start) else "",
            spans=((start, end),),
        )
