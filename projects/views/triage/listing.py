"""Pages of groups, or of single findings, with what the bar of bulk actions needs."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from projects import findings
from projects.findings import editions, groups, trend, undoing
from projects.findings.groups import Group
from projects.models import Finding, Role, Waiver
from projects.people import access
from projects.views.triage.filters import Filters
from projects.web.common import query

PER_PAGE = 25  # A finding is tall, with its excerpt.
WORST_FIRST = ("-rank", "rule", "id")


def listed(request: HttpRequest, filters: Filters, order: Sequence[str] | None) -> dict[str, Any]:
    """A page of single findings in that `order`, or with none, of groups."""
    edition = editions.latest()
    matching, decidable = filters.findings(), access.visible_checkouts(request, Role.REVIEWER)
    totals = groups.totals(matching)
    total = sum(totals.findings.values())
    places = range(total if order else sum(totals.groups.values()))
    page = Paginator(places, PER_PAGE).get_page(request.GET.get("page"))
    start, stop = max(page.start_index() - 1, 0), page.end_index()
    keys: Sequence[str | int]
    if order:
        keys = list(matching.order_by(*order).values_list("pk", flat=True)[start:stop])
    else:
        keys = groups.worst_first(matching, totals, start, stop)
    members = Finding.objects.all() if order else filters.findings(few=True)
    rows = groups.described(members, "pk" if order else "cause", keys, decidable)
    can_decide = any(row.decidable for row in rows) or (page.has_other_pages() and decidable.exists())
    _note_copies(request, rows if "cause" not in filters.given else [])
    last = undoing.undoable(access.user_of(request)).first()
    place = filters.given | {name: value for name in ("group", "page") if (value := query(request, name))}
    return {
        "page": page,
        "rows": rows,
        "total": total,
        "counts": totals.findings,
        "is_grouped": not order,
        "edition": edition,
        "filter_query": filters.as_query(),
        "place_query": urlencode(place),
        "export_query": urlencode(filters.given),
        "can_decide": can_decide,
        "has_open": filters.state in (Finding.State.OPEN, "any"),
        "has_decided": filters.state in (Finding.State.WAIVED, *Waiver.Kind.values, "any"),
        "people": access.people_in(decidable).order_by("username") if can_decide else (),
        "last": last,
        "last_name": last and undoing.name_of(last, last.count),
    }


def _note_copies(request: HttpRequest, rows: Sequence[Group]) -> None:
    """Where else each secret is, beyond what its row stands for."""
    hashes = {row.lead.secret_hash for row in rows if row.lead.secret_hash}
    copies = Finding.objects.filter(
        access.within(access.visible_checkouts(request)), secret_hash__in=hashes, closed_at=None
    )
    spread = dict(copies.order_by().values_list("secret_hash").annotate(Count("checkout", distinct=True)))
    for row in rows:
        own = row.checkouts if row.lead.closed_at is None else 0
        row.elsewhere = spread.get(row.lead.secret_hash, 0) - own


@require_safe
def chart(request: HttpRequest) -> HttpResponse:
    filters = Filters(request)
    days = trend.open_findings(filters.checkouts, filters.for_episodes())
    return render(request, "audit/_trend.html", {"trend": days, "is_filtered": bool(filters.given)})


@require_safe
def group(request: HttpRequest, cause: str) -> HttpResponse:
    findings.expire_waivers()
    members = Finding.objects.filter(access.within(access.visible_checkouts(request)), cause=cause)
    if not (first := members.first()):
        raise Http404("There is no such group, or you have no role in its projects.")
    filters = Filters(request, cause=cause)
    context = listed(request, filters, WORST_FIRST)
    decidable = access.visible_checkouts(request, Role.REVIEWER)
    whole = next(iter(groups.described(filters.findings(), "cause", [cause], decidable)), None)
    everything = members.filter(access.within(access.current_checkouts(request)))
    context |= {
        "first": first,
        "whole": whole,
        "cause": cause,
        "unmatched": everything.exclude(pk__in=filters.findings().values("pk")).count(),
        "sections": [("", context["rows"])],
    }
    return render(request, "audit/group.html", context)
