"""The list of standards, and the table of who loads one. Both read stored rows only."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from projects import standards
from projects.checkouts.families import matching
from projects.models import Coverage, Rollout
from projects.people import access
from projects.standards.table import CoverageTable, for_showing, visible_standards
from projects.web.common import page_by_ids, page_of, query

_LISTED = 20


def standard_list(request: HttpRequest) -> HttpResponse:
    checkouts = access.current_checkouts(request)
    listed = visible_standards(request, checkouts).prefetch_related("versions").select_related("rollout")
    page = page_of(request, listed, _LISTED)
    rows = [(each, standards.wording_of(each)) for each in page]
    return render(request, "standards/list.html", {"page": page, "rows": rows})


def standard_page(request: HttpRequest, standard: str) -> HttpResponse:
    checkouts = access.current_checkouts(request)
    shown = get_object_or_404(visible_standards(request, checkouts), name=standard)
    table = CoverageTable(shown, checkouts)
    context: dict[str, Any] = {"standard": shown, "counts": table}
    if query(request, "part") == "counts":  # Each row of the list asks, so a large fleet does not hold it up.
        return render(request, "standards/_counts.html", context)
    if words := query(request, "q").split():
        table = CoverageTable(shown, checkouts.filter(*map(matching, words)))
    wanted = query(request, "state")
    ids = table.ids(next((each for each in Coverage.State if each.name.lower() == wanted), None))
    context |= {
        "page": page_by_ids(request, ids, for_showing(Coverage.objects.all())),
        "wanted": wanted,
        "versions": list(shown.versions.order_by("-number")),
        "rollout": Rollout.objects.filter(standard=shown).first(),
        "is_gone": standards.is_gone(shown),
    }
    return render(request, "standards/standard.html", context)
