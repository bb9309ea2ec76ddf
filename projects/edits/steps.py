"""Applying a plan as one step, and undoing it. What agents write meanwhile survives both."""

import json
from collections.abc import Sequence
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from memoryhub.curation.plan import Change, Plan
from memoryhub.files.errors import Conflict, HubError, WriteError
from memoryhub.files.merge import merge
from projects.checkouts import history, pending
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.checkouts.looking import look as look_at
from projects.edits import editing
from projects.models import Blob, Checkout, Step, StepChange
from projects.models.history import digest_of


def bases_of(look: Look, plan: Plan) -> str:
    """For a form: the versions that a shown plan started from, which history now has."""
    bases = {}
    for path, before, _ in plan.changes:
        if before is not None:
            history.record(look.checkout, look.history_name(path), before)
        bases[look.workspace.name_of(path)] = "" if before is None else digest_of(before)
    return json.dumps(bases)


def as_shown(look: Look, bases: str) -> Look:
    """The checkout as it was for the preview, so that an agent's later entries do not spoil the plan."""
    try:
        targets = [(editing.target(look, name), str(digest)) for name, digest in json.loads(bases).items()]
    except (ValueError, AttributeError, RecursionError):
        raise HubError("The form is damaged. Preview the change again.") from None
    return look.with_drafts({target.path: target.base(digest) for target, digest in targets})


def apply(look: Look, plan: Plan, author: User, merged_from: Checkout | None = None) -> Step:
    # Kept first: if they cannot be, nothing is written that could not be undone.
    rows = [
        StepChange(name=look.workspace.name_of(path), before_id=_keep(before), after_id=_keep(after))
        for path, before, after in plan.changes
    ]
    _write_all(look, plan.changes, Edit(author, note=plan.title))
    step = look.checkout.steps.create(
        title=plan.title, author_name=author.get_username(), merged_from=merged_from
    )
    step.changes.set(rows, bulk=False)
    return step


def undo(look: Look, step: Step, author: User) -> None:
    if step.undone_at:
        raise HubError("This step has been undone already.")
    changes = []
    for row in step.changes.reverse():
        path = editing.target(look, row.name).path
        changes.append(Change(path, *(blob.content if blob else None for blob in (row.after, row.before))))
    _write_all(look, changes, Edit(author, note=f"Undo: {step.title}"))
    step.undone_at = timezone.now()
    step.save(update_fields=["undone_at"])


def _keep(data: bytes | None) -> str | None:
    return None if data is None else Blob.keep(data)


def _write_all(look: Look, changes: Sequence[Change], edit: Edit) -> None:
    """All or nothing, as far as files allow: clashes are looked for first, and a failure is rolled back."""
    for path, before, after in changes:
        now = _current(editing.target(look, look.workspace.name_of(path)))
        is_gone = now is None and before is not None and after is not None
        if is_gone or not merge(before or b"", after or b"", now or b"").clean:
            raise Conflict(path, now)
    if look.mirror:
        with transaction.atomic():  # Or a sync could fetch half of it.
            for change in changes:
                _write(look, change, edit)
        return
    done: list[Change] = []
    try:
        for change in changes:
            _write(look, change, edit)
            done.append(change)
    except WriteError:
        for path, before, after in reversed(done):
            with suppress(HubError):  # The text is then in two places, and lost from none.
                _write(
                    look_at(look.checkout), Change(path, after, before), Edit(edit.author, note="rolled back")
                )
        raise


def _current(target: editing.Target) -> bytes | None:
    """On another machine, a step follows the edits that wait."""
    return pending.expected(target.look, target.real_path) if target.look.mirror else target.data


def _write(look: Look, change: Change, edit: Edit) -> None:
    target = editing.target(look, look.workspace.name_of(change.path))
    if change.after is not None:
        target.write(change.after, change.before, edit)
    elif _current(target) is not None and change.before is not None:
        try:
            target.delete(change.before, edit)
        except Conflict:  # An agent has added to the file, and that much stays.
            target.write(b"", change.before, edit)
