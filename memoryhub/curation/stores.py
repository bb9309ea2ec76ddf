"""Bringing one store's memory into another, after a repository moved or for a worktree."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime

from memoryhub.curation.plan import Change, Plan, appended, editable_text
from memoryhub.files.errors import HubError
from memoryhub.files.paths import is_within
from memoryhub.files.text import BOM, unify_newlines
from memoryhub.markdown.pieces import Piece, entries_of
from memoryhub.runtimes.pizzapi.stores import INDEX, RECAPS, Recap
from memoryhub.runtimes.survey import Document, Survey

_BEFORE_RECAP = re.compile(r"(?=\n## )")
_RELATIVE_PATH = re.compile(r"(?<![\w/.:~-])\w[\w.-]{0,80}+(?:/[\w.-]{1,80}+){1,8}+")
_NO_HEADING = "General"  # For entries that had none, when they come to follow some that have.
_UNDATED = datetime.min.replace(tzinfo=UTC)


def store_documents(survey: Survey) -> list[Document]:
    return [
        document for document in survey.documents.values() if is_within(document.path, survey.workspace.store)
    ]


def merge_plan(old: Survey, new: Survey) -> Plan:
    """Adds what the new store lacks, and removes nothing from either."""
    changes, warnings = [], []
    for document in store_documents(old):
        if document.file is None:
            warnings.append(f"{document.error} It is left behind.")
            continue
        try:
            change = _merged(document, document.file.data, new)
        except HubError as error:
            warnings.append(f"{error} It is left behind.")
            continue
        if change and change.after != change.before:
            changes.append(change)
    # The index goes last, so that it never points to a topic that is not there yet.
    changes.sort(key=lambda change: os.path.basename(change.path) == INDEX)
    return Plan(f"Merge the memory of {old.workspace.key}", tuple(changes), tuple(warnings))


def paths_mentioned(survey: Survey) -> Iterator[str]:
    """Paths such as `src/cart.ts` in a store's text, which hint at the repository that it is about."""
    for document in store_documents(survey):
        found = (match[0].rstrip(".") for match in _RELATIVE_PATH.finditer(document.text))
        yield from (path for path in found if ".." not in path)


def _merged(document: Document, data: bytes, new: Survey) -> Change | None:
    name = os.path.basename(document.path)
    path = os.path.join(new.workspace.store, name)
    existing = new.document_at(path)
    if not data.strip() or (existing and existing.file and existing.file.data == data):
        return None
    there = editable_text(new, path)
    if not there:
        return Change(path, None if there is None else b"", data)
    if document.encoding:
        raise HubError(f"{document.path} is not UTF-8, so it cannot be joined to another file.")
    text = document.text.removeprefix(BOM)
    if name == RECAPS:
        return Change(path, there.encode(), _merged_recaps(text, there).encode())
    missing = _missing_entries(text, there, "Project Memory" if name == INDEX else "")
    return appended(path, there, missing) if missing else None


def _missing_entries(text: str, there: str, title: str) -> str:
    """With the heading of each group, since an entry can depend on it."""

    def meaning(entry: Piece) -> tuple[str, str]:
        return "" if entry.heading in (title, _NO_HEADING) else entry.heading, " ".join(entry.text.split())

    present = entries_of(there)
    known = set(map(meaning, present))
    heading = (present[-1].heading if present else "") or title
    missing = ""
    for entry in entries_of(text):
        if meaning(entry) not in known:
            if (own := entry.heading or title) != heading:
                missing += f"\n## {own or _NO_HEADING}\n\n"
                heading = own
            elif missing and not entry.text.startswith(("- ", "* ", "+ ")):
                missing += "\n"
            missing += entry.text.rstrip("\r\n") + "\n"
    return missing.lstrip("\n")


def _merged_recaps(text: str, there: str) -> str:
    """The runtime takes the last recap for the latest, so old ones must not land after new ones."""
    mark = BOM if there.startswith(BOM) else ""
    ours, theirs = (_dated_recaps(side) for side in (there.removeprefix(BOM), text))
    known = {unify_newlines(recap).strip() for _, recap in ours}
    fresh = [(time, recap) for time, recap in theirs if unify_newlines(recap).strip() not in known]
    if not fresh:
        return there
    merged = mark
    for _, recap in sorted([*fresh, *ours], key=lambda pair: pair[0]):
        merged += ("\n" if merged.strip(BOM) and not recap.startswith("\n") else "") + recap
    return merged if merged.endswith("\n") else merged + "\n"


def _dated_recaps(text: str) -> list[tuple[datetime, str]]:
    """A piece with no date of its own stays with the one before it."""
    dated: list[tuple[datetime, str]] = []
    for piece in filter(str.strip, _BEFORE_RECAP.split(text)):
        time = Recap(piece.strip().partition("\n")[0], "").time
        if time is None and dated:
            dated[-1] = (dated[-1][0], dated[-1][1] + piece)
        else:
            dated.append((time or _UNDATED, piece))
    return dated
