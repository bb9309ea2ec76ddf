"""What the repository's instructions say already, and how far each line gets."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memoryhub.audit.hit import listing
from memoryhub.audit.secrets.masker import TextMasker
from memoryhub.curation.lessons.entries import Entry, entries_in
from memoryhub.curation.lessons.promoting import instructions_of
from memoryhub.runtimes.survey import Document, Reach
from projects.checkouts.looking import Look
from projects.models import Checkout


class Statement(NamedTuple):
    checkout: Checkout
    name: str
    line: int
    caveat: str  # Why not every agent of the team has it. Empty if the file loads it.
    is_proposed: bool


class Instructions:
    """Those of several looks, in order: the git remote, its open proposal, and a clone."""

    def __init__(self, looks: Iterable[Look], masker: TextMasker) -> None:
        self._found: dict[Entry, tuple[Look, Document]] = {}
        self._has_remote = False
        for look in looks:
            self._has_remote |= look.backend.proposes
            for document in instructions_of(look.survey):
                text = masker.known_only(look.mask(document.written_text))
                for entry in _entries(look.workspace.name_of(document.path), text):
                    self._found.setdefault(entry, (look, document))

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(self._found)

    def best_of(self, entries: Iterable[Entry]) -> Statement | None:
        return min(map(self._statement, entries), key=lambda each: bool(each.caveat), default=None)

    def nearest_of(self, entries: Sequence[Entry]) -> Statement | None:
        """For entries with a lesson's words, but not its headings."""
        if not entries:
            return None
        found, context = self._statement(entries[0]), " › ".join(entries[0].context)
        place = f"under “{context}”" if context else "without this heading"
        return found._replace(caveat=" and ".join(filter(None, [place, found.caveat])))

    def _statement(self, entry: Entry) -> Statement:
        look, document = self._found[entry]
        is_proposed = look.merged is not None
        last = entry.line + entry.text.rstrip().count("\n")
        cutting = [use.reader.name for use in document.uses if use.reach_at(last) is Reach.CUT]
        if is_proposed:
            caveat = "proposed, and not merged yet"
        elif cutting:
            caveat = f"past the cut for {listing(cutting)}"
        elif document.reach_at(entry.line) is not Reach.INJECTED:
            caveat = "not loaded at the start of a session"
        else:
            is_only_here = self._has_remote and not look.backend.proposes
            caveat = "in this clone, and not in the repository" if is_only_here else ""
        return Statement(look.checkout, entry.file, entry.line, caveat, is_proposed)


@lru_cache(maxsize=64)
def _entries(name: str, text: str) -> list[Entry]:
    return entries_in(name, text)
