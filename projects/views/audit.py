"""The fleet-wide audit: findings, the auto-load matrix and exports. These pages read the index alone."""

import os
from itertools import groupby

from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe

from memoryhub.audit.catalog import RULES, explanation
from memoryhub.audit.finding import Finding as Reported
from memoryhub.audit.finding import Severity
from memoryhub.audit.reporters import as_csv, as_json, as_sarif
from memoryhub.files.paths import is_within
from memoryhub.runtimes.survey import Reach
from projects import findings, rendering
from projects.findings import trend
from projects.models import AppSummary, Checkout, Finding, Folder, ScanStatus
from projects.models.findings import RANKS
from projects.models.projects import UNCHECKED
from projects.people import access
from projects.web.common import download, page_by_ids, query, wants_fragment

_GROUPINGS = {
    "severity": (("-rank", "rule", "id"), lambda finding: finding.severity.capitalize() + "s"),
    "rule": (("rule", "-rank", "id"), lambda finding: finding.rule),
    "project": (("checkout__key", "-rank", "id"), lambda finding: finding.checkout.key),
    "reach": (("reach", "-rank", "id"), lambda finding: finding.reach.capitalize() or "Settings"),
    "state": (("state", "-rank", "id"), lambda finding: finding.get_state_display()),
}
_UNSHOWN = ("checkout__stamps", "checkout__found_files")
_LISTED = (
    *("rule", "severity", "state", "name", "in_document", "line", "reach", "message", "context", "decoded"),
    *("manifests", "secret_hash", "closed_at", "checkout__key", "checkout__shares_key", "checkout__machine"),
)
_PER_PAGE = 25  # A finding is tall, with its excerpt.
_SETTING = "setting"  # In a URL, the reach of a finding that has none.


def _chosen(request: HttpRequest, checkouts: QuerySet[Checkout]) -> QuerySet[Checkout]:
    """A project asked for by its key shows even when it is archived."""
    if not (project := query(request, "project")):
        return checkouts
    named = access.named(access.visible_checkouts(request), project)
    return named if named.exists() else checkouts.filter(key__icontains=project)


def _kinds(request: HttpRequest) -> dict[str, str]:
    """The filters on what a finding is, which hold for its past too."""
    wanted = {name: value for name in ("rule", "reach") if (value := query(request, name))}
    return wanted | {"reach": ""} if wanted.get("reach") == _SETTING else wanted


def _filtered(request: HttpRequest, chosen: QuerySet[Checkout]) -> QuerySet[Finding]:
    rows = Finding.objects.filter(access.within(chosen), **_kinds(request))
    state, severity = query(request, "state"), query(request, "severity")
    if state != "any":
        rows = rows.filter(state=state if state in Finding.State.values else Finding.State.OPEN)
    return rows.filter(severity=severity) if severity else rows


def _summary(request: HttpRequest, chosen: QuerySet[Checkout]) -> dict[str, object]:
    """The counters and the trend, under the same filters as the list."""
    counts = _filtered(request, chosen).order_by().values_list("rank").annotate(Count("pk"))
    by_rank, severity = dict(counts), query(request, "severity")
    kinds = {f"finding__{name}": value for name, value in _kinds(request).items()}
    return chosen.aggregate(project_count=Count("pk"), unchecked=Count("pk", filter=UNCHECKED)) | {
        "counts": {name: by_rank.get(rank, 0) for name, rank in RANKS.items()},
        "trend": trend.open_findings(chosen, kinds | ({"severity": severity} if severity else {})),
    }


def finding_list(request: HttpRequest) -> HttpResponse:
    findings.expire_waivers()
    group = query(request, "group") if query(request, "group") in _GROUPINGS else "severity"
    order, heading = _GROUPINGS[group]
    checkouts = _chosen(request, access.current_checkouts(request))
    ids = _filtered(request, checkouts).order_by(*order).values_list("pk", flat=True)
    page = page_by_ids(request, ids, Finding.objects.select_related("checkout").only(*_LISTED), _PER_PAGE)
    hashes = {finding.secret_hash for finding in page if finding.secret_hash}
    copies = Finding.objects.filter(
        access.within(access.visible_checkouts(request)), secret_hash__in=hashes, closed_at=None
    )
    spread = dict(copies.order_by().values_list("secret_hash").annotate(Count("checkout", distinct=True)))
    for finding in page:
        finding.other_projects = spread.get(finding.secret_hash, 0) - (finding.closed_at is None)
    context = {
        "page": page,
        "groups": [(name, list(members)) for name, members in groupby(page, heading)],
        "is_filtered": any(
            query(request, name) for name in ("project", "state", "reach", "rule", "severity")
        ),
    } | _summary(request, checkouts)
    if wants_fragment(request):
        return render(request, "audit/_findings.html", context | {"is_fragment": True})
    context |= {
        "tab": "findings",
        "scan": ScanStatus.current(),
        "rules": sorted(RULES),
        "severities": list(Severity),
        "reaches": [*Reach, _SETTING],
        "states": Finding.State.choices,
        "groupings": list(_GROUPINGS),
    }
    return render(request, "audit/findings.html", context)


def matrix(request: HttpRequest) -> HttpResponse:
    words = query(request, "q").split()[:10]
    matches = (Q(app_summaries__name__icontains=word) | Q(key__icontains=word) for word in words)
    # A join, which costs half as much as asking for the apps of a list of checkouts.
    apps = access.current_checkouts(request).filter(*matches, app_summaries__isnull=False)
    # A checkout's apps are stored in the order of their manifests.
    ids = apps.order_by("-app_summaries__worst_rank", "key", "app_summaries__pk")
    rows = AppSummary.objects.select_related("checkout", "worst").defer(*_UNSHOWN)
    page = page_by_ids(request, ids.values_list("app_summaries__pk", flat=True), rows)
    return render(request, "audit/matrix.html", {"tab": "matrix", "page": page, "scan": ScanStatus.current()})


def export(request: HttpRequest, form: str) -> HttpResponse:
    if form not in ("csv", "json", "sarif"):
        raise Http404("Findings are exported as csv, json or sarif.")
    findings.expire_waivers()
    chosen = _chosen(request, access.current_checkouts(request))
    rows = list(_filtered(request, chosen).select_related("checkout"))
    reported = [
        Reported(
            rule=row.rule,
            severity=Severity(row.severity),
            project=row.checkout.key,
            path=row.path,
            line=row.line,
            reach=Reach(row.reach) if row.reach else None,
            message=row.message,
            fix=row.fix,
            fingerprint=row.fingerprint,
            manifests=tuple(os.path.join(row.checkout.path, manifest) for manifest in row.manifests),
            decoded=row.decoded,
        )
        for row in rows
    ]
    more: dict[str, list[str | None]] = {"state": [row.state for row in rows]}
    for name in ("first_seen", "reopened_at", "closed_at"):
        more[name] = [(moment := getattr(row, name)) and moment.isoformat() for row in rows]
    if form == "csv":
        return download(as_csv(reported, more).encode(), "findings.csv", "text/csv; charset=utf-8")
    folders = Folder.objects.filter(kind=Folder.Kind.WORKSPACES).values_list("path", flat=True)
    roots = [folder for folder in folders if any(is_within(row.path, folder) for row in rows)]
    text = as_json(reported, more=more) if form == "json" else as_sarif(reported, roots, more=more)
    return download(text.encode(), f"findings.{form}", "application/json")


def explained(rule_id: str) -> str:
    return mark_safe(rendering.render(explanation(rule_id)).html) if rule_id in RULES else ""


def rule(request: HttpRequest, rule_id: str) -> HttpResponse:
    if rule_id not in RULES:
        raise Http404("There is no such rule.")
    return render(request, "audit/rule.html", {"rule": RULES[rule_id], "explanation": explained(rule_id)})
