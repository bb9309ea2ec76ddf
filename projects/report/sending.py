"""Sending the report to the webhook, now or each week. Like every message there, it covers all projects."""

from datetime import date, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.dates import WEEKDAYS

from projects import webhooks
from projects.models import Review, Standard, Webhook
from projects.people import access, activity
from projects.report import WEEK, Report, report_of
from projects.report.message import details_of, text_of

EVENT = "report"
HOUR = 8  # In the hub's time zone.


def send(days: int, actor: User) -> None:
    report = _of_all(days)
    with transaction.atomic():
        _announce(report, days)
        activity.log(actor, "sent", "the report to the webhook")


@transaction.atomic
def schedule(weekday: int | None, actor: User) -> None:
    Webhook.objects.update(report_weekday=weekday, report_due=None if weekday is None else _next(weekday))
    detail = "never" if weekday is None else f"each {WEEKDAYS[weekday]}"
    activity.log(actor, "set", f"the weekly report to {detail}")


def send_if_due() -> None:
    """A hub that was down on the day sends one when it is back, which covers the days since too."""
    due = Webhook.objects.filter(report_due__lte=_last_begun_day())
    row = due.values_list("report_weekday", "report_due").first()
    if row is None or row[0] is None or row[1] is None:
        return
    days = WEEK + (timezone.localdate() - row[1]).days
    report = _of_all(days)
    with transaction.atomic():
        if due.update(report_due=_next(row[0])):  # Only one process finds it still due.
            _announce(report, days)


def _last_begun_day() -> date:
    """The latest whose hour for the report has come."""
    return (timezone.localtime() - timedelta(hours=HOUR)).date()


def _next(weekday: int) -> date:
    first = _last_begun_day() + timedelta(days=1)
    return first + timedelta(days=(weekday - first.weekday()) % WEEK)


def _of_all(days: int) -> Report:
    return report_of(access.all_current(), Review.objects.all(), Standard.objects.all(), days)


def _announce(report: Report, days: int) -> None:
    path = reverse("report", query={} if days == WEEK else {"days": days})
    webhooks.announce(EVENT, text_of(report), path=path, details=details_of(report))
