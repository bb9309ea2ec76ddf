"""Saying what a change did, from the files as they are afterwards and the prompts that they give."""

from collections.abc import Iterable, Sequence

from django.contrib import messages
from django.http import HttpRequest

from memoryhub.curation.arrival import arrival, pushed_out
from memoryhub.curation.plan import Aim
from memoryhub.files.paths import printable
from memoryhub.runtimes.survey import Reach
from projects.checkouts.looking import Look
from projects.edits import patches, plans


def displaced(before: Look, after: Look, paths: Iterable[str]) -> list[str]:
    """A sentence for each file in which a change pushes other lines past the cut."""
    counts = {path: pushed_out(before.survey, after.survey, path) for path in paths}
    return [
        f"It pushes {count:,} other line{'s' * (count > 1)} of {printable(before.workspace.short(path))} "
        "past the cut."
        for path, count in counts.items()
        if count
    ]


def announce_arrival(
    request: HttpRequest, before: Look, done: str, aims: Sequence[Aim], enough: Reach = Reach.INJECTED
) -> None:
    """Say `done`, unless the change still waits, and how far its text gets. Less than `enough` warns."""
    waits, paths = before.backend.pending_note, [aim.path for aim in aims]
    after = plans.as_expected(before, paths) if aims else before
    arrivals = [arrival(after.survey, *aim) for aim in aims]
    words = [*dict.fromkeys(each.words for each in arrivals), *displaced(before, after, paths)]
    if any(patches.is_tracked_area(before, path) for path in paths):
        words.append("It ships only once it is committed.")
    lead = (f"{waits} Once it has:" if words else waits) if waits else done
    if any(each.reach not in (enough, Reach.INJECTED) for each in arrivals):
        level = messages.WARNING
    else:
        level = messages.INFO if waits else messages.SUCCESS
    messages.add_message(request, level, " ".join([lead, *words]))
