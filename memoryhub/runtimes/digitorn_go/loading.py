"""Reading a section's files and folders, under the file cap and the memory budget."""

import os
from dataclasses import replace

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import File, Source, stat_or_none
from memoryhub.files.text import decode
from memoryhub.runtimes.prompt import (
    Budget,
    Candidate,
    Cut,
    Fate,
    Location,
    Origin,
    Segment,
    joined,
    placeholder,
    wrapper,
)

MAX_FILE_BYTES = 102_400
MEMORY_BUDGET_BYTES = 4000
CLOSING_TAG = "</system-reminder>"

_MARKER = "\n[… truncated]"
_SKIPPED = "[{} memory file(s) not injected — budget exhausted. Use filesystem.read to load them.]"
_PREFIX_ORDER = ("feedback_", "project_", "user_", "reference_")
_OS_ERRORS = {
    Problem.MISSING: "open {}: no such file or directory",
    Problem.DIRECTORY: "read {}: is a directory",
    Problem.LOOP: "open {}: too many levels of symbolic links",
}


class Loader:
    """Loads for one section, noting the fate of each file."""

    def __init__(self, source: Source, named_at: Location, *, optional: bool) -> None:
        self._source = source
        self._named_at = named_at
        self._optional = optional
        self.candidates: list[Candidate] = []

    def files(self, listed: list[tuple[str, str]], *, headed: bool) -> list[Segment]:
        """`listed` pairs each path as the manifest has it with the absolute one."""
        parts = []
        for written, path in listed:
            try:
                body = self._capped(path, self._source.read(path), MAX_FILE_BYTES)
            except Unreadable as error:
                parts.append(self._failed(error, f"file: {written}"))
            else:
                parts.append([_heading(path), *body] if headed else body)
        return joined(filter(None, parts), "\n\n")

    def folder(self, path: str) -> list[Segment]:
        budgeted = "memory" in os.path.basename(path).lower()
        try:
            entries = self._source.list(path)
        except Unreadable as error:
            silent = budgeted and error.problem is Problem.MISSING
            failure = self._failed(error, f"dir: {path}")
            return [] if silent else failure
        names = [e.name for e in entries if e.name.lower().endswith(".md") and not e.is_folder]
        names.sort(key=lambda name: (not _is_index(name), os.fsencode(name)))
        paths = [os.path.join(path, name) for name in names]
        return (
            self._within_budget(paths)
            if budgeted
            else self.files([(p, p) for p in paths], headed=len(paths) > 1)
        )

    def _within_budget(self, paths: list[str]) -> list[Segment]:
        first, parts, left, skipped, wanted = len(self.candidates), [], MEMORY_BUDGET_BYTES, 0, 0
        for path in sorted(paths, key=self._rank):
            try:
                file = self._source.read(path)
            except Unreadable as error:
                failure = self._failed(error, "")
                parts += [] if error.problem.stops_every_reader else [failure]
                continue
            heading = _heading(path)
            wanted += len(file.data) + len(heading.text.encode())
            if len(file.data) <= left or (_is_index(os.path.basename(path)) and left > 0):
                parts.append([heading, *self._capped(path, file, left)])
                left -= sum(len(segment.text.encode()) for segment in parts[-1])
            else:
                skipped += 1
                text = decode(file.data)
                lost = Cut(0, 1, 0, text) if text.strip() else None
                self._note(path, Fate.PASSED, "does not fit what is left of the memory budget", lost)
        if skipped:
            parts.append([Segment(_SKIPPED.format(skipped), Origin.MARKER)])
        budgets = (Budget(wanted, MEMORY_BUDGET_BYTES, "bytes"),)
        self.candidates[first:] = [replace(c, budgets=budgets) for c in self.candidates[first:]]
        return joined(parts, "\n\n")

    def _rank(self, path: str) -> tuple[int, int]:
        name = os.path.basename(path)
        group = next(
            (n for n, prefix in enumerate(_PREFIX_ORDER) if name.startswith(prefix)), len(_PREFIX_ORDER)
        )
        found = stat_or_none(self._source, path)
        return -1 if _is_index(name) else group, -(found.modified_ns if found else 0)

    def _capped(self, path: str, file: File, limit: int) -> list[Segment]:
        kept, cut = file.data, None
        if len(kept) > limit:
            newline = kept.rfind(b"\n", 0, limit)
            kept = kept[: newline if newline > 0 else limit]
            text, shown = decode(file.data), decode(kept)
            # A character that the cap splits is not whole in what is shown.
            cut = Cut.at(text, len(shown) if text.startswith(shown) else len(shown) - 1)
        self._note(path, Fate.LOADED, "is in a section", cut, Budget(len(file.data), MAX_FILE_BYTES, "bytes"))
        marker = [Segment(_MARKER, Origin.MARKER)] if len(file.data) > limit else []
        return [Segment(decode(kept), Origin.FILE, path, 1), *marker]

    def _note(self, path: str, fate: Fate, reason: str, cut: Cut | None, *budgets: Budget) -> None:
        self.candidates.append(
            Candidate(
                path,
                fate,
                reason,
                named_at=self._named_at,
                cut=cut,
                budgets=budgets,
                closing_tags=(CLOSING_TAG,),
            )
        )

    def _failed(self, error: Unreadable, subject: str) -> list[Segment]:
        self.candidates.append(Candidate.unread(error, named_at=self._named_at))
        if error.problem not in _OS_ERRORS:
            return [placeholder(f"not read: {printable(error.path)} {error.reason}")]
        if self._optional:
            return []
        cause = _OS_ERRORS[error.problem].format(error.path)
        if error.problem is Problem.MISSING and self._passes_through_a_file(error.path):
            cause = f"open {error.path}: not a directory"
        return [wrapper(printable(f"[{subject} — {cause}]"))]

    def _passes_through_a_file(self, path: str) -> bool:
        while (found := stat_or_none(self._source, path)) is None and path != "/":
            path = os.path.dirname(path)
        return found is not None and not found.is_folder


def _is_index(name: str) -> bool:
    return name.lower() == "memory.md"


def _heading(path: str) -> Segment:
    return wrapper(f"## {printable(os.path.basename(path))}\n")
