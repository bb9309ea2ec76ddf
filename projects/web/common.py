"""What several views share."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from memoryhub.files.write import Written
from memoryhub.runtimes.keys import safe_name
from projects.checkouts.history import Edit
from projects.checkouts.looking import Look
from projects.database.parts import Parts
from projects.edits import bases
from projects.index.indexing import fresh_look
from projects.models import Role
from projects.people import access
from projects.web.arrivals import verdict
from projects.web.htmx import htmx_of

PAGE_SIZE = 50


def open_project(request: HttpRequest, ref: str, need: Role | None = None) -> Look:
    """Checks access, reads the disk, and masks what a viewer may not see."""
    return fresh_look(access.checkout_for(request, ref, need)).for_role()


def open_for_editing(request: HttpRequest, ref: str, need: Role | None = None) -> Look:
    """For a page that changes files, which in a git remote goes on from the open proposal."""
    return bases.for_editing(open_project(request, ref, need))


def edit_by(request: HttpRequest, note: str = "") -> Edit:
    return Edit(access.user_of(request), note=note)


def wants_fragment(request: HttpRequest) -> bool:
    return bool(htmx_of(request)) and not htmx_of(request).history_restore_request


def query(request: HttpRequest, name: str) -> str:
    return request.GET.get(name, "").replace("\0", "").strip()[:500]


def page_of(request: HttpRequest, rows: QuerySet[Any, Any] | Parts, size: int = PAGE_SIZE) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))  # type: ignore[arg-type]


def page_by_ids(
    request: HttpRequest, ids: QuerySet[Any, int] | Parts, rows: QuerySet[Any], size: int = PAGE_SIZE
) -> "Page[Any]":
    """Only the ids are sorted, and only the page's own rows are joined and loaded."""
    page: Page[Any] = page_of(request, ids, size)
    shown = list(page)
    found = rows.order_by().in_bulk(shown)
    page.object_list = [found[pk] for pk in shown if pk in found]
    return page


def download(content: bytes, name: str, content_type: str = "text/plain; charset=utf-8") -> HttpResponse:
    disposition = content_disposition_header(True, safe_name(name)) or ""
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})


def pending_note(look: Look) -> str:
    return look.backend.pending_note


def outcome(look: Look, path: str, written: Written, verb: str) -> str:
    """What a write did, in a sentence or two."""
    return verdict(look, path, written, verb)[1]


def announce(request: HttpRequest, look: Look, path: str, written: Written, verb: str) -> None:
    messages.add_message(request, *verdict(look, path, written, verb))
