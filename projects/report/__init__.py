"""The report for a lead: what is covered, how findings went, and what waits. It reads stored rows only."""

from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from projects import findings
from projects.models import Checkout, Review, ScanStatus, Standard
from projects.report.backlog import Backlog, backlog_of
from projects.report.gaps import Checked, checked_in
from projects.report.ledger import Ledger, ledger_of
from projects.standards.table import CoverageTable

WEEK = 7


class Report(NamedTuple):
    first_day: date
    last_day: date
    scan: ScanStatus
    checked: Checked
    ledger: Ledger
    backlog: Backlog
    standards: list[tuple[Standard, CoverageTable]]


def report_of(
    checkouts: QuerySet[Checkout], reviews: QuerySet[Review], standards: QuerySet[Standard], days: int = WEEK
) -> Report:
    """For today and the `days` whole days before it, so that weekly reports miss no hour."""
    findings.expire_waivers()
    today = timezone.localdate()
    first_day = today - timedelta(days=days)
    return Report(
        first_day,
        today,
        ScanStatus.current(),
        checked_in(checkouts),
        ledger_of(checkouts, first_day),
        backlog_of(checkouts, reviews),
        [(each, CoverageTable(each, checkouts)) for each in standards.filter(withdrawn_at=None)],
    )
