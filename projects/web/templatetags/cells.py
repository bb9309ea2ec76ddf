"""The cells of the project list, and the options of a filter."""

from collections.abc import Iterable, Sequence

from django import template
from django.utils.safestring import SafeString

from projects.models import AppSummary, Checkout
from projects.web.templatetags.hub import icon, review_status, severity, visible
from projects.web.templatetags.markup import NOTHING, joined, markup

register = template.Library()
_MOST_APPS = 4


@register.simple_tag
def finding_counts(checkout: Checkout) -> SafeString:
    counts = {"error": checkout.errors, "warning": checkout.warnings, "note": checkout.notes}
    pieces = [severity(level, count) for level, count in counts.items() if count]
    if checkout.problem or not checkout.indexed_by or not checkout.is_readable:
        pieces.append(SafeString('<span class="muted">Not checked</span>'))
    elif names := ", ".join(checkout.unchecked_names):
        pieces.append(markup('<span class="muted">Not checked: {}</span>', names))
    elif not pieces:
        pieces.append(markup('<span class="muted with-icon">{}None</span>', icon("check")))
    return markup('<span class="counts">{}</span>', joined(pieces))


@register.simple_tag
def app_statuses(checkout: Checkout, apps: Sequence[tuple[str, str]]) -> SafeString:
    """From each app's name and review status. One that is drifted or revoked is never left out."""
    is_known = checkout.is_readable and not checkout.problem
    pieces = [
        markup(
            '<div class="hint review-app">{} {}</div>',
            visible(name),
            review_status(status) if is_known else "",
        )
        for index, (name, status) in enumerate(apps)
        if index < _MOST_APPS or status in (AppSummary.ReviewStatus.DRIFTED, AppSummary.ReviewStatus.REVOKED)
    ]
    if len(apps) > _MOST_APPS:
        pieces.append(
            markup('<a class="hint" href="{}">All {} apps</a>', checkout.get_absolute_url(), len(apps))
        )
    return joined(pieces)


@register.simple_tag
def options(values: Iterable[str], chosen: str) -> SafeString:
    return joined(markup("<option{}>{}</option>", " selected" if v == chosen else NOTHING, v) for v in values)
