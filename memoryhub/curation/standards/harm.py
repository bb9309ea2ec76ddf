"""What placing a block takes out of the prompts."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.curation.standards import Drafts, Ground, Wording, writing
from memoryhub.curation.standards.reach import holders, plain_lines
from memoryhub.files.paths import is_within
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.prompt import Origin, Role
from memoryhub.runtimes.survey import Survey

_LARGEST_BLOCK = 8_200  # Bytes, at four for each character.


class Loss(NamedTuple):
    reader: str  # Its name.
    path: str
    line: str


class Trial(NamedTuple):
    drafts: Drafts
    survey: Survey  # With those.


def losses(ground: Ground, before: Trial, after: Trial, wording: Wording) -> list[Loss]:
    """The lines that a reader gets before and not afterwards, apart from the standard's own."""
    found = list(_lost(before.survey, after.survey, wording))
    known = {(loss.path, loss.line) for loss in found}
    for folder in _crowded_folders(ground.survey):
        there = (ground.started_in(folder, trial.drafts) for trial in (before, after))
        for reader, path, line in _lost(next(there), next(there), wording):
            if (path, line) not in known:
                found.append(Loss(f"{reader} in {ground.survey.workspace.short(folder)}/", path, line))
    return found


def hidden_by(before: Survey, after: Survey) -> str:
    """Names a file that a reader would stop loading, and not for a cap. Empty if there is none."""
    now = {(r.id, after.source.resolve(c.path)) for r, c in after.candidates() if c.loads or c.cut}
    for reader, candidate in before.candidates():
        if candidate.loads and (reader.id, before.source.resolve(candidate.path)) not in now:
            return f"{before.workspace.short(candidate.path)} from {reader.name}"
    return ""


def _crowded_folders(survey: Survey) -> list[str]:
    """Where a session's files, with those of the root, come near a budget that they share."""
    shared = [c for r, c in survey.candidates() if c.role is Role.CONTEXT and not r.manifest_path]
    if not (limit := min((budget.limit for each in shared for budget in each.budgets), default=0)):
        return []
    sizes = Counter[str]()
    for document in survey.documents.values():
        if document.kind is Kind.INSTRUCTIONS and document.file:
            folder = os.path.dirname(document.path)
            sizes[folder] = max(sizes[folder], len(document.file.data))
    return [
        folder
        for folder in sizes
        if folder != survey.workspace.root
        and sum(size for above, size in sizes.items() if is_within(folder, above)) + _LARGEST_BLOCK > limit
    ]


def _lost(before: Survey, after: Survey, wording: Wording) -> Iterator[Loss]:
    own_before, own_after = _own_lines(before, wording), _own_lines(after, wording)
    for reader in before.readers:
        if later := after.reader(*reader.id):
            gone = _other_lines(reader, own_before) - _other_lines(later, own_after)
            yield from (Loss(reader.name, path, line) for path, line in gone)


def _own_lines(survey: Survey, wording: Wording) -> Counter[str]:
    """Those that would go with the standard's blocks."""
    own = Counter[str]()
    for document in holders(survey, wording):
        rest = writing.removed(document.text, wording).text or ""
        own += Counter(plain_lines(document.text)) - Counter(plain_lines(rest))
    return own


def _other_lines(reader: Reader, own: Counter[str]) -> Counter[tuple[str, str]]:
    found = Counter[tuple[str, str]]()
    for prompt in reader.prompts:
        left = own.copy()
        for segment in (each for each in prompt.whole if each.origin is Origin.FILE):
            lines = [
                (line.strip(), plain) for line in segment.text.splitlines() for plain in plain_lines(line)
            ]
            for number, (line, plain) in enumerate(lines, 1):
                if number == len(lines) and not left[plain]:  # A cut may have left only its start.
                    plain = next((each for each in +left if each.startswith(plain)), plain)
                if left[plain] > 0:
                    left[plain] -= 1
                else:
                    found[segment.path or "", line] += 1
    return found
