"""The states of readers, and the diffs that a plan has stored."""

from django import template

from projects.models import Coverage
from projects.web import presenting

register = template.Library()
register.filter("diff_rows", presenting.rows_of)


@register.filter
def coverage_state(number: int) -> Coverage.State:
    return Coverage.State(number)
