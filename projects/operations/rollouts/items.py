"""Planning and applying one checkout's part of a plan. Either can be killed, and done again."""

import os
from contextlib import suppress
from typing import Any

from django.db import transaction

from memoryhub.files.errors import Conflict, HubError
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import read_or_none
from projects import standards
from projects.checkouts import pending, proposing
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.edits import steps
from projects.index.indexing import fresh_look
from projects.models import Checkout, Proposal, Remote, Rollout, RolloutItem
from projects.operations.remotes.refreshing import refresh
from projects.operations.rollouts.outlining import TITLE, Outline, goes_beyond, outline
from projects.people import access
from projects.standards import coverage

State = RolloutItem.State
_ATTEMPTS = 3  # An agent can write the same lines between a look and a save.


def planned(look: Look, rollout: Rollout) -> dict[str, Any]:
    """The item's fields."""
    standard = rollout.standard
    is_meant = standard in standards.applying_to(look.checkout.project_id)
    coverage.store_if_first(coverage.Checker(look).check(standard, is_meant=is_meant))
    safe = outline(look, rollout)
    placement = safe.placement
    fields = {"shown": safe.shown(), "is_due": bool(placement.changes)}
    if placement.unserved and (bold := outline(look, rollout, may_push=True)).placement.pushed:
        return fields | {"state": State.ASKS, "asked": bold.shown()}
    if placement.changes:
        return fields | {"state": State.READY}
    if placement.unserved or placement.stuck:
        return fields | {"state": State.OUT_OF_REACH}
    return fields | {"state": State.LEFT_TO_GIT if safe.from_repository else State.NOTHING}


def applied(look: Look, rollout: Rollout, item: RolloutItem) -> dict[str, Any]:
    """It plans again, so what agents have added since stays, and a block that is there is not added twice."""
    if rollout.actor is None or not access.may_edit(rollout.actor, look.checkout):
        raise HubError("Whoever started this batch may no longer edit the project.")
    agreed = item.asked if item.is_allowed else item.shown
    if rollout.is_withdrawal and (remote_id := look.checkout.origin_id) and proposing.current(remote_id):
        refresh(remote_id)  # Its proposal may have been merged since the last fetch.
        look = fresh_look(Checkout.objects.get(pk=look.checkout.pk), look.folders)
    for attempts_left in reversed(range(_ATTEMPTS)):
        look = steps.settled(look)
        now = outline(look, rollout, may_push=item.is_allowed)
        shown = now.shown()
        if goes_beyond(shown, agreed):
            raise HubError("Its files have changed since the plan, so nothing was written. Plan again.")
        try:
            if now.placement.changes and not _withdraws_proposal(look, now):
                steps.apply_without_undo(now.look, now.plan, Edit(rollout.actor, note=now.title))
            break
        except Conflict:
            if not attempts_left:
                raise
            look = fresh_look(look.checkout, look.folders)
    if not look.backend.writes_to_database:
        _remove_empty_folders(look, [change.path for change in now.placement.changes if change.after is None])
    look.checkout.mark_stale()
    fresh_look(look.checkout, look.folders)
    if len(shown["warnings"]) > len(agreed["warnings"]) and not now.placement.changes:
        raise HubError(f"Nothing was written. {' '.join(shown['warnings'])}")
    state = State.QUEUED if look.backend.pending_note else State.WRITTEN
    shown["files"] = shown["files"] or agreed["files"]  # They were written before a restart.
    return {"state": state, "shown": shown, "asked": {} if item.is_allowed else item.asked}


def _remove_empty_folders(look: Look, deleted: list[str]) -> None:
    """One such as `.claude` would make its agent seem to be in use for good."""
    root = look.workspace.root or ""
    for path in (look.survey.source.resolve(each) for each in deleted if not look.is_in_store(each)):
        with suppress(OSError):
            for folder in ancestors(os.path.dirname(path)):
                if folder != root and is_within(folder, root):
                    os.rmdir(folder)


def _withdraws_proposal(look: Look, now: Outline) -> bool:
    """Where the edit would leave a proposal empty that has only ever held standards."""
    afterwards, remote_id = pending.awaited(look) | now.plan.drafts, look.checkout.origin_id
    if not remote_id or any(
        read_or_none(look.survey.source, path) != afterwards[path] for path in afterwards
    ):
        return False
    with proposing.lock_of(remote_id) as lock:
        lock.wait()
        with transaction.atomic():
            edits, proposal = pending.waiting(look.checkout), proposing.current(remote_id)
            if not proposal or edits.exclude(proposal=proposal, note__startswith=TITLE):
                return False
            edits.delete()
            Proposal.objects.filter(pk=proposal.pk).update(is_withdrawn=True)
            Remote.objects.filter(pk=remote_id).hurry()
    return True
