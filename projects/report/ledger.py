"""How findings went in a period. Those open at its start, plus the opened, less the ended, are open now."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from enum import StrEnum
from statistics import median
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from projects.findings import sight
from projects.models import Checkout, Episode, Finding, Waiver
from projects.people import access
from projects.report.ages import band_of

State = Finding.State
_WORST_LISTED = 5
_READ = (
    *("severity", "state", "name", "manifests", "secret_hash", "first_seen", "reopened_at", "closed_at"),
    *("waiver__kind", "checkout__state"),
)


class Ending(StrEnum):
    """Why a finding is no longer open."""

    FIXED = "Fixed"
    FALSE_POSITIVE = "Marked as false positives"
    WAIVED = "Waived"
    OFF = "Turned off by policy"
    UNSEEN = "No longer checked"  # Its file cannot be read now, so it may still be there.
    MOVED = "Secret is still elsewhere in the checkout"


class Ledger(NamedTuple):
    """Each `Counter[str]` counts findings by the severity that they have now."""

    at_start: Counter[str]
    opened: Counter[str]
    ended: dict[Ending, Counter[str]]
    open_by_age: dict[int, Counter[str]]  # By band.
    opened_on: Counter[date]
    fixed_on: Counter[date]
    time_to_fix: timedelta | None  # The median.
    rules: list[tuple[str, int]]  # Those with the most open errors and warnings.
    checkouts: list[Checkout]  # Likewise.

    @property
    def open_now(self) -> Counter[str]:
        return sum(self.open_by_age.values(), Counter())

    @property
    def fixed(self) -> Counter[str]:
        return self.ended[Ending.FIXED]


def ledger_of(checkouts: QuerySet[Checkout], first_day: date) -> Ledger:
    """A finding counts once, however often it came and went."""
    in_period = Episode.objects.filter(Q(ended=None) | Q(ended__gte=first_day))
    episodes = in_period.filter(access.within(checkouts, "finding__checkout")).order_by()
    same = in_period.filter(finding=OuterRef("finding"))
    firsts = episodes.exclude(Exists(same.filter(pk__lt=OuterRef("pk"))))
    lasts = episodes.exclude(ended=None).exclude(Exists(same.filter(pk__gt=OuterRef("pk"))))

    at_start, opened, opened_on = Counter[str](), Counter[str](), Counter[date]()
    for severity, began, count in firsts.values_list("finding__severity", "began").annotate(Count("pk")):
        (at_start if began < first_day else opened)[severity] += count
        if began >= first_day:
            opened_on[began] += count

    ended = {ending: Counter[str]() for ending in Ending}
    fixed_on, times = Counter[date](), []
    for finding, ending in _endings(lasts, checkouts):
        ended[ending][finding.severity] += 1
        if ending is Ending.FIXED and finding.closed_at:
            fixed_on[timezone.localdate(finding.closed_at)] += 1
            times.append((finding.closed_at - (finding.reopened_at or finding.first_seen)).total_seconds())

    still_open = Finding.objects.filter(access.within(checkouts), state=State.OPEN).order_by()
    aged = still_open.alias(since=Coalesce("reopened_at", "first_seen")).annotate(band=band_of("since"))
    by_age: dict[int, Counter[str]] = defaultdict(Counter)
    by_rule = Counter[str]()
    for band, severity, rule, count in aged.values_list("band", "severity", "rule").annotate(Count("pk")):
        by_age[band][severity] += count
        by_rule[rule] += count if severity != "note" else 0

    worst = checkouts.exclude(errors=0, warnings=0).order_by("-errors", "-warnings", "key")
    return Ledger(
        at_start,
        opened,
        ended,
        dict(by_age),
        opened_on,
        fixed_on,
        timedelta(seconds=median(times)) if times else None,
        (+by_rule).most_common(_WORST_LISTED),
        list(worst[:_WORST_LISTED]),
    )


def _endings(lasts: QuerySet[Episode], checkouts: QuerySet[Checkout]) -> Iterator[tuple[Finding, Ending]]:
    """The finding of each of these episodes, and why it is not open."""
    live = Finding.objects.filter(access.within(checkouts), closed_at=None).order_by()
    secrets = set(live.exclude(secret_hash="").values_list("checkout", "secret_hash"))
    blinding = defaultdict(list)
    for each in live.filter(rule__in=sight.BLINDING_RULES):
        blinding[each.checkout_id].append(each)
    marks_at_closing = Waiver.objects.filter(
        Q(ended_at=None) | Q(ended_at__gte=OuterRef("closed_at")),
        project=OuterRef("checkout__project"),
        fingerprint=OuterRef("fingerprint"),
        kind=Waiver.Kind.FALSE_POSITIVE,
        created_at__lte=OuterRef("closed_at"),
    )
    ended = Finding.objects.filter(pk__in=lasts.values("finding")).order_by()
    rows = ended.select_related("checkout", "waiver").only(*_READ)
    for finding in rows.annotate(was_false=Exists(marks_at_closing)):
        if finding.state == State.OFF:
            yield finding, Ending.OFF
        elif finding.was_false or finding.decision == Waiver.Kind.FALSE_POSITIVE:
            yield finding, Ending.FALSE_POSITIVE  # Deleting its line afterwards fixes nothing.
        elif finding.state == State.WAIVED:
            yield finding, Ending.WAIVED
        elif sight.is_out_of_sight(finding, finding.checkout, blinding[finding.checkout_id]):
            yield finding, Ending.UNSEEN
        elif (finding.checkout_id, finding.secret_hash) in secrets:
            yield finding, Ending.MOVED
        else:
            yield finding, Ending.FIXED
