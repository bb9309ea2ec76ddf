"""The background work for a standard: planning, applying, and checking the projects that have no coverage.

All of its state is in rows, so whoever calls `advance` goes on where the last one stopped or was killed.
"""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from django.db import Error, transaction
from django.db.models import QuerySet
from django_tasks import TaskResultStatus, task

from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from projects.checkouts.folders import Registered, registered
from projects.checkouts.looking import Look, look
from projects.checkouts.masking import Masker
from projects.database.locks import Lock
from projects.models import Checkout, Rollout, RolloutItem, Standard
from projects.operations.rollouts import items
from projects.operations.tasks import queue
from projects.standards import coverage

logger = logging.getLogger(__name__)
State = Rollout.State
ItemState = RolloutItem.State
Result = TypeVar("Result")
_TURN_SECONDS = 1
_AT_ONCE = 100


@task(queue_name="standards", priority=10)
def work_on(standard_id: int) -> None:
    if advance(standard_id):
        enqueue(standard_id)


@transaction.atomic
def enqueue(standard_id: int) -> None:
    if standard_id not in _queued(TaskResultStatus.READY):
        work_on.enqueue(standard_id)


def enqueue_due() -> None:
    """For a task that was given up, and for a project that has come into a standard's scope."""
    busy = _queued(TaskResultStatus.READY, TaskResultStatus.RUNNING)
    for standard in Standard.objects.exclude(pk__in=busy):
        if _under_way(standard.pk) or coverage.unchecked(standard).exclude(indexed_by="").exists():
            enqueue(standard.pk)


def finish(standard_id: int) -> None:
    while advance(standard_id):
        pass


def advance(standard_id: int) -> bool:
    """Work for a moment. False once there is nothing left to do."""
    # One for all standards, since two that planned on the same file could each take its last room.
    with Lock("standards") as lock:
        lock.wait()
        deadline, folders = time.monotonic() + _TURN_SECONDS, registered()
        if not (jobs := _jobs(standard_id, folders)):
            return False
        for job in jobs:
            job()
            if time.monotonic() > deadline:
                break
    return True


def _jobs(standard_id: int, folders: Registered) -> list[Callable[[], None]]:
    standard = Standard.objects.prefetch_related("versions").filter(pk=standard_id).first()
    if standard is None:
        return []
    if rollout := _under_way(standard_id):
        rollout.standard = standard
        is_planning = rollout.state == State.PLANNING
        due = (
            rollout.items.filter(state=ItemState.UNPLANNED)
            if is_planning
            else rollout.items.filter(is_due=True)
        )
        if ids := list(due.order_by("pk").values_list("pk", flat=True)[:_AT_ONCE]):
            return [partial(_do, rollout, due.filter(pk=pk), folders) for pk in ids]
        following = State.PLANNED if is_planning else State.ENDED
        Rollout.objects.filter(pk=rollout.pk, state=rollout.state).update(state=following)
    unchecked = coverage.unchecked(standard).exclude(indexed_by="")[:_AT_ONCE]
    return [partial(_check, standard, checkout, folders) for checkout in unchecked]


def _do(rollout: Rollout, row: QuerySet[RolloutItem], folders: Registered) -> None:
    if (item := row.select_related("checkout").first()) is None:  # The batch was stopped, or replaced.
        return
    is_planning = rollout.state == State.PLANNING

    def work(seen: Look) -> dict[str, Any]:
        return items.planned(seen, rollout) if is_planning else items.applied(seen, rollout, item)

    fields = _guarded(item.checkout, folders, work)
    if isinstance(fields, str):
        fields = {"state": ItemState.OUT_OF_REACH if is_planning else ItemState.FAILED, "problem": fields}
    RolloutItem.objects.filter(pk=item.pk).update(**{"is_due": False, **fields})


def _check(standard: Standard, checkout: Checkout, folders: Registered) -> None:
    checked = _guarded(checkout, folders, lambda seen: coverage.Checker(seen).check(standard, is_meant=True))
    coverage.store_if_first(
        coverage.out_of_reach(standard, checkout, checked) if isinstance(checked, str) else checked
    )


def _guarded(checkout: Checkout, folders: Registered, work: Callable[[Look], Result]) -> Result | str:
    """The result, or why there is none. One project must not stop the rest."""
    try:
        return work(look(checkout, folders))
    except (HubError, OSError) as error:
        return printable(Masker.of(checkout)(str(error)))
    except Error:
        raise  # With the database away, the task is tried again.
    except Exception as error:
        logger.exception("A standard failed in %s", checkout.key)
        return f"MemoryHub failed on this project ({type(error).__name__}). See its log."


def _under_way(standard_id: int) -> Rollout | None:
    busy = Rollout.objects.filter(standard=standard_id, state__in=(State.PLANNING, State.APPLYING))
    return busy.select_related("actor").first()


def _queued(*statuses: str) -> set[int]:
    """A query cannot look inside a task's arguments."""
    tasks = queue.unfinished().filter(task_path=work_on.module_path, status__in=statuses).order_by()
    return {given["args"][0] for given in tasks.values_list("args_kwargs", flat=True)}
