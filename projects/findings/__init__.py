"""Keeping stored findings in step with the audit, the policy and the waivers."""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memoryhub.audit.exclusion import Exclusion
from memoryhub.audit.finding import Finding as Reported
from memoryhub.audit.rules import DECLARED
from memoryhub.audit.secrets import mask
from memoryhub.files.paths import printable
from memoryhub.runtimes.workspace import Workspace
from projects.checkouts.looking import Look
from projects.checkouts.masking import Masker
from projects.findings import assignees, editions, exclusions, following, waivers
from projects.findings.quoting import excerpts as excerpts
from projects.models import Checkout, Episode, Finding, Project, RulePolicy, Waiver
from projects.models.causes import cause_of
from projects.models.findings import OFF, RANKS
from projects.people import activity

State = Finding.State
FLEET_RULES = tuple(DECLARED.fleet_checks)  # Judged across workspaces, once per scan.
_SHARED_STORE = "shared-store"
_AT_ONCE = 500
_REPORTED_FIELDS = (
    *("rule", "rule_severity", "path", "name", "in_document", "line", "reach", "message", "fix"),
    *("context", "decoded", "repair", "manifests", "secret_hash", "exposed"),
)
_JUDGED_FIELDS = ("rule_severity", "reach", "exposed", "wording")  # What a decision rests on.
_RESTATED_FIELDS = ("state", "severity", "rank", "waiver", "cause", "assignee", "assigned_at", "edition")


class _Standing(NamedTuple):
    state: str
    severity: str
    waiver: int | None
    cause: str

    @classmethod
    def of(cls, finding: Finding) -> "_Standing":
        return cls(finding.state, finding.severity, finding.waiver_id, finding.cause)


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
        exposed=reported.exposed,
    )


def as_rows(reported: Iterable[Reported], look: Look) -> list[Finding]:
    survey, excerpt = look.survey, excerpts(look.survey, look.mask)
    rows = []
    for finding in reported:
        row = as_row(finding, survey.workspace)
        row.in_document = survey.document_at(finding.path) is not None and row.path == finding.path
        row.context = excerpt(finding)
        # The audit knows the secrets in today's files, and the project those in its history too.
        row.message, row.fix, row.decoded = map(look.mask.known_only, (row.message, row.fix, row.decoded))
        rows.append(row)
    return rows


@transaction.atomic
def store(checkout: Checkout, rows: Iterable[Finding], *, fleet: bool = False) -> None:
    """Replace a checkout's findings: close those that are gone, and reopen those that are back."""
    in_scope = Q(rule__in=FLEET_RULES) if fleet else ~Q(rule__in=FLEET_RULES)
    known = {finding.fingerprint: finding for finding in checkout.findings.filter(in_scope)}
    now = timezone.now()
    current = {row.fingerprint: row for row in rows}
    following.follow_lines(checkout, known.values(), current)
    for row in current.values():
        old = known.pop(row.fingerprint, None)
        if old is None:
            row.checkout, row.first_seen, row.state = checkout, now, State.CLOSED  # `restate` opens it.
            row.save()
        elif old.closed_at or any(getattr(old, field) != getattr(row, field) for field in _REPORTED_FIELDS):
            if any(getattr(old, field) != getattr(row, field) for field in _JUDGED_FIELDS):
                old.edition = editions.new()
            for field in _REPORTED_FIELDS:
                setattr(old, field, getattr(row, field))
            old.closed_at, old.reopened_at = None, now if old.closed_at else old.reopened_at
            old.save()
    for gone in known.values():
        if gone.closed_at is None:
            gone.closed_at = now
            gone.save(update_fields=["closed_at"])
    restate(checkout)


def sharing(checkouts: QuerySet[Checkout]) -> list[Checkout]:
    """Those that are reported to share a store with an unrelated workspace."""
    return list(checkouts.filter(findings__rule=_SHARED_STORE, findings__closed_at=None).distinct())


@transaction.atomic
def end_sharing(gone: QuerySet[Checkout]) -> None:
    """A workspace that is gone keeps its findings, but shares a store with nobody."""
    for checkout in sharing(gone):
        checkout.findings.filter(rule=_SHARED_STORE, closed_at=None).update(closed_at=timezone.now())
        restate(checkout)


def levels_for(project_id: int | None) -> dict[str, str]:
    """The policy in force: the project's own, over the hub's."""
    policies = RulePolicy.objects.filter(Q(project=None) | Q(project=project_id))
    return {
        policy.rule: policy.level for policy in sorted(policies, key=lambda policy: policy.project_id or 0)
    }


@transaction.atomic
def restate(checkout: Checkout) -> None:
    """Work out each finding's severity, state and group, and the counts that lists show. It reads no file."""
    settled = Q(state=State.CLOSED, closed_at__isnull=False, waiver=None)
    live = list(checkout.findings.exclude(settled).select_related("waiver"))
    levels = levels_for(checkout.project_id) if live else {}
    excluded = exclusions.in_force(checkout.project_id) if live else Exclusion()
    in_force = waivers.in_force(checkout.project_id) if live else {}
    address = Checkout.objects.values_list("address", flat=True).get(pk=checkout.pk) if live else ""
    has_ended_one, changed = False, []
    for finding in live:
        was = _Standing.of(finding)
        finding.cause = finding.cause if finding.closed_at else cause_of(finding, address)
        level = levels.get(finding.rule, finding.rule_severity)
        finding.severity = finding.rule_severity if level == OFF else level
        is_off = level == OFF or excluded.covers(finding.name)
        finding.state = State.CLOSED if finding.closed_at else State.OFF if is_off else State.OPEN
        finding.rank = RANKS[finding.severity]
        if not (finding.closed_at and waivers.waits_for(finding, checkout, live)):
            has_ended_one |= _follow_waiver(finding, in_force)
        if finding.waiver_id and finding.state == State.OPEN:
            finding.state = State.WAIVED
        if _Standing.of(finding) != was:
            changed.append((finding, was))
    if changed:
        _save_changes(checkout, changed)
    if any(finding.assignee_id for finding in live):  # It may have moved to a project with other people.
        assignees.release_lapsed(Checkout.objects.filter(pk=checkout.pk))
    still_open = sorted((finding for finding in live if finding.state == State.OPEN), key=lambda f: -f.rank)
    counts = Counter(finding.severity for finding in still_open)
    checkout.errors, checkout.warnings, checkout.notes = counts["error"], counts["warning"], counts["note"]
    checkout.finding_marks = " ".join(sorted(finding.mark for finding in still_open))
    checkout.save(update_fields=["errors", "warnings", "notes", "finding_marks"])
    for app in checkout.app_summaries.all():
        worst = next((f for f in still_open if app.manifest in f.manifests or f.name in app.loads), None)
        if (app.worst_id, app.worst_rank) != ((worst.pk, worst.rank) if worst else (None, 0)):
            app.worst, app.worst_rank = worst, worst.rank if worst else 0
            app.save(update_fields=["worst", "worst_rank"])
    if has_ended_one:  # It covered the same finding in the project's other checkouts.
        for other in checkout.project.checkouts.exclude(pk=checkout.pk):
            restate(other)


def _save_changes(checkout: Checkout, changed: list[tuple[Finding, _Standing]]) -> None:
    joined = [f for f, was in changed if f.cause != was.cause or f.state == State.OPEN != was.state]
    assignees.inherit(checkout, joined)
    turned = [f for f, was in changed if (f.state, f.severity) != (was.state, was.severity)]
    for start in range(0, len(turned), _AT_ONCE):
        running = Episode.objects.filter(finding__in=turned[start : start + _AT_ONCE], ended=None)
        running.update(ended=timezone.localdate())
    Episode.objects.bulk_create(
        Episode(finding=f, severity=f.severity) for f in turned if f.state == State.OPEN
    )
    edition = editions.new()
    for finding, _ in changed:
        finding.edition = edition
        finding.save(update_fields=_RESTATED_FIELDS)


def _follow_waiver(finding: Finding, in_force: dict[str, list[Waiver]]) -> bool:
    """Give a finding the waiver that covers it now. True if that ends the one that it had."""
    had = next((w for w in in_force.get(finding.fingerprint, ()) if w.pk == finding.waiver_id), None)
    finding.waiver = None if finding.closed_at else waivers.covering(finding, in_force)
    if finding.waiver:
        waivers.complete(finding.waiver, finding)
    if had and had != finding.waiver and (ending := waivers.ending_for(had, finding)):
        waivers.end([had], ending)
        detail = f"{had.noun} {finding.rule}, because {ending.label}"
        activity.log(activity.HUB, "ended", detail, had.project, finding.get_absolute_url())
        return True
    return False


def _restate_project(project: Project) -> None:
    for checkout in project.checkouts.all():
        restate(checkout)


@transaction.atomic
def waive(finding: Finding, author: User, reason: str, last_day: date) -> None:
    waivers.end(_waivers_of(finding), Waiver.Ending.REPLACED)
    waivers.drafted(finding, author, Masker.of(finding.checkout)(reason), last_day).save()
    _restate_project(finding.checkout.project)


@transaction.atomic
def withdraw_waiver(finding: Finding) -> bool:
    """False if it had none."""
    count = waivers.end(_waivers_of(finding), Waiver.Ending.WITHDRAWN)
    _restate_project(finding.checkout.project)
    return count > 0


def _waivers_of(finding: Finding) -> list[Waiver]:
    """Not those for another clone's version of the file that it is about."""
    same = finding.checkout.project.waivers.filter(fingerprint=finding.fingerprint, ended_at=None)
    return [waiver for waiver in same if not waivers.other_text(waiver, finding)]


def expire_waivers() -> None:
    for waiver in Waiver.objects.filter(ended_at=None, last_day__lt=timezone.localdate()):
        with transaction.atomic():
            waivers.end([waiver], Waiver.Ending.EXPIRED)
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
