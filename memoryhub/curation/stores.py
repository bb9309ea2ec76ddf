"""Bringing one store's memory into another, after a repository moved or for a worktree."""

import os
import re
from collections.abc import Iterator

from memoryhub.curation.placing import for_the_end
from memoryhub.curation.plan import Aim, Change, Plan, appended, editable_text, newline_of
from memoryhub.curation.recap_log import merged_recaps
from memoryhub.files.errors import HubError
from memoryhub.files.text import BOM, decode
from memoryhub.markdown.front_matter import with_front_matter_of
from memoryhub.markdown.outline import Filed, new_entry, outline_of
from memoryhub.markdown.pieces import body_start, entries_of
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.survey import Document, Survey

_RELATIVE_PATH = re.compile(r"(?<![\w/.:~-])\w[\w.-]{0,80}+(?:/[\w.-]{1,80}+){1,8}+")
# Code or a sublist, in which indentation has a meaning.
_HAS_STRUCTURE = re.compile(r"```|~~~|\n[ \t]+(?:[-*+]|\d+[.)])[ \t]")
_OTHER_FIELDS = "The front matter of a merged store said otherwise:\n```yaml\n{}```\n"


def store_documents(survey: Survey) -> list[Document]:
    """Without those of a store for all projects, which belongs to no repository."""
    stores = ((each, survey.workspace.store_at(each.path)) for each in survey.documents.values())
    return [document for document, store in stores if store and not store.is_common]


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
    aims = [Aim(change.path, _added_by(change)) for change in changes if change.path in indexes]
    aims = [aim for aim in aims if aim.text.strip()]
    return Plan(f"Merge the memory of {old.workspace.key}", tuple(changes), tuple(warnings), tuple(aims))


def paths_mentioned(survey: Survey) -> Iterator[str]:
    """Paths such as `src/cart.ts` in a store's text, which hint at the repository that it is about."""
    for document in store_documents(survey):
        found = (match[0].rstrip(".") for match in _RELATIVE_PATH.finditer(document.text))
        yield from (path for path in found if ".." not in path)


def _merged(document: Document, data: bytes, name: str, new: Survey) -> Change | None:
    kind, path = STORE_KINDS[name.partition("/")[0]], new.workspace.path_of(name)
    if path == document.path:  # Both checkouts have this very store.
        return None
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
    is_index = document.kind is Kind.INDEX
    joined, other_fields = with_front_matter_of(f"{text}\n", there, newline_of(there))
    offered = [new_entry(_OTHER_FIELDS.format(other_fields))] if other_fields else []
    offered += _entries(text, is_index)
    known = set(map(_meaning, _entries(joined, is_index, with_parents=True)))
    if missing := [entry for entry in offered if _meaning(entry) not in known]:
        change = appended(path, joined, for_the_end(joined, missing, titled=is_index))
        return change._replace(before=there.encode())
    return Change(path, there.encode(), joined.encode())


def _entries(text: str, is_index: bool, *, with_parents: bool = False) -> list[Filed]:
    """And each heading with nothing under it. The others come along with their entries.

    A topic's title is a heading like any other, since it may be all that says what the entries are about.
    """
    outline = outline_of(text, titled=is_index)
    starts = {entry.start for entry in entries_of(text)}
    found = []
    for each, following in zip(outline, [*outline[1:], None], strict=False):
        is_parent = following is not None and each.opens in following.trail
        if each.piece.start in starts or (each.is_telling and (with_parents or not is_parent)):
            found.append(each)
    return found


def _meaning(entry: Filed) -> tuple[tuple[str, ...], str]:
    text = entry.piece.text
    if entry.opens and text.lstrip().startswith("#"):
        return entry.context, entry.opens.title
    if _HAS_STRUCTURE.search(text):
        return entry.context, "\n".join(line.rstrip() for line in text.strip().splitlines())
    return entry.context, " ".join(text.split())


def _added_by(change: Change) -> str:
    """The lines at the end of a file that it did not have."""
    before, after = (decode(data or b"") for data in (change.before, change.after))
    return after[body_start(after) :].removeprefix(before[body_start(before) :])
