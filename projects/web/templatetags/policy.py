"""What the policy leaves unchecked, for any page that lists findings."""

from django import template

from projects.findings import exclusions
from projects.models import Checkout
from projects.people import access

register = template.Library()


@register.inclusion_tag("audit/_excluded.html", takes_context=True)
def excluded_files(context: template.RequestContext, checkout: Checkout | None = None) -> dict[str, object]:
    """In one admitted checkout, or in all that the request sees."""
    checkouts = (
        Checkout.objects.filter(pk=checkout.pk) if checkout else access.current_checkouts(context.request)
    )
    return {"unchecked": exclusions.unchecked_in(checkouts), "checkout": checkout}
