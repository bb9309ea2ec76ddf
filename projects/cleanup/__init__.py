"""Keeping the clean-up queue in step with the index, and with what people have dismissed."""

from collections.abc import Iterable, Mapping, Sequence

from django.contrib.auth.models import User
from django.utils import timezone

from projects.cleanup.reading import Found
from projects.models import Chore, Finding
from projects.models.cleanup import rank_in_queue

State = Chore.State
_READ_FIELDS = ("state", "rank", "position", "finding_id", "excerpts", "is_same", "obstacle")


def store(found: Mapping[int, Sequence[Found]]) -> None:
    """Replace the rows of these checkouts, once their findings are stored. Unchanged rows keep their ids."""
    known = {(old.checkout_id, old.key): old for old in Chore.objects.filter(checkout__in=list(found))}
    findings = _findings_of([pk for pk, rows in found.items() if any(row.fingerprint for row in rows)])
    new = []
    for checkout, rows in found.items():
        for chore, fingerprint in rows:
            if fingerprint:
                finding = findings[checkout, fingerprint]
                chore.finding_id, chore.rank = finding.pk, rank_in_queue(finding)
            if (old := known.pop((checkout, chore.key), None)) is None:
                new.append(chore)
                continue
            chore.pk, chore.state = old.pk, State.OPEN if old.state == State.OPEN else State.DISMISSED
            if any(getattr(old, field) != getattr(chore, field) for field in _READ_FIELDS):
                chore.save(update_fields=_READ_FIELDS)
    Chore.objects.bulk_create(new)
    if gone := [old.pk for old in known.values() if old.state != State.ABSENT]:
        Chore.objects.filter(pk__in=gone, state=State.OPEN).delete()
        Chore.objects.filter(pk__in=gone).update(state=State.ABSENT, excerpts=[], obstacle="")


def dismiss(chore: Chore, user: User) -> bool:
    """False if it was dismissed already, or is gone."""
    rows = Chore.objects.filter(pk=chore.pk, state=State.OPEN)
    return bool(
        rows.update(state=State.DISMISSED, dismissed_by=user.get_username(), dismissed_at=timezone.now())
    )


def restore(chore: Chore) -> bool:
    rows = Chore.objects.filter(pk=chore.pk, state=State.DISMISSED)
    return bool(rows.update(state=State.OPEN, dismissed_by="", dismissed_at=None))


def _findings_of(checkouts: Iterable[int]) -> dict[tuple[int, str], Finding]:
    """By checkout and fingerprint."""
    rows = Finding.objects.filter(checkout__in=checkouts, rule__in=Chore.Kind.values, closed_at=None)
    needed = rows.order_by().only("checkout", "fingerprint", "state", "rank")
    return {(finding.checkout_id, finding.fingerprint): finding for finding in needed}
