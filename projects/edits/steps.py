"""Applying and undoing a plan. Its step is stored before it writes, so it ends whole or undone."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.contrib.auth.models import User
from django.db import Error, transaction
from django.db.models import Q
from django.utils import timezone

from memoryhub.curation.plan import Change, Plan
from memoryhub.files.errors import Conflict, HubError, WriteError
from memoryhub.files.write import Written
from memoryhub.sync.writable import plain_path
from projects.checkouts import pending
from projects.checkouts.backends import Backend
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look, OutOfReach
from projects.checkouts.looking import look as look_at
from projects.database.locks import Lock
from projects.edits import editing, plans, undoing
from projects.edits.bases import keep as keep_base
from projects.edits.plans import Admitted
from projects.models import AwaitedEdit, Blob, Checkout, Step, StepChange
from projects.models.history import digest_of

logger = logging.getLogger(__name__)
State = Step.State
_LOCKS = 16  # Checkouts share these, so that the data directory does not get a lock file for each.
_TAKEN_BACK = "rolled back"


def bases_of(look: Look, plan: Plan) -> str:
    """For a form: the versions that a shown plan started from, which the hub now keeps."""
    digests = {}
    for path, before, _ in plan.changes:
        if before is not None:
            keep_base(look, path, before)
        digests[look.workspace.name_of(path)] = "" if before is None else digest_of(before)
    return json.dumps(digests)


def as_shown(look: Look, bases: str) -> Look:
    """The checkout as it was for the preview, so that an agent's later entries do not spoil the plan."""
    try:
        targets = [(editing.target(look, name), str(digest)) for name, digest in json.loads(bases).items()]
    except (ValueError, AttributeError, RecursionError):
        raise HubError("The form is damaged. Preview the change again.") from None
    return look.with_drafts({target.path: target.base(digest) for target, digest in targets})


def apply(look: Look, plan: Plan, author: User, merged_from: Checkout | None = None) -> Step:
    step = Step(title=plan.title, merged_from=merged_from)
    _apply(look, plan, step, Edit(author, note=plan.title))
    return step


def apply_without_undo(look: Look, plan: Plan, edit: Edit) -> list[Written]:
    """For a change that nobody should take back with one click, such as redacting a secret."""
    written = _apply(look, plan, Step(title=plan.title, offers_undo=False), edit)
    return [written.get(path) or Written(after, changed=False) for path, _, after in plan.changes]


def undo(look: Look, step: Step, author: User) -> bool:
    """False if the files needed no change for it."""
    with _turn_of(look):
        _require_stored(step)
        _require_undoable(step, look.backend)
        changes = _changes_of(look, step)
        written = plans.written_part(look, changes) if step.state == State.PARTIAL else changes
        if written is None:
            raise HubError(
                "Its lines have been edited since, so nothing was undone. Check the files by hand."
            )
        inverse = undoing.inverse_of(look, written)
        state = step.state
        step.state, step.actor = State.UNDOING, author
        _carry_out(look, step, inverse, Edit(author, note=f"Undo: {step.title}"), step.save, state)
        return bool(inverse)


def dismiss(step: Step) -> None:
    """Leave the files as an interrupted step has left them. History keeps their versions."""
    Step.objects.filter(pk=step.pk, state=State.PARTIAL).delete()


def settled(look: Look) -> Look:
    """With no half-written step. Work that is repeated after a crash plans on this."""
    if not look.checkout.steps.under_way().exists():
        return look
    with _turn_of(look):
        return look_at(look.checkout, look.folders)


def settle_interrupted() -> None:
    """Make whole, or take back, each step that a crash or an outage has left under way."""
    for checkout in Checkout.objects.filter(pk__in=Step.objects.under_way().values("checkout")):
        try:
            with _lock_of(checkout) as lock:
                if lock.take():  # Otherwise a process is writing it now.
                    _settle(look_at(checkout))
        except OutOfReach:
            continue  # Its turn comes when its folder is back.
        except Exception:  # One project must not stop the scan that follows.
            logger.exception("An interrupted step in %s could not be settled", checkout.key)


def _apply(look: Look, plan: Plan, step: Step, edit: Edit) -> dict[str, Written]:
    """By path, for the files that needed a change."""
    admitted = dict(zip(plan.drafts, plans.admit(look, plan.changes), strict=True))
    rows = {
        path: StepChange(name=look.workspace.name_of(path), before_id=_keep(before), after_id=_keep(after))
        for path, before, after in plan.changes
    }
    step.checkout, step.state = look.checkout, State.APPLYING
    step.actor, step.author_name = edit.author, edit.author.get_username()
    with _turn_of(look):
        plans.require_no_clash(look, list(admitted.values()))
        # What is there already is no part of this step, and its failure must not take that away.
        needed = [path for path, change in admitted.items() if plans.is_needed(look, change)]

        @transaction.atomic
        def store() -> None:
            step.save()
            step.changes.set([rows[path] for path in needed], bulk=False)

        written = _carry_out(look, step, [admitted[path] for path in needed], edit, store)
    return dict(zip(needed, written, strict=True))


def _carry_out(
    look: Look,
    step: Step,
    admitted: Sequence[Admitted],
    edit: Edit,
    store: Callable[[], None],
    state_before: str = State.WHOLE,
) -> list[Written]:
    if look.backend.writes_to_database:
        with transaction.atomic():  # Or a sync could fetch half of it.
            store()
            written = [plans.write(look, change, edit) for change in admitted]
            _await_machine(look, step, edit, has_changes=bool(admitted))
            _note_done(step)
        return written
    store()
    written = []
    try:
        for change in admitted:
            written.append(plans.write(look, change, edit))
    except Exception as error:
        done, failed = admitted[: len(written)], admitted[len(written)]
        last = [] if isinstance(error, Conflict) else _written_of(look, failed)
        taking_back = Edit(edit.author, note=_TAKEN_BACK)
        is_taken_back = last is not None and plans.take_back(look, [*done, *last], taking_back)
        with suppress(Error):  # The step then stays under way, and is settled when the database is back.
            _note_failed(step, state_before if is_taken_back else State.PARTIAL)
        if is_taken_back:
            raise
        cause = error if isinstance(error, HubError) else "The change failed midway."
        raise WriteError(
            f"{cause} Part of it stays written. The project's page offers to undo that."
        ) from error
    try:
        _note_done(step)
    except Error as error:
        logger.warning("Step %s is whole, and is marked so once the database is back: %s", step.pk, error)
    return written


def _await_machine(look: Look, step: Step, edit: Edit, *, has_changes: bool) -> None:
    """A step with nothing to queue relies on what waits already, and is no more done than that is."""
    is_undo = step.state == State.UNDOING
    step.awaited.filter(is_undo=is_undo).delete()  # Those of an earlier Undo that never arrived.
    edits = pending.waiting(look.checkout).filter(Q(batch=edit.batch) if has_changes else Q())
    AwaitedEdit.objects.bulk_create(
        AwaitedEdit(step=step, edit_id=pk, is_undo=is_undo) for pk in edits.values_list("pk", flat=True)
    )


def _written_of(look: Look, failed: Admitted) -> list[Admitted] | None:
    """A write can fail after it has changed its file."""
    try:
        return plans.written_part(look, [failed])
    except HubError:
        return None


def _settle(look: Look) -> None:
    """Call it with the checkout's lock. A half is taken back, since its author was never told "done"."""
    for step in look.checkout.steps.under_way().select_related("actor"):
        try:
            admitted = _changes_of(look, step)
            if step.state == State.UNDOING:
                admitted = [change.inverse for change in reversed(admitted)]
            written = plans.written_part(look, admitted)
            if written == admitted:
                _note_done(step)
                continue
            is_taken_back = written == []
            if written and step.actor:
                is_taken_back = plans.take_back(look, written, Edit(step.actor, note=_TAKEN_BACK))
        except HubError as error:
            logger.warning("Step %s was interrupted, and cannot be taken back: %s", step.pk, error)
            is_taken_back = False
        _note_failed(step, State.WHOLE if is_taken_back else State.PARTIAL)


def _note_done(step: Step) -> None:
    if not step.offers_undo:
        step.delete()
        return
    step.undone_at = timezone.now() if step.state == State.UNDOING else None
    step.state = State.WHOLE
    step.save(update_fields=["state", "undone_at"])


def _note_failed(step: Step, state: str) -> None:
    if step.state == State.APPLYING and state == State.WHOLE:  # Nothing of it is left.
        step.delete()
    else:
        step.state = state
        step.save(update_fields=["state"])


def _require_stored(step: Step) -> None:
    try:
        step.refresh_from_db()
    except Step.DoesNotExist:
        raise HubError("This step is gone, so there is nothing to undo.") from None


def _require_undoable(step: Step, backend: Backend) -> None:
    if step.state == State.PARTIAL or Step.objects.undoable().filter(pk=step.pk).exists():
        return
    if step.undone_at is None:
        raise HubError(f"Nothing was undone: this step was discarded, or {backend.not_applied}.")
    if step.awaited.filter(is_undo=True).exists():
        raise HubError(f"The Undo of this step is waiting for {backend.awaited} already.")
    raise HubError("This step has been undone already.")


def _changes_of(look: Look, step: Step) -> list[Admitted]:
    wanted = []
    for row in step.changes.select_related("before", "after"):
        if (path := plain_path(look.workspace, row.name)) is None:
            raise editing.NoSuchFile(f"{row.name} is not a memory file of this project.")
        wanted.append(Change(path, *(blob.content if blob else None for blob in (row.before, row.after))))
    return plans.admit(look, wanted)


def _keep(data: bytes | None) -> str | None:
    return None if data is None else Blob.keep(data)


def _lock_of(checkout: Checkout) -> Lock:
    return Lock(f"steps-{checkout.pk % _LOCKS}")


@contextmanager
def _turn_of(look: Look) -> Iterator[None]:
    """A checkout's steps take turns. The lock ends with its process, which tells a crash from slow work."""
    with _lock_of(look.checkout) as lock:
        lock.wait()
        _settle(look)
        yield
