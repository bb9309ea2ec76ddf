"""The list of standards, and the table of who loads one. Both read stored rows only."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from projects import standards
from projects.checkouts.families import matching
from projects.models import Checkout, Coverage, Rollout, Standard
from projects.people import access
from projects.standards import counting, coverage
from projects.web.common import page_by_ids, page_of, query

_LISTED = 20


def _visible(request: HttpRequest, checkouts: QuerySet[Checkout]) -> QuerySet[Standard]:
    """Those that are for a project which the request may see."""
    if access.user_of(request).is_superuser:
        return Standard.objects.all()
    if not checkouts.exists():
        return Standard.objects.none()
    chosen = Standard.projects.through.objects.filter(project__in=checkouts.values("project"))
    return Standard.objects.filter(Q(is_for_all=True) | Q(pk__in=chosen.values("standard")))


def standard_list(request: HttpRequest) -> HttpResponse:
    checkouts = access.current_checkouts(request)
    listed = _visible(request, checkouts).prefetch_related("versions").select_related("rollout")
    page = page_of(request, listed, _LISTED)
    rows = [(each, standards.wording_of(each)) for each in page]
    return render(request, "standards/list.html", {"page": page, "rows": rows})


def standard_page(request: HttpRequest, standard: str) -> HttpResponse:
    checkouts = access.current_checkouts(request)
    shown = get_object_or_404(_visible(request, checkouts), name=standard)
    context: dict[str, Any] = {"standard": shown, "counts": counting.counts_of(shown, checkouts)}
    if query(request, "part") == "counts":  # Each row of the list asks, so a large fleet does not hold it up.
        return render(request, "standards/_counts.html", context)
    rows = coverage.rows_of(shown, checkouts.filter(*map(matching, query(request, "q").split())))
    wanted = query(request, "state")
    if state := next((each for each in Coverage.State if each.name.lower() == wanted), None):
        rows = rows.filter(shown=state)
    else:
        rows = rows.exclude(state=Coverage.State.NO_AGENT)
    ids = rows.order_by("shown", "checkout__key", "pk").values_list("pk", flat=True)
    whole = coverage.with_shown(Coverage.objects.select_related("checkout"))
    context |= {
        "page": page_by_ids(request, ids, whole.defer("checkout__found_files", "checkout__other_stores")),
        "wanted": wanted,
        "versions": list(shown.versions.order_by("-number")),
        "rollout": Rollout.objects.filter(standard=shown).first(),
        "is_gone": standards.is_gone(shown),
    }
    return render(request, "standards/standard.html", context)
