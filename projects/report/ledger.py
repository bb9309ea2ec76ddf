"""How findings went in a period. Those open at its start, plus the opened, less the ended, are open now."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from enum import StrEnum
from statistics import median
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from memoryhub.runtimes.registry import STORE_KINDS
from projects.findings.waivers import _BLINDING_RULES
from projects.models import Checkout, Episode, Finding, Waiver
from projects.people import access
from projects.report.ages import band_of

State = Finding.State
_WORST_LISTED = 5


class Ending(StrEnum):
    """Why a finding is no longer open."""

    FIXED = "Fixed"
    FALSE_POSITIVE = "Marked as false positives"
    WAIVED = "Waived"
    OFF = "Turned off by policy"
    UNSEEN = "No longer checked"  # Its file cannot be read now, so it may still be there.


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
    for row in _with_endings(lasts):
        ended[ending := _ending_of(row)][row.finding__severity] += 1
        if ending is Ending.FIXED:
            fixed_on[row.ended] += 1
            times.append((row.finding__closed_at - row.since).total_seconds())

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


def _with_endings(episodes: QuerySet[Episode]) -> QuerySet[Episode, Any]:
    blinding = Finding.objects.filter(
        checkout=OuterRef("finding__checkout"),
        name=OuterRef("finding__name"),
        rule__in=_BLINDING_RULES,
        closed_at=None,
    )
    since = Coalesce("finding__reopened_at", "finding__first_seen")
    return episodes.annotate(is_unread=Exists(blinding), since=since).values_list(
        *("ended", "is_unread", "since", "finding__severity", "finding__state", "finding__closed_at"),
        *("finding__name", "finding__waiver__kind", "finding__checkout__state"),
        named=True,
    )


def _ending_of(row: Any) -> Ending:
    if row.finding__state == State.OFF:
        return Ending.OFF
    if row.finding__state == State.WAIVED:
        is_false = row.finding__waiver__kind == Waiver.Kind.FALSE_POSITIVE
        return Ending.FALSE_POSITIVE if is_false else Ending.WAIVED
    is_in_store = row.finding__name.partition("/")[0] in STORE_KINDS
    is_away = row.finding__checkout__state != Checkout.State.ACTIVE and not is_in_store
    return Ending.UNSEEN if is_away or row.is_unread else Ending.FIXED
