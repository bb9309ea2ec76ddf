"""The editor. Whatever goes wrong, the response holds the draft."""

from typing import Any

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from memoryhub.files.errors import Conflict, HubError
from memoryhub.files.text import decode, for_editor, foreign_encoding, unify_newlines
from memoryhub.runtimes.survey import Document
from projects.checkouts import history, pending
from projects.checkouts.looking import look as look_at
from projects.edits import editing, patches
from projects.edits.editing import Draft, Target
from projects.index.indexing import fresh_look
from projects.models import Blob, PendingEdit
from projects.models.history import digest_of
from projects.people import access
from projects.web import presenting
from projects.web.common import announce, edit_by, open_project, outcome, query, wants_fragment
from projects.web.file_rows import file_row


def edit(request: HttpRequest, ref: str, name: str) -> HttpResponse:
    look = open_project(request, ref)
    document = look.document(name)
    # Findings link here, and whoever cannot edit the file gets the same line to read.
    if not look.checkout.can_edit or (document and document.lock and request.method != "POST"):
        line = query(request, "line")
        anchor = f"#L{line}" if line.isdecimal() else ""
        return redirect(f"{reverse('file', args=[look.checkout.ref, name])}?view=source{anchor}")
    target = editing.target(look, name)
    if request.method == "POST":
        return _save(request, target)
    if look.mirror and (page := _pending_page(request, target)):
        return page
    if target.data is None:
        return _page(request, target, target.starter, "")
    if foreign_encoding(target.data):
        return redirect("convert", look.checkout.ref, name)
    # A save merges against this version, so history must have it.
    history.record(look.checkout, look.history_name(target.path), target.data)
    text = decode(target.data)
    line = query(request, "line")
    before = text.split("\n")[: max(int(line) - 1, 0)] if line.isdecimal() else None
    start = None if before is None else presenting.editor_line(text, sum(len(piece) + 1 for piece in before))
    return _page(request, target, for_editor(text), target.digest, start_line=start)


def _pending_page(request: HttpRequest, target: Target) -> HttpResponse | None:
    """Go on from what waits for the machine, or from a draft that it could not apply."""
    checkout, name, wanted = (
        target.look.checkout,
        target.look.history_name(target.path),
        query(request, "draft"),
    )
    failed = checkout.pending_edits.filter(name=name).exclude(state=PendingEdit.State.WAITING)
    if draft := next((edit for edit in failed if str(edit.pk) == wanted), None):
        return _page(
            request, target, for_editor(decode(draft.content or b"")), draft.before_id or "", is_unsaved=True
        )
    if latest := pending.waiting(checkout).filter(name=name).last():
        text = target.starter if latest.content is None else for_editor(decode(latest.content))
        return _page(request, target, text, latest.after_id or "")
    return None


@require_POST
def live(request: HttpRequest, ref: str, name: str) -> HttpResponse:
    """The meters, the cut, the rendering and the prompt of an unsaved draft."""
    target = editing.target(look_at(access.checkout_for(request, ref)), name)
    return render(request, "files/_live.html", _draft_context(request, target, *_posted(request)))


def _posted(request: HttpRequest) -> tuple[str, str]:
    """Read without a form class, which would strip the text and refuse some of it."""
    if "text" not in request.POST:
        raise HubError("The request has no text.")
    return unify_newlines(request.POST["text"]), request.POST.get("base", "").replace("\0", "")[:64]


def _saved_text(request: HttpRequest) -> str | None:
    return request.POST.get("saved_text") or None


def _save(request: HttpRequest, target: Target) -> HttpResponse:
    look = target.look
    text, base = _posted(request)
    if "preview" in request.POST:
        return _page(request, target, text, base)
    result: dict[str, Any]
    try:
        written = editing.save(
            target, Draft(text, base, _saved_text(request), request.POST.get("overrule")), edit_by(request)
        )
    except Conflict as conflict:
        result = _conflict(target, conflict, text, base)
    except (HubError, DatabaseError) as error:
        cause = (
            error if isinstance(error, HubError) else f"MemoryHub's history could not be written: {error}."
        )
        result = {"error": f"Not saved. {cause} Your draft is still in the editor."}
    else:
        fresh_look(look.checkout)
        if not wants_fragment(request):
            announce(request, look, target.path, written, "Saved")
            return redirect("edit", look.checkout.ref, target.name)
        data = written.data or b""
        result = {
            "saved": {"base": digest_of(data), "text": for_editor(decode(data))},
            "in_history": Blob.objects.filter(pk=digest_of(data)).exists(),
            "outcome": outcome(look, target.path, written, "Saved"),
            "in_git": patches.is_tracked_area(look, target.path),
        }
    if wants_fragment(request):
        return render(
            request, "files/_result.html", result | {"checkout": look.checkout, "name": target.name}
        )
    return _page(request, target, text, base, **result)


def _conflict(target: Target, conflict: Conflict, text: str, base: str) -> dict[str, Any]:
    disk = conflict.disk
    try:
        theirs = presenting.diff(target.base(base), disk)
    except Conflict:  # The version that the edit began on is not in history.
        theirs = presenting.text_diff(text, decode(disk or b""))
    return {
        "conflict": conflict,
        "disk_base": "" if disk is None else digest_of(disk),
        "disk_changes": theirs,
        "disk_text": None if disk is None else for_editor(decode(disk)),
    }


def _page(request: HttpRequest, target: Target, text: str, base: str, **extra: Any) -> HttpResponse:
    form = {"text": text, "base": base, "is_unsaved": request.method == "POST"}
    return render(request, "files/edit.html", _draft_context(request, target, text, base) | form | extra)


def _is_pending(target: Target, digest: str) -> bool:
    return bool(target.look.mirror) and pending.waiting(target.look.checkout).filter(after=digest).exists()


def _draft_context(request: HttpRequest, target: Target, text: str, base: str) -> dict[str, Any]:
    context: dict[str, Any] = {
        "checkout": target.look.checkout,
        "name": target.name,
        "target": target,
        "moved_on": base != target.digest and _saved_text(request) is None and not _is_pending(target, base),
        "in_git": patches.is_tracked_area(target.look, target.path),
    }
    try:
        began_on = target.base(base)
    except Conflict:
        began_on = None
    try:
        data = target.encode(text, began_on)
    except HubError as error:
        return context | {"draft_error": error}
    look = target.look.with_drafts({target.path: data})
    document: Document | None = look.document(target.name)
    if document is None:
        return context
    cut = document.cuts[0][1] if document.cuts else None
    readers = {id(reader): reader for reader, candidate in document.uses if candidate}.values()
    return context | {
        "row": file_row(look, document),
        "budgets": document.budgets,
        "cut": cut,
        "cut_line": presenting.editor_line(document.text, cut.offset) if cut else "",
        "rendering": presenting.rendering(look, document),
        "previews": [
            presenting.preview(look, reader, presenting.main_prompt(reader)) for reader in list(readers)[:5]
        ],
        "pane": request.POST.get("pane", "rendered"),
    }
