"""A standard's plan for the fleet: asking for one, answering its questions, and starting its batch."""

from collections import Counter
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, QuerySet

from memoryhub.files.errors import HubError
from projects import standards
from projects.models import Checkout, Rollout, RolloutItem, Standard
from projects.operations.rollouts import batch
from projects.people import activity

State = Rollout.State
ItemState = RolloutItem.State


@transaction.atomic
def plan(standard: Standard, *, is_withdrawal: bool = False, only: Collection[Checkout] = ()) -> Rollout:
    """It takes the place of the standard's last plan, whose batch then stops. Nothing is written yet."""
    standard.refresh_from_db()
    if standard.withdrawn_at and not is_withdrawal:
        raise HubError(f"{standard} is withdrawn. Save it again to bring it back.")
    Rollout.objects.filter(standard=standard).delete()
    rollout = Rollout.objects.create(standard=standard, is_withdrawal=is_withdrawal)
    holding = standard.held.values_list("checkout", flat=True)
    meant = standards.checkouts_of(standard).values_list("pk", flat=True)
    ids = {checkout.pk for checkout in only} or {*meant, *holding}
    # In the order of keys, so that pages can sort by id, and a repository is near its clones.
    ordered = (pk for pk in Checkout.objects.order_by("key", "pk").values_list("pk", flat=True) if pk in ids)
    RolloutItem.objects.bulk_create(RolloutItem(rollout=rollout, checkout_id=pk) for pk in ordered)
    batch.enqueue(standard.pk)
    return rollout


def allow(items: QuerySet[RolloutItem], is_allowed: bool) -> int:
    """Let the batch push the lines that these items name past their cuts."""
    return items.filter(state=ItemState.ASKS, rollout__state=State.PLANNED).update(is_allowed=is_allowed)


@transaction.atomic
def begin(rollout: Rollout, actor: User) -> None:
    if not Rollout.objects.filter(pk=rollout.pk, state=State.PLANNED).update(
        state=State.APPLYING, actor=actor
    ):
        raise HubError("This plan has been applied or replaced, so nothing was done.")
    rollout.refresh_from_db()
    standard = rollout.standard
    if rollout.is_withdrawal:
        standards.mark_withdrawn(standard)
    rollout.items.filter(is_allowed=True).update(is_due=True)
    action = "withdrew" if rollout.is_withdrawal else "rolled out"
    activity.log(actor, action, f"the standard {standard}", url=standard.get_absolute_url())
    batch.enqueue(standard.pk)


@transaction.atomic
def stop(rollout: Rollout) -> None:
    """What is written stays."""
    if Rollout.objects.filter(pk=rollout.pk, state=State.APPLYING).update(state=State.ENDED):
        rollout.items.filter(is_due=True).update(is_due=False)
    else:
        Rollout.objects.filter(pk=rollout.pk).exclude(state=State.ENDED).delete()


class Tally:
    """A plan's checkouts in numbers."""

    def __init__(self, rollout: Rollout) -> None:
        counted = (
            rollout.items.values_list("state", "is_due", "is_allowed").annotate(Count("pk")).order_by("state")
        )
        self.by_state = Counter[ItemState]()
        self.allowed = self.changing = due = 0
        for state, is_due, is_allowed, count in counted:
            self.by_state[ItemState(state)] += count
            self.allowed += count * is_allowed
            self.changing += count * (is_due or is_allowed)
            due += count * is_due
        self.total = self.by_state.total()
        self.done = self.total - (
            self.by_state[ItemState.UNPLANNED] if rollout.state == State.PLANNING else due
        )
        self.failed, self.asking = self.by_state[ItemState.FAILED], self.by_state[ItemState.ASKS]
        self.states = list(self.by_state.items())
