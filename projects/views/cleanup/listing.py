"""The clean-up queue's page, for all projects and for one."""

from contextlib import suppress

from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from projects import findings
from projects.checkouts.looking import OutOfReach
from projects.cleanup import queue
from projects.index import stamps
from projects.index.indexing import fresh_look
from projects.models import Checkout, Chore, ScanStatus
from projects.models.projects import UNCHECKED
from projects.people import access
from projects.views.cleanup.rows import rows_of
from projects.web.common import page_of, query

PAGE_SIZE = 20


@require_safe
def everywhere(request: HttpRequest) -> HttpResponse:
    checkouts, project = access.current_checkouts(request), query(request, "project")
    chosen = checkouts.filter(key__icontains=project) if project else checkouts
    context = _context(request, chosen, UNCHECKED) | {"project": project, "scan": ScanStatus.current()}
    return render(request, "cleanup/everywhere.html", context)


@require_safe
def in_project(request: HttpRequest, ref: str) -> HttpResponse:
    checkout = access.checkout_for(request, ref)
    with suppress(OutOfReach):
        fresh_look(checkout)
    unchecked = UNCHECKED | Q(state__in=Checkout.OUT_OF_REACH)
    context = _context(request, Checkout.objects.filter(pk=checkout.pk), unchecked)
    return render(request, "cleanup/project.html", context | {"checkout": checkout})


def _context(request: HttpRequest, checkouts: QuerySet[Checkout], unchecked: Q) -> dict[str, object]:
    findings.expire_waivers()
    kind = query(request, "kind") if query(request, "kind") in Chore.Kind.values else ""
    state = Chore.State.DISMISSED if query(request, "show") == "dismissed" else Chore.State.OPEN
    listed = queue.listed(checkouts, state)
    counts = queue.counts_of(listed)
    page = page_of(request, queue.ids_of(listed, counts, kind), PAGE_SIZE)
    rows = rows_of(request, queue.load(page, checkouts))
    return {
        "page": page,
        "rows": rows,
        "kind": kind,
        "kinds": [(value, label, counts[value]) for value, label in Chore.Kind.choices],
        "total": counts.total(),
        "shows_dismissed": state == Chore.State.DISMISSED,
        "can_edit": any(row.chore.checkout.can_edit for row in rows),
        "queue_url": request.get_full_path(),
        # An index from an earlier release has no rows for the queue.
        "unchecked": checkouts.filter(unchecked | ~Q(indexed_by=stamps.indexer())).count(),
    }
