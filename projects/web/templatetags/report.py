"""The report's charts. Each has its figures beside it as text, for a screen reader and a grey printer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from math import ceil
from typing import Any, NamedTuple

from django import template

from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import counted
from projects.models import AppSummary, Coverage
from projects.report import Report
from projects.report.ages import BANDS
from projects.report.gaps import Checked

register = template.Library()
Status = AppSummary.ReviewStatus
Reached = Coverage.State
_MOST_COLUMNS = 31
_APP_TONES = {
    Status.APPROVED: "good",
    Status.WAITING: "accent",
    Status.NEVER: "note",
    Status.DRIFTED: "error",
    Status.REVOKED: "error",
}
_COVERAGE_TONES = {Reached.LOADED: "good", Reached.PROPOSED: "accent", Reached.UNREACHABLE: "note"}


class Share(NamedTuple):
    label: str
    size: int
    tone: str


def _laid_out(shares: Iterable[Share], whole: int) -> Iterator[tuple[Share, str, str]]:
    """Each with where it starts and how wide it is, in per cent."""
    before = 0
    for share in shares:
        if share.size:
            yield share, f"{100 * before / whole:.2f}", f"{100 * share.size / whole:.2f}"
            before += share.size


def _stack(shares: list[Share]) -> dict[str, Any]:
    return {"parts": list(_laid_out(shares, sum(share.size for share in shares)))}


@register.inclusion_tag("report/_stack.html")
def checked_chart(checked: Checked) -> dict[str, Any]:
    rest = Share("not fully checked", checked.total - checked.whole, "warning")
    return _stack([Share("fully checked", checked.whole, "good"), rest])


@register.inclusion_tag("report/_stack.html")
def apps_chart(apps: Mapping[Status, int]) -> dict[str, Any]:
    ordered = sorted(apps, key=lambda status: status != Status.APPROVED)
    return _stack(
        [Share(each.label.lower(), apps[each], _APP_TONES.get(each, "warning")) for each in ordered]
    )


@register.inclusion_tag("report/_stack.html")
def standard_chart(states: Mapping[Reached, int]) -> dict[str, Any]:
    best_first = sorted(states.items(), reverse=True)
    return _stack([Share(s.label.lower(), n, _COVERAGE_TONES.get(s, "warning")) for s, n in best_first])


def _by_age(bands: Mapping[int, list[Share]]) -> dict[str, Any]:
    widest = max((sum(share.size for share in shares) for shares in bands.values()), default=0)
    return {"rows": [(name, list(_laid_out(bands.get(n, ()), widest))) for n, name in enumerate(BANDS)]}


@register.inclusion_tag("report/_ages.html")
def finding_ages(bands: Mapping[int, Counter[str]]) -> dict[str, Any]:
    return _by_age(
        {
            band: [Share(counted(counts[level], level), counts[level], level) for level in Severity]
            for band, counts in bands.items()
        }
    )


@register.inclusion_tag("report/_ages.html")
def change_ages(bands: Mapping[int, int]) -> dict[str, Any]:
    return _by_age({band: [Share(counted(size, "file"), size, "accent")] for band, size in bands.items()})


@register.inclusion_tag("report/_flow.html")
def flow_chart(report: Report) -> dict[str, Any]:
    """Findings opened and fixed, side by side. In a long period, a column stands for several days."""
    days = [report.first_day + timedelta(n) for n in range((report.last_day - report.first_day).days + 1)]
    step = ceil(len(days) / _MOST_COLUMNS)
    spans = [days[start : start + step] for start in range(0, len(days), step)]
    series = {"opened": report.ledger.opened_on, "fixed": report.ledger.fixed_on}
    sums = [{name: sum(counts[day] for day in span) for name, counts in series.items()} for span in spans]
    most, width = max(max(each.values()) for each in sums), 100 / len(spans)
    bars = [
        {
            "name": name,
            "day": span[0],
            "count": count,
            "x": f"{width * (column + 0.15 + 0.35 * place):.2f}",
            "y": f"{100 - 100 * count / most:.2f}",
        }
        for column, (span, counts) in enumerate(zip(spans, sums, strict=True))
        for place, (name, count) in enumerate(counts.items())
        if count
    ]
    return {"report": report, "bars": bars, "width": f"{0.35 * width:.2f}", "most": most, "step": step}


@register.filter
def total(counts: Counter[str]) -> int:
    """A template would take `counts.total` for the count of "total", which is 0."""
    return counts.total()


@register.filter
def duration(time: timedelta) -> str:
    hours = time.total_seconds() / 3600
    return (
        "under an hour"
        if hours < 1
        else counted(round(hours), "hour")
        if hours < 48
        else counted(time.days, "day")
    )
