"""A standard's readers as of this moment, for a script. Pages show the stored rows."""

from collections.abc import Collection, Iterator

from projects import standards
from projects.checkouts.folders import registered
from projects.checkouts.looking import OutOfReach, look
from projects.models import Checkout, Coverage, Standard
from projects.standards import coverage

State = Coverage.State


def readers_now(standard: Standard, only: Collection[Checkout] = ()) -> Iterator[dict[str, str | None]]:
    folders = registered()
    for checkout in only or standards.checkouts_of(standard).order_by("key", "pk"):
        try:
            rows = coverage.Checker(look(checkout, folders)).check(standard, is_meant=True).rows
        except OutOfReach as error:
            rows = coverage.out_of_reach(standard, checkout, str(error)).rows
        for row in rows:
            if (state := row.shown) != row.state:
                row.detail = checkout.backend.pending_note if row.edit else checkout.problem
            if state is not State.NO_AGENT:
                yield {
                    "project": checkout.key,
                    "machine": checkout.machine or None,
                    "runtime": row.runtime or None,
                    "reader": row.reader or None,
                    "manifest": row.manifest or None,
                    "state": state.name.lower(),
                    "file": row.name or None,
                    "detail": row.detail or None,
                }
