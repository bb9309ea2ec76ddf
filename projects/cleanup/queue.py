"""Listing the clean-up queue. It reads stored rows alone."""

from collections.abc import Iterable

from django.db.models import Count, QuerySet

from projects.models import Checkout, Chore, Finding
from projects.people import access

Kind = Chore.Kind
_RULES = [kind for kind in Kind.values if kind != Kind.RELATED]
_UNSHOWN = ("stamps", "found_files", "finding_marks", "recap", "mirror__layout")


class Queue:
    """The ids of its rows, worst first, for a paginator.

    Findings come before pairs, and each is asked for apart, since only findings need a join to be sorted.
    """

    def __init__(self, checkouts: QuerySet[Checkout], state: str, kind: str = "") -> None:
        rows = Chore.objects.filter(access.within(checkouts), state=state)
        findings = rows.filter(finding__state=Finding.State.OPEN)
        pairs = rows.filter(kind=Kind.RELATED)
        counted = findings.filter(kind__in=_RULES).order_by().values_list("kind").annotate(Count("pk"))
        self.counts = dict.fromkeys(Kind.values, 0) | dict(counted) | {Kind.RELATED.value: pairs.count()}
        rules = [rule for rule in _RULES if kind in ("", rule)]
        self._parts = [
            (
                findings.filter(kind__in=rules).order_by("-finding__rank", "position", "pk"),
                sum(self.counts[rule] for rule in rules),
            ),
            (
                pairs.order_by("position", "pk"),
                self.counts[Kind.RELATED] if kind in ("", Kind.RELATED) else 0,
            ),
        ]

    def __len__(self) -> int:
        return sum(count for _, count in self._parts)

    def __getitem__(self, wanted: slice) -> list[int]:
        start, stop, ids = wanted.start, wanted.stop, list[int]()
        for rows, count in self._parts:
            if max(start, 0) < min(stop, count):
                ids += rows.values_list("pk", flat=True)[max(start, 0) : min(stop, count)]
            start, stop = start - count, stop - count
        return ids


def load(ids: Iterable[int], checkouts: QuerySet[Checkout]) -> list[Chore]:
    """In that order, without those that are gone or in another checkout."""
    ids = list(dict.fromkeys(ids))
    rows = Chore.objects.filter(access.within(checkouts)).exclude(state=Chore.State.ABSENT)
    joined = rows.select_related("finding", "checkout__mirror")
    found = joined.defer(*(f"checkout__{field}" for field in _UNSHOWN)).in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]
