"""Edits that wait in the hub: until their machine syncs, or until their proposal is merged."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from memoryhub.audit.secrets import mask
from memoryhub.files.errors import WriteError
from memoryhub.files.merge import end_line, merge
from memoryhub.files.source import MAX_MEMORY_BYTES, describe_size, read_or_none
from memoryhub.files.write import History, Written, no_history
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.models import Blob, Checkout, PendingEdit
from projects.people import access, activity

State = PendingEdit.State
_LOST_ROLE = "Its author may no longer edit this project."
_BUILT_ON_ANOTHER = "It changes lines of an earlier edit, which will not be applied."


def waiting(checkout: Checkout) -> QuerySet[PendingEdit]:
    return checkout.pending_edits.filter(state=State.WAITING).select_related("before", "after")


def version(checkout: Checkout, name: str, digest: str) -> bytes | None:
    """A text that an edit of this file began on or gave, by its digest."""
    edits = checkout.pending_edits.filter(Q(before=digest) | Q(after=digest), name=name)
    return Blob.objects.get(pk=digest).content if edits.exists() else None


def expected(look: Look, path: str) -> bytes | None:
    """A file's text, once what waits already is applied."""
    data = read_or_none((look.merged or look).survey.source, path)
    return _replayed(waiting(look.checkout).filter(name=look.history_name(path)), data)[0]


def awaited(look: Look) -> dict[str, bytes | None]:
    """The files that edits wait for, as they will be after the sync or the merge."""
    if not look.backend.writes_to_database:
        return {}
    names = set(waiting(look.checkout).values_list("name", flat=True))
    return {path: expected(look, path) for path in filter(None, map(look.workspace.path_of, names))}


def clashing(checkout: Checkout) -> list[PendingEdit]:
    """The waiting edits whose lines have changed since, in the text that history has last seen."""
    edits = waiting(checkout)
    files = checkout.files.filter(name__in=edits.values("name"), is_manifest=False).select_related("blob")
    return [
        edit
        for file in files
        for edit in _replayed(edits.filter(name=file.name), file.blob.content if file.blob else None)[1]
    ]


def _replayed(edits: Iterable[PendingEdit], data: bytes | None) -> tuple[bytes | None, list[PendingEdit]]:
    """The text with these edits, and those that it cannot take."""
    left_out = []
    for edit in _not_merged(list(edits), data):
        if edit.content is None and data in (None, edit.content_before):
            data = None
        elif edit.proposal_id and data is None and edit.before_id:  # git merges nothing into a deleted file.
            left_out.append(edit)
        elif (
            edit.content is not None
            and (merged := merge(edit.content_before or b"", edit.content, data or b"")).clean
        ):
            data = merged.data
        else:
            left_out.append(edit)
    return data, left_out


def _not_merged(edits: list[PendingEdit], data: bytes | None) -> list[PendingEdit]:
    """A fetch can bring the first few while their proposal is open. One by one, they could double a line."""
    for count, last in reversed(list(enumerate(edits, 1))):
        if last.commit and has_change(data, edits[0].content_before, last.content):
            return edits[count:]
    return edits


def has_change(data: bytes | None, before: bytes | None, after: bytes | None) -> bool:
    if before == after or data is None or after is None:
        return data == after != before
    return merge(before or b"", after, data) == (data, True)


@transaction.atomic
def discard(edit: PendingEdit) -> None:
    """The rest of its change goes too, or text could leave its old place without reaching its new one."""
    change = edit.checkout.pending_edits.filter(batch=edit.batch, state=edit.state)
    if edit.state == State.WAITING:
        refuse(edit, "")
        change = edit.checkout.pending_edits.filter(batch=edit.batch, state=State.REFUSED, detail="")
    change.delete()


def refuse_unauthorised(only_in: Checkout | None = None) -> None:
    """An edit is applied on its author's authority, so it ends with their role or their account."""
    edits = PendingEdit.objects.filter(state=State.WAITING, is_sent=False).select_related(
        "author", "checkout"
    )
    edits = edits.filter(checkout=only_in) if only_in else edits
    for edit in {(each.author_id, each.checkout_id): each for each in edits}.values():
        if not access.may_edit(edit.author, edit.checkout):
            refuse_all(edit.checkout.pending_edits.filter(author=edit.author))


def refuse_all(edits: QuerySet[PendingEdit]) -> None:
    with transaction.atomic():
        while edit := edits.filter(state=State.WAITING, is_sent=False).last():  # One that is pushed has left.
            refuse(edit, _LOST_ROLE)
            detail = f"an edit by {edit.author}, who may no longer edit"
            activity.log(activity.HUB, "withheld", detail, edit.checkout.project)


def refuse_each(edits: QuerySet[PendingEdit], reason: str) -> None:
    """The newest first, so that each stays the whole draft that its author wrote."""
    while edit := edits.filter(state=State.WAITING).last():
        refuse(edit, reason)


def refuse(edit: PendingEdit, reason: str) -> None:
    """Withhold a whole change, and take its lines out of the later edits that began on it."""
    change = list(waiting(edit.checkout).filter(batch=edit.batch))
    waiting(edit.checkout).filter(batch=edit.batch).update(state=State.REFUSED, detail=reason)
    for part in reversed(change):
        later = waiting(edit.checkout).filter(name=part.name, pk__gt=part.pk)
        for pk in list(later.values_list("pk", flat=True)):
            # One that is refused changes those after it, so each is read at its turn.
            if (dependent := later.filter(pk=pk).first()) and not _take_out(part, dependent):
                refuse(dependent, _BUILT_ON_ANOTHER)


def _take_out(gone: PendingEdit, later: PendingEdit) -> bool:
    """False, with nothing changed, if the later edit cannot do without the other."""
    texts = []
    for text in (later.content_before, later.content):
        if text == gone.content:
            texts.append(gone.content_before)
        elif text is None:
            texts.append(None)
        elif (merged := merge(gone.content or b"", gone.content_before or b"", text)).clean:
            texts.append(merged.data)
        else:
            return False
    later.before_id, later.after_id = (None if text is None else Blob.keep(text) for text in texts)
    later.save(update_fields=["before", "after"])
    return True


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
                raise self._look.backend.conflict(path, now)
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
            return self._add(
                path, now, (start if text.startswith((b"\n", b"\r\n")) else end_line(start)) + text
            )

    def delete(self, path: str, base: bytes, history: History = no_history) -> Written:
        with transaction.atomic():
            if (now := expected(self._look, path)) != base:
                raise self._look.backend.conflict(path, now)
            return self._add(path, now, None)

    def _add(self, path: str, before: bytes | None, after: bytes | None, *, merged: bool = False) -> Written:
        checkout, edit, name = self._look.checkout, self._edit, self._look.history_name(path)
        if reason := self._look.read_only_reason:
            raise WriteError(f"{path} cannot be edited. {reason}")
        if len(after or b"") > MAX_MEMORY_BYTES:
            raise WriteError(f"{path} would be over the size limit of {describe_size(MAX_MEMORY_BYTES)}.")
        if after == before:
            return Written(after, changed=False, merged=merged)
        row = checkout.pending_edits.create(
            name=name,
            before_id=None if before is None else Blob.keep(before),
            after_id=None if after is None else Blob.keep(after),
            batch=edit.batch,
            action=edit.action,
            note=edit.note,
            author=edit.author,
        )
        self.queued(row)
        return Written(after, merged=merged, pending=True)

    def queued(self, edit: PendingEdit) -> None:
        detail = f"an edit of {mask(edit.name.partition('/')[2])} for {edit.checkout.machine}"
        activity.log(edit.author, "queued", detail, edit.checkout.project)
