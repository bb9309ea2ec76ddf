"""Telling a finding that is gone from one that the audit cannot see now."""

from collections.abc import Iterable

from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.workspace import WORKSPACE_AREA
from projects.models import Checkout, Finding

BLINDING_RULES = ("invalid-manifest", "unreadable")


def is_out_of_sight(closed: Finding, checkout: Checkout, others: Iterable[Finding]) -> bool:
    """Whether it may have closed only because a file could not be examined. `others` are of its checkout."""
    if checkout.state != Checkout.State.ACTIVE and closed.name.partition("/")[0] not in STORE_KINDS:
        return True
    places = {closed.name, *(f"{WORKSPACE_AREA}/{manifest}" for manifest in closed.manifests)}
    # Nothing records what an unreadable file imports, so whatever closed in the same check counts.
    return any(
        other.name in places or (other.reopened_at or other.first_seen) == closed.closed_at
        for other in others
        if other.rule in BLINDING_RULES and not other.closed_at
    )
