"""Findings of one cause as one group: how many there are, and which wait for whom."""

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from projects.models import Finding, Role
from projects.models.findings import RANKS
from projects.people import access


def waiting(request: HttpRequest) -> Q:
    """Open errors and warnings that are assigned to me, or to nobody where I may decide on them."""
    seen, decidable = (access.current_checkouts(request, need) for need in (Role.VIEWER, Role.REVIEWER))
    mine = Q(assignee=request.user.pk, checkout__in=seen.values("pk"))
    free = Q(assignee=None, checkout__in=decidable.values("pk"))
    return Q(mine | free, state=Finding.State.OPEN, rank__gte=RANKS["warning"])


def count(findings: QuerySet[Finding]) -> int:
    return findings.order_by().values("cause").distinct().count()


def waiting_for(request: HttpRequest) -> int:
    """The number of groups at `/audit/?assignee=waiting`."""
    return count(Finding.objects.filter(waiting(request)))
