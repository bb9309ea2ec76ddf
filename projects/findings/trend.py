"""Open findings over time, laid out as a small stacked chart."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from projects.models import Checkout, Episode
from projects.people import access

DAYS = 30
HEIGHT = 48
_STEP = 10
_SEVERITIES = ("error", "warning", "note")


class Bar(NamedTuple):
    severity: str
    y: str
    height: str


class Day(NamedTuple):
    date: date
    x: int
    counts: Counter[str]
    bars: list[Bar]


def open_findings(checkouts: QuerySet[Checkout], only: Mapping[str, str] | None = None) -> list[Day]:
    """How many were open at the end of each recent day, oldest first. `only` filters the episodes."""
    today = timezone.localdate()
    dates = [today - timedelta(days=back) for back in reversed(range(DAYS))]
    episodes = Episode.objects.filter(
        Q(ended=None) | Q(ended__gt=dates[0]), access.within(checkouts, "finding__checkout"), **(only or {})
    )
    counts: dict[date, Counter[str]] = {day: Counter() for day in dates}
    for severity, began, ended, count in episodes.values_list("severity", "began", "ended").annotate(
        Count("id")
    ):
        for day in dates:
            if began <= day and (ended is None or day < ended):
                counts[day][severity] += count
    scale = HEIGHT / max(1, *(counter.total() for counter in counts.values()))
    days = []
    for index, (day, counter) in enumerate(counts.items()):
        top, bars = float(HEIGHT), []
        for severity in filter(counter.__getitem__, _SEVERITIES):
            top -= counter[severity] * scale
            bars.append(Bar(severity, f"{top:.1f}", f"{counter[severity] * scale:.1f}"))
        days.append(Day(day, index * _STEP, counter, bars))
    return days
