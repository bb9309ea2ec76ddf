from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from projects.index import search
from projects.models import ScanStatus, SearchText
from projects.people import access
from projects.web.common import query
from projects.web.presenting import MAX_ROWS, visible
from projects.web.secret_names import real_name

_FILES_PER_PAGE = 20
_MOST_FILES = (
    200  # Unless all are asked for: finding every file with a common word takes a large hub seconds.
)
_LINES_PER_FILE = 8
_LINE_WIDTH = 400
_MOST_SEARCHED = 20_000  # Characters of one line in which to mark the terms.


class Result(NamedTuple):
    file: SearchText
    hits: list[tuple[search.Hit, SafeString]]
    more: int


def search_page(request: HttpRequest) -> HttpResponse:
    terms = search.terms_in(query(request, "q"))
    checkouts = access.current_checkouts(request)
    if project := query(request, "project"):
        checkouts = access.named(access.visible_checkouts(request), project)
    name = real_name(project, query(request, "file"))
    is_cut = False
    if name or "all" in request.GET:
        files = search.matching(checkouts, terms)
        files = files.filter(name=name) if name else files
    else:
        some = search.some_matching(checkouts, terms, _MOST_FILES + 1)
        files, is_cut = SearchText.objects.filter(pk__in=some[:_MOST_FILES]), len(some) > _MOST_FILES
    # Sorted and paged by id alone, so that only this page's texts are loaded.
    ids = list(files.order_by("checkout__key", "name", "pk").values_list("pk", flat=True))
    page = Paginator(ids, _FILES_PER_PAGE)
    shown = page.get_page(request.GET.get("page"))
    rows = SearchText.objects.select_related("checkout").defer("checkout__stamps").in_bulk(list(shown))
    limit = 500 if name else _LINES_PER_FILE
    results = []
    for row in (rows[pk] for pk in shown if pk in rows):
        hits = search.hits_in(row, terms)
        results.append(
            Result(row, [(hit, _marked(hit.text, terms)) for hit in hits[:limit]], len(hits[limit:]))
        )
    context = {
        "terms": terms,
        "page": shown,
        "is_cut": is_cut,
        "results": results,
        "most_rows": MAX_ROWS,
        "scan": ScanStatus.current(),
    }
    return render(request, "search.html", context)


def _marked(line: str, terms: list[str]) -> SafeString:
    spans = search.spans_in(line[:_MOST_SEARCHED], terms)
    position = max(0, spans[0][0] - _LINE_WIDTH // 4) if spans and len(line) > _LINE_WIDTH else 0
    end = position + _LINE_WIDTH
    pieces = ["…" if position else ""]
    for start, stop in spans:
        if position <= start < end:
            pieces += [
                visible(line[position:start]),
                format_html("<mark>{}</mark>", visible(line[start:stop])),
            ]
            position = stop
    return mark_safe("".join([*pieces, visible(line[position:end]), "…" if len(line) > end else ""]))
