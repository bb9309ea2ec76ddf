"""The files of one prompt, as its page lists them: those that load, those that load later, and the rest."""

from typing import NamedTuple

from memoryhub.files.paths import printable
from memoryhub.runtimes.outline import Node, outline_of
from memoryhub.runtimes.prompt import Budget, Candidate
from projects.checkouts.looking import Look
from projects.web.presenting import Place, Preview

_MOST_SHOWN = 25  # Of one list. The others are folded.


class Branch(NamedTuple):
    place: Place
    depth: int
    imported_at: str  # The file and line that import it, if any do.
    meters: list[tuple[Budget, int]]  # Each under the last file that fills it, with how many do.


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
    places = {place.candidate: place for place in preview.places}
    outline = outline_of(list(places), look.survey.source.resolve)
    fillers: dict[Budget, list[Candidate]] = {}
    for candidate in places:
        for budget in candidate.budgets:
            fillers.setdefault(budget, []).append(candidate)

    def branch(node: Node) -> Branch:
        at = node.candidate.imported_at
        where = printable(f"{look.workspace.short(at.path)}:{at.line or 1}") if at else ""
        meters = [(b, len(fillers[b])) for b in node.candidate.budgets if fillers[b][-1] == node.candidate]
        return Branch(places[node.candidate], node.depth, where, meters)

    first, later, skipped = (
        Listing.of(list(map(branch, nodes))) for nodes in (outline.first, outline.later, outline.skipped)
    )
    return SessionFiles(first, later, skipped, [places[candidate] for candidate in outline.absent])
