"""The audit's findings, from the index. They are stored masked."""

from datetime import datetime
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

    @staticmethod
    def resolve_project(finding: models.Finding) -> str:
        return finding.checkout.ref

    @staticmethod
    def resolve_reach(finding: models.Finding) -> str | None:
        return finding.reach or None

    @staticmethod
    def resolve_url(finding: models.Finding) -> str:
        return finding.get_absolute_url()


@router.get("/findings", response=list[Finding], url_name="findings")
@paginate(Pages)
def list_findings(
    request: HttpRequest,
    project: str = "",
    rule: str = "",
    severity: Severity | None = None,
    reach: Reach | None = None,
    state: Literal["open", "waived", "off", "closed", "any"] = "open",
) -> QuerySet[models.Finding]:
    """Worst first."""
    checkouts = listed(request, project)
    if rule and rule not in RULES:  # A typo must not pass for a clean result.
        raise HttpError(422, f"There is no such rule. The rules are {', '.join(sorted(RULES))}.")
    findings.expire_waivers()
    wanted = {"rule": rule, "severity": severity, "reach": reach, "state": "" if state == "any" else state}
    rows = models.Finding.objects.filter(
        checkout__in=checkouts, **{name: value for name, value in wanted.items() if value}
    )
    return rows.select_related("checkout").defer("checkout__stamps", "checkout__found_files")
