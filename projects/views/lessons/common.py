"""What the pages of shared lessons have in common."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from memoryhub.curation.lessons.comparing import Learned, learned_in
from memoryhub.curation.plan import Plan
from memoryhub.files.errors import HubError
from projects.checkouts.families import Families
from projects.checkouts.looking import Look, OutOfReach
from projects.index import stamps
from projects.index.indexing import fresh_look
from projects.lessons.reading import Team
from projects.models import Checkout, Role
from projects.people import access
from projects.views.steps import plan_context
from projects.web import presenting
from projects.web.forms import Line, Pressed, Several

MOST_CHOSEN = 200


class ChoiceForm(forms.Form):
    entry = Several()
    target = Line()
    digest = Line()
    apply = Pressed()


def open_team(request: HttpRequest, ref: str) -> tuple[Checkout, Team]:
    """The checkout and its family, each with the request's role, and indexed if its files have changed."""
    checkout = access.checkout_for(request, ref, Role.VIEWER)
    itself = access.visible_checkouts(request).filter(pk=checkout.pk)  # Even if it is archived.
    ids = [each.pk for each in Families(access.current_checkouts(request) | itself).around(checkout)]
    rows = Checkout.objects.filter(pk__in=ids).select_related("origin").order_by("precedence", "pk")
    team = Team([checkout if each == checkout else each for each in rows])
    stale = set(stamps.stale_among(rows))
    for each in team.checkouts:
        if each.pk in stale:
            with suppress(OutOfReach):  # Its state then says so.
                fresh_look(each, team.folders)
    access.note_roles(request, team.checkouts)
    access.show_beside(request, team.checkouts)
    return checkout, team


def require_editor(team: Team) -> None:
    if not any(each.can_edit for each in team.checkouts):
        raise PermissionDenied("This needs the editor role in a checkout of this project.")


def chosen(team: Team, ids: Sequence[str] | None) -> list[Learned]:
    """Only from what the request may see. Raises `HubError`."""
    if not ids:
        raise HubError("Nothing is selected. Tick at least one entry.")
    if len(ids) > MOST_CHOSEN:
        raise HubError(f"Choose at most {MOST_CHOSEN} entries at once.")
    by_id = {each.id: each for each in learned_in(team.memories)}
    if not set(ids) <= by_id.keys():
        raise HubError("Some of what you selected has changed or is gone. Choose again.")
    return [by_id[each] for each in dict.fromkeys(ids)]


def digest_of(look: Look, plan: Plan) -> str:
    """Two machines can have the same paths."""
    return f"{look.checkout.pk}-{plan.digest}"


def preview_context(look: Look, plan: Plan) -> dict[str, Any]:
    """These plans may begin on edits that still wait, and history must not keep that text as a version."""
    without_bases = replace(plan, changes=tuple(each._replace(before=None) for each in plan.changes))
    diffs = [(look.workspace.name_of(c.path), presenting.diff(c.before, c.after)) for c in plan.changes]
    return plan_context(look, without_bases) | {"plan": plan, "diffs": diffs, "digest": digest_of(look, plan)}
