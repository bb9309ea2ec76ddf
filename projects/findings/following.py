"""Keeping a false-positive mark with the line of a secret when that line gets another fingerprint.

A fingerprint holds the file's name, and the number of times that the value occurs above it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

from projects.findings import waivers
from projects.models import Checkout, Finding, Waiver


def follow_lines(checkout: Checkout, stored: Collection[Finding], rows: Mapping[str, Finding]) -> None:
    """Call it before `rows`, which are by fingerprint, replace the `stored` findings."""
    left = [old for old in stored if old.secret_hash and old.waiver_id and not _stays(old, rows)]
    if not left:
        return
    in_force = waivers.in_force(checkout.project_id)
    unmoved = {old.fingerprint for old in stored if not old.closed_at and _stays(old, rows)}
    arrived = defaultdict(list)
    for row in rows.values():
        if row.secret_hash and row.fingerprint not in unmoved and not waivers.covering(row, in_force):
            arrived[_line_of(row)].append(row)
    for old in left:
        mark = next((w for w in in_force.get(old.fingerprint, ()) if w.pk == old.waiver_id), None)
        if mark and mark.is_false_positive and (places := arrived[_line_of(old)]):
            _move(mark, old, places.pop(0).fingerprint)


def _line_of(finding: Finding) -> tuple[str, str]:
    return finding.secret_hash, finding.wording


def _stays(old: Finding, rows: Mapping[str, Finding]) -> bool:
    return old.fingerprint in rows and _line_of(rows[old.fingerprint]) == _line_of(old)


def _move(mark: Waiver, old: Finding, fingerprint: str) -> None:
    """A joined checkout may still have the line in its old place, and then keeps a copy."""
    old.waiver = None
    old.save(update_fields=["waiver"])
    if holders := list(mark.findings.values_list("pk", flat=True)):
        copy = Waiver.objects.get(pk=mark.pk)
        copy.pk = None
        copy.save()
        Waiver.objects.filter(pk=copy.pk).update(created_at=mark.created_at)
        Finding.objects.filter(pk__in=holders).update(waiver=copy)
    Waiver.objects.filter(pk=mark.pk).update(fingerprint=fingerprint)
