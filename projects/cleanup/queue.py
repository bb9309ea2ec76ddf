"""Listing the clean-up queue. It reads stored rows alone."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Count, QuerySet

from projects.database.parts import Parts
from projects.models import Checkout, Chore
from projects.people import access

_UNSHOWN = ("stamps", "found_files", "finding_marks", "recap", "mirror__layout")


def listed(checkouts: QuerySet[Checkout], state: str) -> QuerySet[Chore]:
    """Worst first. A checkout has several rows, so listing the checkouts once is quicker than `within`."""
    rows = Chore.objects.filter(checkout__in=checkouts, state=state, rank__gte=0)
    return rows.order_by("-rank", "position", "pk")


def counts_of(rows: QuerySet[Chore]) -> Counter[str]:
    """By kind."""
    return Counter(dict(rows.order_by().values_list("kind").annotate(count=Count("*"))))


def ids_of(rows: QuerySet[Chore], counts: Counter[str], kind: str) -> Parts:
    """Of one kind, or of all. They have been counted already."""
    return Parts([(rows.filter(kind=kind), counts[kind]) if kind else (rows, counts.total())])


def load(ids: Iterable[int], checkouts: QuerySet[Checkout]) -> list[Chore]:
    """In that order, without those that are gone or in another checkout."""
    ids = list(dict.fromkeys(ids))
    rows = Chore.objects.filter(access.within(checkouts)).exclude(state=Chore.State.ABSENT)
    joined = rows.select_related("finding", "checkout__mirror")
    found = joined.defer(*(f"checkout__{field}" for field in _UNSHOWN)).in_bulk(ids)
    return [found[pk] for pk in ids if pk in found]
