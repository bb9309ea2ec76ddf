"""Merging one store into another."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from memoryhub.curation.stores import merge_plan
from memoryhub.files.errors import HubError
from projects.edits import steps
from projects.models import Role
from projects.operations import scanner
from projects.people import access
from projects.views.steps import announce_step, plan_context
from projects.web.common import open_project, query
from projects.web.forms import ShownPlanForm, cleaned


def merge(request: HttpRequest, ref: str) -> HttpResponse:
    """A GET shows what this store would add to the project `?into=`; a POST applies what was shown."""
    old, new = (
        open_project(request, ref, Role.EDITOR),
        open_project(request, query(request, "into"), Role.EDITOR),
    )
    if old.checkout == new.checkout:
        raise HubError("A store cannot be merged into itself.")
    context: dict[str, object] = {"checkout": new.checkout, "old": old.checkout}
    if request.method == "POST":
        try:
            shown = cleaned(ShownPlanForm(request.POST))
            plan = merge_plan(old.survey, steps.as_shown(new, shown["bases"]).survey)
            if plan.digest != shown["digest"] or not plan.changes:
                raise HubError(
                    "A store has changed since the preview. Nothing was written; check the new one."
                )
            steps.apply(new, plan, access.user_of(request), merged_from=old.checkout)
        except HubError as error:
            context["error"] = error
        else:
            scanner.request_scan()
            announce_step(request, new, f"Merged. The store of {old.checkout.key} is kept as it was.", plan)
            return redirect(new.checkout)
    return render(
        request, "curation/merge.html", context | plan_context(new, merge_plan(old.survey, new.survey))
    )
