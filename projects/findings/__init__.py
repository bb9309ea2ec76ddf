"""Keeping stored findings in step with the audit, the policy and the waivers."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date
from functools import cache

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memoryhub.audit.finding import Finding as Reported
from memoryhub.audit.rules import DECLARED
from memoryhub.audit.secrets import mask
from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import MAX_MANIFEST_BYTES
from memoryhub.files.text import as_written
from memoryhub.runtimes.survey import Survey
from memoryhub.runtimes.workspace import Workspace
from projects.checkouts.looking import Look
from projects.models import Checkout, Episode, Finding, Project, RulePolicy, Waiver
from projects.models.findings import OFF, RANKS

State = Finding.State
FLEET_RULES = tuple(DECLARED.fleet_checks)  # Judged across workspaces, once per scan.
_REPORTED_FIELDS = (
    *("rule", "rule_severity", "path", "name", "in_document", "line", "reach", "message", "fix"),
    *("context", "decoded", "repair", "manifests", "secret_hash"),
)
_CONTEXT_WIDTH = 240


def secret_hash(secret: str) -> str:
    """Links one secret across projects. It is keyed, so the database alone cannot confirm a guess."""
    return salted_hmac("memoryhub.secret", secret.encode("utf-8", "replace"), algorithm="sha256").hexdigest()


def as_row(reported: Reported, workspace: Workspace) -> Finding:
    return Finding(
        fingerprint=reported.fingerprint,
        rule=reported.rule,
        rule_severity=str(reported.severity),
        path=printable(mask(reported.path)),
        name=printable(mask(workspace.name_of(reported.path))),
        line=reported.line,
        reach=str(reported.reach or ""),
        message=printable(reported.message),
        fix=printable(reported.fix),
        decoded=printable(reported.decoded),
        repair=reported.repair,
        manifests=[printable(workspace.short(path)) for path in reported.manifests],
        secret_hash=secret_hash(reported.secret) if reported.secret else "",
    )


def as_rows(reported: Iterable[Reported], look: Look) -> list[Finding]:
    survey, excerpt = look.survey, excerpts(look.survey, look.mask)
    rows = []
    for finding in reported:
        row = as_row(finding, survey.workspace)
        row.in_document = survey.document_at(finding.path) is not None and row.path == finding.path
        row.context = excerpt(finding)
        rows.append(row)
    return rows


def excerpts(survey: Survey, hide: Callable[[str], str]) -> Callable[[Reported], list[list[int | str]]]:
    """Gives a finding's line and its neighbours, with their numbers. Each file is masked whole, and once."""

    @cache
    def masked_lines(path: str) -> list[str]:
        with suppress(Unreadable):
            document = survey.document_at(path)
            text = (
                document.written_text
                if document
                else as_written(survey.source.read(path, MAX_MANIFEST_BYTES).data)
            )
            return hide(text).removesuffix("\n").split("\n")
        return []

    def excerpt(finding: Reported) -> list[list[int | str]]:
        if not finding.line:
            return []
        first = max(1, finding.line - 1)
        lines = masked_lines(finding.path)[first - 1 : finding.line + 1]
        return [[number, _shortened(text)] for number, text in enumerate(lines, first)]

    return excerpt


def _shortened(line: str) -> str:
    line = printable(line.removesuffix("\r"))
    return line if len(line) <= _CONTEXT_WIDTH else line[:_CONTEXT_WIDTH] + "…"


@transaction.atomic
def store(checkout: Checkout, rows: Iterable[Finding], *, fleet: bool = False) -> None:
    """Replace a checkout's findings: close those that are gone, and reopen those that are back."""
    in_scope = Q(rule__in=FLEET_RULES) if fleet else ~Q(rule__in=FLEET_RULES)
    known = {finding.fingerprint: finding for finding in checkout.findings.filter(in_scope)}
    now = timezone.now()
    for row in {row.fingerprint: row for row in rows}.values():
        old = known.pop(row.fingerprint, None)
        if old is None:
            row.checkout, row.state = checkout, State.CLOSED  # `restate` opens it.
            row.save()
        elif old.closed_at or any(getattr(old, field) != getattr(row, field) for field in _REPORTED_FIELDS):
            for field in _REPORTED_FIELDS:
                setattr(old, field, getattr(row, field))
            old.closed_at, old.reopened_at = None, now if old.closed_at else old.reopened_at
            old.save()
    for gone in known.values():
        if gone.closed_at is None:
            gone.closed_at = now
            gone.save(update_fields=["closed_at"])
    restate(checkout)


def levels_for(project_id: int | None) -> dict[str, str]:
    """The policy in force: the project's own, over the hub's."""
    policies = RulePolicy.objects.filter(Q(project=None) | Q(project=project_id))
    return {
        policy.rule: policy.level for policy in sorted(policies, key=lambda policy: policy.project_id or 0)
    }


@transaction.atomic
def restate(checkout: Checkout) -> None:
    """Work out each finding's severity and state, and the counts that lists show. It reads no file."""
    today = timezone.localdate()
    live = list(checkout.findings.exclude(state=State.CLOSED, closed_at__isnull=False))
    levels = levels_for(checkout.project_id) if live else {}
    waivers = Waiver.objects.filter(project=checkout.project_id, ended_at=None, last_day__gte=today)
    waived = set(waivers.values_list("fingerprint", flat=True)) if live else set()
    for finding in live:
        level = levels.get(finding.rule, finding.rule_severity)
        severity = finding.rule_severity if level == OFF else level
        state = State.OFF if level == OFF else State.WAIVED if finding.fingerprint in waived else State.OPEN
        state = State.CLOSED if finding.closed_at else state
        if (state, severity) != (finding.state, finding.severity):
            finding.episodes.filter(ended=None).update(ended=today)
            if state == State.OPEN:
                Episode.objects.create(finding=finding, severity=severity)
            finding.state, finding.severity, finding.rank = state, severity, RANKS[severity]
            finding.save(update_fields=["state", "severity", "rank"])
    still_open = sorted((finding for finding in live if finding.state == State.OPEN), key=lambda f: -f.rank)
    counts = Counter(finding.severity for finding in still_open)
    checkout.errors, checkout.warnings, checkout.notes = counts["error"], counts["warning"], counts["note"]
    checkout.save(update_fields=["errors", "warnings", "notes"])
    for app in checkout.app_summaries.all():
        worst = next((f for f in still_open if app.manifest in f.manifests or f.name in app.loads), None)
        if (app.worst_id, app.worst_rank) != ((worst.pk, worst.rank) if worst else (None, 0)):
            app.worst, app.worst_rank = worst, worst.rank if worst else 0
            app.save(update_fields=["worst", "worst_rank"])


def _restate_project(project: Project) -> None:
    for checkout in project.checkouts.all():
        restate(checkout)


@transaction.atomic
def waive(finding: Finding, author: User, reason: str, last_day: date) -> None:
    project = finding.checkout.project
    project.waivers.filter(fingerprint=finding.fingerprint, ended_at=None).update(ended_at=timezone.now())
    project.waivers.create(
        fingerprint=finding.fingerprint,
        author=author,
        author_name=author.get_username(),
        reason=mask(reason),
        last_day=last_day,
    )
    _restate_project(project)


@transaction.atomic
def withdraw_waiver(finding: Finding) -> None:
    project = finding.checkout.project
    project.waivers.filter(fingerprint=finding.fingerprint, ended_at=None).update(ended_at=timezone.now())
    _restate_project(project)


def expire_waivers() -> None:
    for waiver in Waiver.objects.filter(ended_at=None, last_day__lt=timezone.localdate()):
        with transaction.atomic():
            Waiver.objects.filter(pk=waiver.pk).update(ended_at=timezone.now())
            _restate_project(waiver.project)


@transaction.atomic
def set_policy(project: Project | None, levels: dict[str, str]) -> None:
    """Replace the policy of a project, or of the hub. A rule left out keeps the severity that it inherits."""
    old = RulePolicy.objects.filter(project=project)
    changed = {rule for rule, _ in set(old.values_list("rule", "level")) ^ set(levels.items())}
    old.delete()
    RulePolicy.objects.bulk_create(
        RulePolicy(project=project, rule=r, level=level) for r, level in levels.items()
    )
    checkouts = project.checkouts.all() if project else Checkout.objects.all()
    for checkout in checkouts.filter(findings__rule__in=changed, findings__closed_at=None).distinct():
        restate(checkout)
