"""Bringing one store's memory into another, after a repository moved or for a worktree."""

import os
import re
from collections.abc import Iterator

from memoryhub.curation.plan import Change, Plan, appended, editable_text
from memoryhub.curation.recap_log import merged_recaps
from memoryhub.files.errors import HubError
from memoryhub.files.text import BOM
from memoryhub.markdown.pieces import Piece, entries_of
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.survey import Document, Survey

_RELATIVE_PATH = re.compile(r"(?<![\w/.:~-])\w[\w.-]{0,80}+(?:/[\w.-]{1,80}+){1,8}+")
_NO_HEADING = "General"  # For entries that had none, when they come to follow some that have.


def store_documents(survey: Survey) -> list[Document]:
    return [document for document in survey.documents.values() if survey.workspace.store_at(document.path)]


def merge_plan(old: Survey, new: Survey) -> Plan:
    """Adds what the new store lacks, and removes nothing from either."""
    changes, warnings = [], []
    for document in store_documents(old):
        if document.file is None:
            warnings.append(f"{document.error} It is left behind.")
            continue
        try:
            change = _merged(document, document.file.data, old.workspace.name_of(document.path), new)
        except HubError as error:
            warnings.append(f"{error} It is left behind.")
            continue
        if change and change.after != change.before:
            changes.append(change)
    # The index goes last, so that it never points to a topic that is not there yet.
    indexes = {os.path.join(store.path, STORE_KINDS[store.area].index) for store in new.workspace.stores}
    changes.sort(key=lambda change: change.path in indexes)
    return Plan(f"Merge the memory of {old.workspace.key}", tuple(changes), tuple(warnings))


def paths_mentioned(survey: Survey) -> Iterator[str]:
    """Paths such as `src/cart.ts` in a store's text, which hint at the repository that it is about."""
    for document in store_documents(survey):
        found = (match[0].rstrip(".") for match in _RELATIVE_PATH.finditer(document.text))
        yield from (path for path in found if ".." not in path)


def _merged(document: Document, data: bytes, name: str, new: Survey) -> Change | None:
    kind, path = STORE_KINDS[name.partition("/")[0]], new.workspace.path_of(name)
    if path is None or new.is_borrowed(path):
        raise HubError(
            f"{new.workspace.key} has no {kind.runtime.name} store of its own for {document.path}."
        )
    existing = new.document_at(path)
    if not data.strip() or (existing and existing.file and existing.file.data == data):
        return None
    there = editable_text(new, path)
    if not there:
        return Change(path, None if there is None else b"", data)
    if document.encoding:
        raise HubError(f"{document.path} is not UTF-8, so it cannot be joined to another file.")
    text = document.text.removeprefix(BOM)
    if document.kind is Kind.RECAPS:
        return Change(path, there.encode(), merged_recaps(text, there).encode())
    missing = _missing_entries(
        text, there, kind.index_header.strip("# \n") if document.kind is Kind.INDEX else ""
    )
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
