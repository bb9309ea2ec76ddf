from typing import Any

from django import template

from projects.models import Checkout
from projects.operations.machines import joining
from projects.people import access

register = template.Library()


@register.simple_tag(takes_context=True)
def relatives(context: Any, checkout: Checkout) -> dict[str, list[Checkout]]:
    """The project's other checkouts, and the clones that could become some."""
    visible = access.current_checkouts(context.request).defer("stamps", "found_files")
    joined = visible.filter(project=checkout.project_id).exclude(pk=checkout.pk).order_by("machine", "pk")
    return {"joined": list(joined), "clones": joining.clones_of(checkout, visible)}


@register.filter
def pending_counts(checkout: Checkout) -> dict[str, int]:
    states = list(checkout.pending_edits.values_list("state", flat=True))
    return {"waiting": states.count("waiting"), "failed": len(states) - states.count("waiting")}
