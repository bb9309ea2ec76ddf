"""The audit's findings, from the index. They are stored masked."""

from datetime import date, datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema
from ninja.errors import HttpError
from ninja.pagination import paginate

from memoryhub.audit.catalog import RULES
from memoryhub.audit.finding import Severity
from memoryhub.runtimes.survey import Reach
from projects import findings, models
from projects.api.paging import Pages
from projects.api.projects import listed
from projects.findings import groups

router = Router(tags=["findings"])


class Finding(Schema):
    id: int
    rule: str
    severity: Severity = Field(description="After policy.")
    state: Literal["open", "waived", "off", "closed"]
    project: str
    path: str
    name: str = Field(description="The file's name within its project.")
    line: int | None
    reach: Reach | None = Field(description="Null for a finding about a setting.")
    message: str
    fix: str
    fingerprint: str
    first_seen: datetime
    closed_at: datetime | None
    url: str
    group: str = Field("", description="The same for findings of one cause.")
    assignee: str | None = Field(None, description="A username.")
    decision: Literal["waiver", "false-positive"] | None = Field(None, description="Why it is waived.")
    decided_by: str | None = None
    last_day: date | None = Field(None, description="That of its waiver. A false positive has none.")

    @staticmethod
    def resolve_project(finding: models.Finding) -> str:
        return finding.checkout.ref

    @staticmethod
    def resolve_reach(finding: models.Finding) -> str | None:
        return finding.reach or None

    @staticmethod
    def resolve_url(finding: models.Finding) -> str:
        return finding.get_absolute_url()

    @staticmethod
    def resolve_group(finding: models.Finding) -> str:
        return finding.cause

    @staticmethod
    def resolve_assignee(finding: models.Finding) -> str | None:
        return finding.assignee.get_username() if finding.assignee else None

    @staticmethod
    def resolve_decided_by(finding: models.Finding) -> str | None:
        return finding.waiver.author_name if finding.waiver and finding.decision else None

    @staticmethod
    def resolve_last_day(finding: models.Finding) -> date | None:
        is_waived = finding.decision == models.Waiver.Kind.WAIVER
        return finding.waiver.last_day if finding.waiver and is_waived else None


@router.get("/findings", response=list[Finding], url_name="findings")
@paginate(Pages)
def list_findings(
    request: HttpRequest,
    project: str = "",
    rule: str = "",
    severity: Severity | None = None,
    reach: Reach | None = None,
    state: Literal["open", "waived", "off", "closed", "any", "waiver", "false-positive"] = "open",
    group: str = "",
    assignee: str = "",
    assigned: bool | None = None,
) -> QuerySet[models.Finding]:
    """Worst first. The states `waiver` and `false-positive` are the two parts of `waived`."""
    checkouts = listed(request, project)
    if rule and rule not in RULES:  # A typo must not pass for a clean result.
        raise HttpError(422, f"There is no such rule. The rules are {', '.join(sorted(RULES))}.")
    findings.expire_waivers()
    wanted = {
        "rule": rule,
        "severity": severity,
        "reach": reach,
        "cause": group,
        "assignee__username": assignee,
    }
    rows = models.Finding.objects.filter(
        groups.in_state(state),
        checkout__in=checkouts,
        **{name: value for name, value in wanted.items() if value},
    )
    if assigned is not None:
        rows = rows.filter(assignee__isnull=not assigned)
    return rows.select_related("checkout", "waiver", "assignee").defer(
        "checkout__stamps", "checkout__found_files"
    )
