"""Rules on text that was true once."""

import os
import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from itertools import islice

from memoryhub.audit.deadlines import deadlines_of
from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit, Span
from memoryhub.audit.references import Mention, is_taken_to_exist, mentions_in, without_paths
from memoryhub.audit.upkeep import FARTHEST, MOST_PLACES, Note, is_log
from memoryhub.files.git.past import Past, past_of
from memoryhub.files.paths import is_within
from memoryhub.files.references import Named, Reference, Removal
from memoryhub.files.text import BOM
from memoryhub.markdown.links import links_in
from memoryhub.runtimes.survey import Document, Survey

_POINTER = re.compile(r" ?\([Ss]ee [^\s()]{1,255}\.md\)")
_PLAIN_PATH = re.compile(r"[\w./@+-]+")  # It needs no quoting, in a link or in a command.


@rule("stale-reference", Severity.NOTE, title="The text names something that was removed", enough=1000)
def stale_reference(survey: Survey) -> Iterator[Hit]:
    root = survey.workspace.root
    if not root or not survey.workspace.is_git or not (past := past_of(survey.source, root)):
        return
    doubts = list(doubtful_mentions(survey, past))
    removed = past.removals({mention.reference for _, mention in doubts}) if doubts else {}
    for note, mention in doubts:
        if mention.reference in removed:
            yield _stale(survey, note, mention, removed)


def doubtful_mentions(survey: Survey, past: Past) -> Iterator[tuple[Note, Mention]]:
    """Of things that the text takes to exist, and that may not."""
    may_lack, roots = cache(past.may_lack), _roots_of(survey)
    for document in survey.own_texts:
        if (folder := _folder_of(survey, document)) is None:
            continue
        mentions = list(islice(mentions_in(document.written_text, folder, roots, may_lack), MOST_PLACES))
        if mentions and not is_log(document, survey.workspace.short(document.path)):
            note = Note(document)
            yield from ((note, mention) for mention in mentions if is_taken_to_exist(note, mention))


def _roots_of(survey: Survey) -> list[str]:
    return [root for root in (survey.workspace.root, survey.workspace.agent_root) if root]


def _folder_of(survey: Survey, document: Document) -> str | None:
    """From the root. None for a file that serves other projects too."""
    workspace = survey.workspace
    if store := workspace.store_at(document.path):
        return None if store.is_common else ""
    return (
        os.path.dirname(workspace.short(document.path))
        if is_within(document.path, workspace.root or "")
        else None
    )


def _stale(survey: Survey, note: Note, mention: Mention, removed: Mapping[Reference, Removal]) -> Hit:
    reference, removal = mention.reference, removed[mention.reference]
    place = note.place(*mention.span)
    change = f"commit {removal.commit[:10]}" if removal.commit else "the uncommitted change"
    repair, replacement = "", ""
    spans: tuple[Span, ...] = ()
    if reference.kind is not Named.PATH:
        command = f"{reference.kind} {reference.name}"
        message = f"The text names the {command}, which {change} removed from {removal.path}."
    elif removal.renamed_to:
        message = f"The text names {removal.path}, which {change} renamed. It is now {removal.renamed_to}."
    else:
        message = f"The text names {removal.path}, which {change} removed."
    if removal.renamed_to:
        replacement = _respelled(note.text[slice(*mention.span)], reference, removal)
        if note.can_change(mention.span[0]) and _PLAIN_PATH.fullmatch(removal.renamed_to):
            repair, spans = "use-new-name", (mention.span,)
    elif entry := note.entry(mention.span[0]):
        named = mentions_in(note.text[slice(*entry)], reference.folder, _roots_of(survey))
        # An entry that names anything else may still be needed for that.
        if all(each.reference in removed and not removed[each.reference].renamed_to for each in named):
            repair, spans = "remove-stale", (entry,)
    return Hit(
        place.path,
        place.line,
        message,
        "Put in the new name." if removal.renamed_to else "Say what holds now, or delete the entry.",
        f"{reference.kind} {reference.name}\n{_gist(note, mention.span[0])}",
        place.reach,
        place.readers,
        repair=repair,
        spans=spans,
        replacement=replacement,
        quote=note.text[slice(*mention.span)],
    )


def _gist(note: Note, at: int) -> str:
    """A line for a fingerprint, without what the repair of another finding there would change."""
    text = note.masked_around(at)[:FARTHEST].removeprefix(BOM)
    return without_paths(_POINTER.sub("", text))[: FARTHEST // 2]


def _respelled(written: str, reference: Reference, removal: Removal) -> str:
    """The new name, starting where the old one did."""
    slash = "/" * written.endswith("/")
    if written.startswith("/"):
        return os.path.normpath(written).removesuffix(removal.path) + removal.renamed_to + slash
    is_beside = removal.path != reference.name
    new = (
        os.path.relpath(f"/{removal.renamed_to}", f"/{reference.folder}") if is_beside else removal.renamed_to
    )
    return "./" * (written.startswith("./") and not new.startswith("../")) + new + slash


@rule("expired-entry", Severity.NOTE, title="An entry held only until a date that has passed", enough=1000)
def expired_entry(survey: Survey) -> Iterator[Hit]:
    today = date.today()
    for note, at, written, last_day, says_more in deadlines_of(survey):
        if last_day < today:
            place, entry = note.place(at, at), None if says_more else note.entry(at)
            if entry and any(links_in(note.text[slice(*entry)])):  # It may be the only way to that topic.
                entry = None
            yield Hit(
                place.path,
                place.line,
                f"This holds only until {written}, which has passed. An agent may still follow it.",
                "Delete it, or say what holds now.",
                f"{written}\n{_gist(note, at)}",
                place.reach,
                place.readers,
                repair="remove-expired" if entry else "",
                spans=(entry,) if entry else (),
            )
