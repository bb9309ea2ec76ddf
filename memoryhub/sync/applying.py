"""Applying the hub's edits on a machine. The hub is not trusted: it names a file, and the machine decides."""

import hashlib
import os
from collections.abc import Container, Sequence
from functools import partial

from memoryhub.files import write
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import Conflict, HubError, WriteError
from memoryhub.files.overlay import Overlay
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Survey, survey
from memoryhub.runtimes.workspace import OUTSIDE_AREA, Workspace
from memoryhub.sync.asking import counting_all
from memoryhub.sync.messages import EARLIER_PART_FAILED, Edit, Outcome, Result, decoded, encoded
from memoryhub.sync.receipts import Receipt, Receipts
from memoryhub.sync.writable import once_written, plain_path

MEMORY_KINDS = (Kind.INDEX, Kind.TOPIC, Kind.RECAPS, Kind.DIGITORN, Kind.PINNED)
_MOST_VERSIONS = 100


def apply(
    workspace: Workspace, bounds: Bounds, edits: Sequence[Edit], kept: Receipts, withheld: Container[str] = ()
) -> list[Receipt]:
    """One for each edit, in order."""
    receipts, failed = [], set()
    for edit in edits:
        # Text reaches its new place before it leaves its old one, so the rest of a batch waits on each.
        if edit.batch in failed:
            receipt = Receipt(outcome=Outcome(id=edit.id, result=Result.REFUSED, detail=EARLIER_PART_FAILED))
        else:
            receipt = kept.once(edit, partial(_apply_one, workspace, bounds, edit, withheld))
        if receipt.outcome.result is not Result.APPLIED:
            failed.add(edit.batch)
        receipts.append(receipt)
    return receipts


def _apply_one(workspace: Workspace, bounds: Bounds, edit: Edit, withheld: Container[str]) -> Receipt:
    versions: list[tuple[write.Event, str | None]] = []
    contents: dict[str, str] = {}

    def history(path: str, event: write.Event, data: bytes | None) -> None:
        if path != real:  # The write may finish another file's, after a crash.
            return
        digest = None
        if data is not None:
            contents[digest := hashlib.sha256(data).hexdigest()] = encoded(data)
        versions.append((event, digest))

    result, detail = Result.APPLIED, ""
    try:
        real = _admitted(workspace, bounds, edit.name)
        if real in withheld:  # Its text would leave with the outcome.
            raise WriteError(f"{edit.name} is not synced.")
        before, after = _text(edit.before), _text(edit.after)
        if after is not None:
            is_private = workspace.store_in(edit.name.partition("/")[0]) is not None
            write.save(real, after, before, history, private=is_private)
        elif os.path.islink(workspace.path_of(edit.name) or ""):
            raise WriteError(f"{edit.name} is a link, and only its owner removes one.")
        elif os.path.lexists(real):
            write.delete(real, before or b"", history)
    except Conflict as conflict:
        what = "was deleted" if conflict.disk is None else "changed in the same lines"
        result, detail = Result.CONFLICT, f"The file {what} on the machine."
    except (HubError, ValueError) as error:
        result, detail = Result.REFUSED, printable(str(error))[:1000]
    outcome = Outcome(id=edit.id, result=result, detail=detail, versions=versions[-_MOST_VERSIONS:])
    return Receipt(outcome=outcome, contents=contents)


def other_than_memory(surveyed: Survey) -> set[str]:
    """Real paths, so that a link does not make an instruction file editable."""
    return {d.real_path for d in surveyed.documents.values() if d.kind not in MEMORY_KINDS}


def _text(sent: str | None) -> bytes | None:
    return None if sent is None else decoded(sent)


def _admitted(workspace: Workspace, bounds: Bounds, name: str) -> str:
    """The real path of a memory file in this store or workspace, as this machine's own adapters see it."""
    path = plain_path(workspace, name)
    if (
        name.partition("/")[0] == OUTSIDE_AREA
        or "/" not in name
        or path is None
        or not any(is_within(path, root) for root in workspace.roots)
    ):
        raise WriteError(f"{name} is not in a place that this machine syncs.")
    if workspace.store_at(path):  # The hub may count its runtime as in use, and so offer to start it.
        workspace = counting_all(workspace)
    now = survey(Disk(), workspace, bounds)
    surveyed = once_written(now, path, lambda drafts: survey(Overlay(Disk(), drafts), workspace, bounds))
    document = surveyed.documents.get(path)
    if document is None or document.real_path in other_than_memory(surveyed):
        raise WriteError(f"{name} is not a memory file.")
    if document.locked_reason:
        raise WriteError(f"{name} cannot be edited. {document.locked_reason}")
    return surveyed.source.writable(path)
