"""Edits to another machine's files, which wait in the hub until that machine syncs."""

from django.db import transaction
from django.db.models import Q, QuerySet

from memoryhub.audit.secrets import mask
from memoryhub.files.errors import Conflict, WriteError
from memoryhub.files.merge import end_line, merge
from memoryhub.files.source import MAX_MEMORY_BYTES, describe_size, read_or_none
from memoryhub.files.write import History, Written, no_history
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.models import Blob, Checkout, PendingEdit
from projects.people import activity

State = PendingEdit.State


def waiting(checkout: Checkout) -> QuerySet[PendingEdit]:
    return checkout.pending_edits.filter(state=State.WAITING).select_related("before", "after")


def version(checkout: Checkout, name: str, digest: str) -> bytes | None:
    """A text that an edit of this file began on or gave, by its digest."""
    edits = checkout.pending_edits.filter(Q(before=digest) | Q(after=digest), name=name)
    return Blob.objects.get(pk=digest).content if edits.exists() else None


def expected(look: Look, path: str) -> bytes | None:
    """The machine's text, once it has applied what waits already."""
    data = read_or_none(look.survey.source, path)
    for edit in waiting(look.checkout).filter(name=look.history_name(path)):
        if edit.content is None:
            data = None if data == edit.content_before else data
        elif (merged := merge(edit.content_before or b"", edit.content, data or b"")).clean:
            data = merged.data
    return data


class Queue:
    """Stands in for the safe write. The machine keeps the history, and decides the modes."""

    def __init__(self, look: Look, edit: Edit) -> None:
        self._look = look
        self._edit = edit

    def save(
        self,
        path: str,
        draft: bytes,
        base: bytes | None,
        history: History = no_history,
        *,
        private: bool = False,
    ) -> Written:
        with transaction.atomic():
            now = expected(self._look, path)
            data, clean = merge(base or b"", draft, now or b"")
            if not clean or (now is None and base is not None):
                raise Conflict(path, now)
            return self._add(path, now, data, merged=data != draft)

    def append(
        self,
        path: str,
        text: bytes,
        history: History = no_history,
        *,
        header: bytes = b"",
        private: bool = False,
    ) -> Written:
        with transaction.atomic():
            now = expected(self._look, path)
            start = now or header
            return self._add(path, now, (start if text.startswith(b"\n") else end_line(start)) + text)

    def delete(self, path: str, base: bytes, history: History = no_history) -> Written:
        with transaction.atomic():
            if (now := expected(self._look, path)) != base:
                raise Conflict(path, now)
            return self._add(path, now, None)

    def _add(self, path: str, before: bytes | None, after: bytes | None, *, merged: bool = False) -> Written:
        checkout, edit, name = self._look.checkout, self._edit, self._look.history_name(path)
        if reason := self._look.read_only_reason:
            raise WriteError(f"{path} cannot be edited. {reason}")
        if len(after or b"") > MAX_MEMORY_BYTES:
            raise WriteError(f"{path} would be over the size limit of {describe_size(MAX_MEMORY_BYTES)}.")
        if after == before:
            return Written(after, changed=False, merged=merged)
        checkout.pending_edits.create(
            name=name,
            before_id=None if before is None else Blob.keep(before),
            after_id=None if after is None else Blob.keep(after),
            batch=edit.batch,
            action=edit.action,
            note=edit.note,
            author=edit.author,
        )
        detail = f"an edit of {mask(name.partition('/')[2])} for {checkout.machine}"
        activity.log(edit.author, "queued", detail, checkout.project)
        return Written(after, merged=merged, pending=True)
