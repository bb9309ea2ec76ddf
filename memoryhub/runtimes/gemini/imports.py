"""Expanding `@path` imports, in Gemini's two formats."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import is_file, stat_or_none
from memoryhub.files.text import decode
from memoryhub.runtimes.gemini import broken
from memoryhub.runtimes.gemini.broken import Failure
from memoryhub.runtimes.gemini.mentions import PUNCTUATION, Mention, mentions_in
from memoryhub.runtimes.gemini.notes import Notes, shortened
from memoryhub.runtimes.gemini.paths import percent_decoded, plain
from memoryhub.runtimes.gemini.place import Place
from memoryhub.runtimes.gemini.segments import framed, trimmed
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Origin, Role, Segment, joined, wrapper
from memoryhub.runtimes.sessions import unread_segment

MOST_LEVELS = 5
# Gemini has no limit, and five levels of imports multiply.
MOST_IMPORTS = 5000
_MOST_FILE_SIZES = 4  # All imported text together, in multiples of the largest file that is read.
_LONGEST_PATH = 4096
_ADDRESS = re.compile("(file|https?)://")


class Top(NamedTuple):
    """A context file, as far as its imports take after it."""

    path: str
    role: Role
    boundary: str
    closing_tags: tuple[str, ...] = ()
    condition: str = ""  # If it loads later.


class _Import(NamedTuple):
    importer: str
    mention: Mention
    path: str

    @property
    def where(self) -> Location:
        return Location(self.importer, self.mention.line)


@dataclass
class Importer:
    place: Place
    notes: Notes

    def __post_init__(self) -> None:
        self._imports_left = MOST_IMPORTS
        self._text_left = _MOST_FILE_SIZES * self.place.scope.most_bytes
        self._has_given_up = False
        self._mentions: dict[str, list[Mention]] = {}
        self._outcomes: dict[tuple[str, str], str | Failure | Unreadable] = {}

    def tree(self, top: Top, text: str) -> list[Segment]:
        return self._expanded(top, top.path, text, ())

    def flat(self, top: Top, text: str) -> list[Segment]:
        """Each file once and whole, the last import first. The top file goes by its folder's name."""
        folder = os.path.dirname(top.path)
        blocks, seen = [self._block(folder, top.path, text)], {folder}
        pending = list(self._imports_in(top, top.path, text))
        while pending:
            each = pending.pop()
            if each.path in seen and not _ADDRESS.match(each.mention.written):
                self._pass(top, each, "is already in the prompt", is_there=each.path != folder)
                continue
            outcome = self._follow(top, each, is_flat=True)
            if isinstance(outcome, str):
                seen.add(each.path)
                blocks.append(self._block(each.path, each.path, outcome))
                pending += self._imports_in(top, each.path, outcome)
            elif isinstance(outcome, Candidate):
                blocks.append([unread_segment(outcome)])
        return joined(blocks, "\n\n")

    def _block(self, label: str, path: str, text: str) -> list[Segment]:
        return framed(f"File: {self.place.seen(label)}", trimmed([Segment(text, Origin.FILE, path, 1)]))

    def _expanded(self, top: Top, path: str, text: str, chain: tuple[str, ...]) -> list[Segment]:
        segments, start, line = [], 0, 1
        for each in self._imports_in(top, path, text):
            if len(chain) == MOST_LEVELS:
                self._too_deep(top, each)
                continue
            segments.append(Segment(text[start : each.mention.start], Origin.FILE, path, line))
            segments += self._replacement(top, each, chain)
            start, line = each.mention.end, each.mention.line
        segments.append(Segment(text[start:], Origin.FILE, path, line))
        return [segment for segment in segments if segment.text]

    def _replacement(self, top: Top, each: _Import, chain: tuple[str, ...]) -> list[Segment]:
        written = each.mention.written
        if each.path in chain:
            self._pass(top, each, "is already being imported", is_there=True)
            return [wrapper(f"<!-- File already processed: {written} -->")]
        outcome = self._follow(top, each, is_flat=False)
        if isinstance(outcome, Candidate):
            return [unread_segment(outcome)]
        if isinstance(outcome, Failure):
            error = outcome.error.format(path=self.place.seen(each.path))
            return [wrapper(f"<!-- Import failed: {written} - {error} -->")]
        return [
            wrapper(f"<!-- Imported from: {written} -->\n"),
            *self._expanded(top, each.path, outcome, (*chain, each.path)),
            wrapper(f"\n<!-- End of import from: {written} -->"),
        ]

    def _imports_in(self, top: Top, path: str, text: str) -> Iterator[_Import]:
        if path not in self._mentions:
            self._mentions[path] = list(islice(mentions_in(text), MOST_IMPORTS + 1))
        folder = os.path.dirname(path)
        for mention in self._mentions[path]:
            if self._imports_left <= 0 or self._text_left <= 0:
                self._give_up(top, Location(path, mention.line))
                return
            # A path of many parts costs the file system as much as many paths.
            self._imports_left -= 1 + mention.written.count("/", 0, _LONGEST_PATH) // 16
            yield _Import(path, mention, self.place.resolved(folder, mention.written))

    def _follow(self, top: Top, each: _Import, *, is_flat: bool) -> str | Failure | Candidate:
        """The imported text, or why Gemini gets none, or the candidate of a file that is not read."""
        outcome = self._outcome(top, each)
        role = _role_of_imports(top)
        if isinstance(outcome, Unreadable):
            return self.notes.unread(outcome, role, each.where, top.condition, is_import=True)
        if isinstance(outcome, Failure):
            self._fail(top, each, outcome, is_flat=is_flat)
            return outcome
        self._text_left -= len(outcome)
        fate, reason = Fate.LOADED, f"is imported by {self._short(each.importer)}"
        if top.condition:
            fate, reason = Fate.LATER, top.condition
        candidate = Candidate(each.path, fate, reason, role, named_at=each.where, is_import=True)
        self.notes.candidates.append(replace(candidate, closing_tags=top.closing_tags))
        return outcome

    def _outcome(self, top: Top, each: _Import) -> str | Failure | Unreadable:
        if _ADDRESS.match(each.mention.written):
            return broken.ADDRESS
        key = (top.boundary, each.path)
        if key not in self._outcomes:
            self._outcomes[key] = self._open(top, each.path)
        return self._outcomes[key]

    def _open(self, top: Top, path: str) -> str | Failure | Unreadable:
        scope, decoded = self.place.scope, plain(percent_decoded(path))
        if len(path) >= _LONGEST_PATH:
            return broken.TOO_LONG if is_within(decoded, top.boundary) else broken.OUT_OF_BOUNDS
        if "\0" in decoded or not is_within(scope.source.resolve(decoded), scope.host.resolve(top.boundary)):
            return broken.OUT_OF_BOUNDS
        try:
            scope.source.stat(path)  # The source refuses to read a credentials file, even an absent one.
            return decode(scope.source.read(path, scope.most_bytes).data)
        except Unreadable as error:
            if error.problem is Problem.MISSING:
                nearest = next(filter(None, (stat_or_none(scope.source, up) for up in ancestors(path))), None)
                return broken.BELOW_FILE if nearest and not nearest.is_folder else broken.MISSING
            return broken.BY_PROBLEM.get(error.problem, error)

    def _fail(self, top: Top, each: _Import, failure: Failure, *, is_flat: bool) -> None:
        mention = each.mention
        bare = each.path.rstrip(PUNCTUATION)
        has_stray_end = failure is broken.MISSING and bare != each.path and self._is_readable(top, bare)
        if failure is broken.MISSING and mention.looks_like_path:
            missing = Unreadable(each.path, Problem.MISSING)
            self.notes.candidates.append(
                Candidate.unread(missing, _role_of_imports(top), each.where, is_import=True)
            )
        else:
            self._pass(top, each, failure.reason, is_there=False)
        if self._is_projects(top) and (mention.looks_like_path or has_stray_end or not is_flat):
            self.notes.flaws.append(
                broken.failed(each.where, mention, failure, is_flat=is_flat, has_stray_end=has_stray_end)
            )

    def _too_deep(self, top: Top, each: _Import) -> None:
        """Words that name no file stay as they are, which harms nothing."""
        if self._is_readable(top, each.path):
            self._pass(top, each, f"is more than {MOST_LEVELS} imports deep", is_there=True)
            if self._is_projects(top):
                self.notes.too_deep[broken.too_deep(each.where, each.mention, MOST_LEVELS)] = each.path

    def _is_readable(self, top: Top, path: str) -> bool:
        return is_within(path, top.boundary) and is_file(self.place.scope.source, path)

    def _pass(self, top: Top, each: _Import, reason: str, *, is_there: bool) -> None:
        """What is no file of the project goes by its spelling, so that no document is made of it."""
        path = each.path if is_there else f"@{shortened(each.mention.written)}"
        self.notes.candidates.append(
            Candidate(path, Fate.PASSED, reason, _role_of_imports(top), named_at=each.where, is_import=True)
        )

    def _give_up(self, top: Top, where: Location) -> None:
        if not self._has_given_up:
            self._has_given_up = True
            if not top.condition:
                self.notes.unknowns.append(
                    f"MemoryHub stopped following imports at {self._short(where.path)}:{where.line}, since "
                    "they are too many or too large. Gemini goes on."
                )
            if self._is_projects(top):
                self.notes.flaws.append(broken.too_many(where))

    def _is_projects(self, top: Top) -> bool:
        return top.role in (Role.CONTEXT, Role.MEMORY)

    def _short(self, path: str) -> str:
        return shortened(self.place.scope.workspace.short(path))


def _role_of_imports(top: Top) -> Role:
    """Only the index itself is where new memory goes."""
    return Role.CONTEXT if top.role is Role.MEMORY else top.role
