"""What a waiver covers, and when it ends. One that has ended never comes back, even if the finding does."""

from collections.abc import Iterable
from datetime import date

from django.contrib.auth.models import User
from django.utils import timezone

from memoryhub.runtimes.survey import Reach
from projects.findings import sight
from projects.models import Checkout, Finding, Waiver
from projects.models.causes import ABOUT_TEXT
from projects.models.findings import NO_LAST_DAY, RANKS

Ending = Waiver.Ending
SCOPE = ("severity", "rule_severity", "reach", "exposed")
# A setting has no reach, and is in force.
_REACH_RANKS = {reach: rank for rank, reach in enumerate(reversed(("", *Reach)))}


def in_force(project_id: int) -> dict[str, list[Waiver]]:
    """By fingerprint. Clones can differ in the file that a finding is about, and each text has its own."""
    found: dict[str, list[Waiver]] = {}
    for waiver in Waiver.objects.filter(
        project=project_id, ended_at=None, last_day__gte=timezone.localdate()
    ):
        found.setdefault(waiver.fingerprint, []).append(waiver)
    return found


def scope_of(finding: Finding) -> dict[str, str | None]:
    return {field: getattr(finding, field) for field in SCOPE}


def drafted(finding: Finding, author: User, masked_reason: str, last_day: date | None) -> Waiver:
    """Not yet saved. Without a last day, it marks a false positive."""
    return Waiver(
        project_id=finding.checkout.project_id,
        fingerprint=finding.fingerprint,
        kind=Waiver.Kind.WAIVER if last_day else Waiver.Kind.FALSE_POSITIVE,
        author=author,
        author_name=author.get_username(),
        reason=masked_reason,
        last_day=last_day or NO_LAST_DAY,
        wording="" if last_day else finding.wording,
        **scope_of(finding),
    )


def outgrown_by(waiver: Waiver, finding: Finding) -> Ending | None:
    """How a finding with its fingerprint goes beyond what was waived, if it does."""
    if waiver.is_false_positive:
        # It stays false at any severity or reach. But with no text, only the rule can show a change.
        if not finding.line and not finding.secret_hash and _has_risen(waiver, finding, "rule_severity"):
            return Ending.SEVERITY
    elif waiver.severity:
        # A rule that is off has no severity by policy.
        levels = ("rule_severity",) if finding.state == Finding.State.OFF else ("rule_severity", "severity")
        if any(_has_risen(waiver, finding, name) for name in levels):
            return Ending.SEVERITY
        if _REACH_RANKS[finding.reach] > _REACH_RANKS[waiver.reach]:
            return Ending.REACH
    return other_text(waiver, finding)


def _has_risen(waiver: Waiver, finding: Finding, level: str) -> bool:
    return RANKS[getattr(finding, level)] > RANKS[getattr(waiver, level)]


def other_text(waiver: Waiver, finding: Finding) -> Ending | None:
    """How the text of a finding with its fingerprint differs from the one that was decided on, if it does."""
    if waiver.wording and waiver.wording != finding.wording:
        return Ending.LINE
    is_comparable = waiver.exposed is not None and finding.exposed is not None
    return Ending.TEXT if is_comparable and waiver.exposed != finding.exposed else None


def covering(finding: Finding, waivers: dict[str, list[Waiver]]) -> Waiver | None:
    """`waivers` are those in force."""
    return next((w for w in waivers.get(finding.fingerprint, ()) if not outgrown_by(w, finding)), None)


def complete(waiver: Waiver, finding: Finding) -> None:
    """Release 0.1.0 did not store what a waiver covered, so that is what it is first seen to cover."""
    lacking = {} if waiver.severity else scope_of(finding)
    if waiver.exposed is None and finding.exposed is not None:
        lacking["exposed"] = finding.exposed
    for field, value in lacking.items():
        setattr(waiver, field, value)
    waiver.save(update_fields=list(lacking))


def waits_for(closed: Finding, checkout: Checkout, others: Iterable[Finding]) -> bool:
    """Whether the waiver of a finding that has closed stays in force, in case the finding returns."""
    if not closed.waiver:
        return False
    # The same text is as harmless when it returns, as with a branch. A link that dies again is news.
    is_about_text = bool(closed.secret_hash) or closed.rule in ABOUT_TEXT
    is_kept = closed.waiver.is_false_positive and is_about_text
    return not closed.waiver.ended_at and (is_kept or sight.is_out_of_sight(closed, checkout, others))


def ending_for(waiver: Waiver, left: Finding) -> Ending | None:
    """Why it ends, now that it no longer covers `left`. Another clone may still have the waived text."""
    ending = Ending.GONE if left.closed_at else outgrown_by(waiver, left)
    others = waiver.findings.filter(checkout__project=waiver.project_id).exclude(pk=left.pk)
    return None if ending in (Ending.GONE, Ending.TEXT, Ending.LINE) and others.exists() else ending


def end(waivers: Iterable[Waiver], ending: Ending) -> int:
    """Counts those that were still in force. The project's findings must then be restated."""
    rows = Waiver.objects.filter(pk__in=[waiver.pk for waiver in waivers], ended_at=None)
    return rows.update(ended_at=timezone.now(), ending=ending)
