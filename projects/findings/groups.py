"""Findings of one cause as one group: listing and counting groups, and those that wait for someone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from django.db.models import Case, Count, F, Max, Min, Q, QuerySet, Sum, When
from django.http import HttpRequest

from projects.models import Checkout, Finding, Role, Waiver
from projects.models.findings import RANKS
from projects.people import access

_ABOVE_ANY_ID = 2**48
_LEAD = Min(F("pk") - F("rank") * _ABOVE_ANY_ID)  # The remainder is the id of the oldest of the worst.
_BY_SEVERITY = {name: Count("pk", filter=Q(rank=RANKS[name])) for name in reversed(RANKS)}
_DRAWN = (
    *("rule", "severity", "state", "name", "in_document", "line", "reach", "message", "context", "decoded"),
    *("manifests", "secret_hash", "closed_at", "checkout__key", "checkout__shares_key", "checkout__machine"),
)


@dataclass
class Group:
    """Of its members, only those that were asked about. A list of members has a group of one for each."""

    key: str | int  # Its cause, or the id of that one member.
    lead: Finding  # The worst member, and of those the oldest.
    size: int
    checkouts: int
    decidable: int
    since: datetime
    elsewhere: int = 0  # For a secret, the other checkouts that hold it.
    assignees: set[str | None] = field(default_factory=set)
    states: set[str] = field(default_factory=set)  # As labels.
    deciders: set[str] = field(default_factory=set)


class Totals(NamedTuple):
    """Each by severity, worst first. A group has that of its worst member."""

    findings: dict[str, int]
    groups: dict[str, int]


def waiting(request: HttpRequest, *, few: bool = False) -> Q:
    """Open errors and warnings that are assigned to me, or to nobody where I may decide on them."""
    mine = Q(assignee=request.user.pk) & access.in_current(request, few=True)
    free = Q(assignee=None) & access.in_current(request, Role.REVIEWER, few=few)
    return Q(mine | free, state=Finding.State.OPEN, rank__gte=RANKS["warning"])


def waiting_for(request: HttpRequest) -> int:
    """The number of groups at `/audit/?assignee=waiting`."""
    return Finding.objects.filter(waiting(request)).order_by().values("cause").distinct().count()


def totals(findings: QuerySet[Finding]) -> Totals:
    """In one pass, so that they agree."""
    each = findings.order_by().values("cause").annotate(**_BY_SEVERITY)
    sums = each.aggregate(
        **{f"{name}s": Sum(name, default=0) for name in _BY_SEVERITY},
        with_error=Count("cause", filter=Q(error__gt=0)),
        with_warning=Count("cause", filter=Q(error=0, warning__gt=0)),
        with_note=Count("cause", filter=Q(error=0, warning=0)),
    )
    return Totals(*({name: sums[key.format(name)] for name in _BY_SEVERITY} for key in ("{}s", "with_{}")))


def worst_first(findings: QuerySet[Finding], known: Totals, start: int, stop: int) -> list[str]:
    """A slice of their causes. Within a rule, the group with most members of its severity leads."""
    reached = accumulate(known.groups.values())
    # Milder members have no part in the order, so only the severities that the slice reaches are read.
    floor = next((RANKS[name] for name, count in zip(known.groups, reached, strict=True) if count >= stop), 0)
    size = Case(*(When(worst=RANKS[name], then=count) for name, count in _BY_SEVERITY.items()))
    groups = findings.filter(rank__gte=floor).order_by().values("cause", "rule").alias(worst=Max("rank"))
    ordered = groups.alias(size=size, lead=_LEAD).order_by("-worst", "rule", "-size", "lead")
    return list(ordered.values_list("cause", flat=True)[start:stop])


def described(
    findings: QuerySet[Finding], by: str, keys: Sequence[str | int], decidable: QuerySet[Checkout]
) -> list[Group]:
    """The groups with these `keys`, in their order. They are values of the column `by`."""
    members = findings.filter(**{f"{by}__in": keys}).order_by()
    sums = members.values_list(by).annotate(
        lead=_LEAD,
        size=Count("pk"),
        checkouts=Count("checkout", distinct=True),
        decidable=Count("pk", filter=Q(access.within(decidable))),
        since=Min("first_seen"),
    )
    leads = Finding.objects.select_related("checkout").only(*_DRAWN).order_by()
    found = leads.in_bulk([row[1] % _ABOVE_ANY_ID for row in sums])
    groups = {
        key: Group(key, finding, *rest)
        for key, lead, *rest in sums
        if (finding := found.get(lead % _ABOVE_ANY_ID))
    }
    kinds = members.values_list(by, "assignee__username", "state", "waiver__kind", "waiver__author_name")
    for key, assignee, state, kind, decider in kinds.distinct():
        if group := groups.get(key):
            is_decided = state == Finding.State.WAIVED
            is_false = is_decided and kind == Waiver.Kind.FALSE_POSITIVE
            group.assignees.add(assignee)
            group.states.add(str((Waiver.Kind(kind) if is_false else Finding.State(state)).label))
            group.deciders.update([decider] * is_decided)
    return [groups[key] for key in keys if key in groups]


def in_state(state: str) -> Q:
    """A finding's state, "any", or a kind of decision, which is a part of the state "waived"."""
    if state in Waiver.Kind.values:
        return Q(state=Finding.State.WAIVED, waiver__kind=state)
    return Q() if state == "any" else Q(state=state)
