"""A standard's coverage in numbers."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, QuerySet

from projects.models import Checkout, Coverage, Standard
from projects.standards import coverage

State = Coverage.State


class Counts(NamedTuple):
    by_state: dict[State, int]  # Of readers, and only the states that some have.
    without_agent: int  # Of checkouts, as is the next.
    unchecked: int

    @property
    def readers(self) -> int:
        return sum(count for state, count in self.by_state.items() if state is not State.LEFT_OVER)

    @property
    def loaded(self) -> int:
        return self.by_state.get(State.LOADED, 0)

    @property
    def is_complete(self) -> bool:
        return set(self.by_state) == {State.LOADED} and not self.unchecked


def counts_of(standard: Standard, checkouts: QuerySet[Checkout]) -> Counts:
    counted = (
        coverage.rows_of(standard, checkouts).values_list("shown").annotate(Count("pk")).order_by("shown")
    )
    by_state = {State(state): count for state, count in counted}
    without_agent = by_state.pop(State.NO_AGENT, 0)
    return Counts(by_state, without_agent, coverage.unchecked(standard, checkouts).count())


def states_in(checkout: Checkout) -> list[tuple[Standard, list[tuple[State, int]]]]:
    """For a project's page: each standard, with how many of its readers are in each state."""
    rows = coverage.with_shown(checkout.coverage.exclude(state=State.NO_AGENT)).select_related("standard")
    found: dict[Standard, Counter[State]] = {}
    for row in rows.order_by("standard__name", "shown"):
        found.setdefault(row.standard, Counter())[State(row.shown)] += 1
    return [(standard, list(states.items())) for standard, states in found.items()]
