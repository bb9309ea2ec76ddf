"""The files of one prompt, as its page lists them: those that load, those that load later, and the rest."""

import os
from typing import NamedTuple

from memoryhub.files.errors import Problem
from memoryhub.files.paths import printable
from memoryhub.runtimes.prompt import Fate
from projects.checkouts.looking import Look
from projects.web.presenting import Place, Preview
from projects.web.trees import depth_first

_MOST_SHOWN = 25  # Of one list. The others are folded.


class Branch(NamedTuple):
    place: Place
    depth: int
    imported_at: str  # The file and line that import it, if any do.


class Listing(NamedTuple):
    shown: list[Branch]
    folded: list[Branch]

    @classmethod
    def of(cls, branches: list[Branch]) -> "Listing":
        return cls(branches[:_MOST_SHOWN], branches[_MOST_SHOWN:])


class SessionFiles(NamedTuple):
    first: Listing  # At the start, with each import under its importer, whatever came of it.
    later: Listing
    skipped: Listing
    absent: list[Place]


def session_files(look: Look, preview: Preview) -> SessionFiles:
    places, resolve = preview.places, look.survey.source.resolve
    # Of several mentions of a file, its imports hang from the one that loads.
    ranked = sorted(enumerate(places), key=lambda pair: not pair[1].candidate.loads)
    numbers = {resolve(p.candidate.path): n for n, p in reversed(ranked) if os.path.isabs(p.candidate.path)}
    parents = {
        number: numbers.get(resolve(at.path))
        if place.candidate.is_import and (at := place.candidate.named_at)
        else None
        for number, place in enumerate(places)
    }
    first: list[Branch] = []
    later: list[Branch] = []
    skipped: list[Branch] = []
    absent, lists = [], [first]  # The list of the branch above, at each depth.
    for number, depth in depth_first(parents):
        place = places[number]
        candidate, at = place.candidate, place.candidate.named_at
        if candidate.problem is Problem.MISSING and not candidate.is_import:
            absent.append(place)
            continue
        if candidate.loads or candidate.cut:
            chosen = first
        elif candidate.fate is Fate.LATER:
            chosen = later
        else:
            chosen = lists[:depth][-1] if depth else first if candidate.fate is Fate.UNKNOWN else skipped
        lists[depth:] = [chosen]
        where = (
            printable(f"{look.workspace.short(at.path)}:{at.line or 1}") if at and candidate.is_import else ""
        )
        chosen.append(Branch(place, sum(above is chosen for above in lists[:depth]), where))
    return SessionFiles(Listing.of(first), Listing.of(later), Listing.of(skipped), absent)
