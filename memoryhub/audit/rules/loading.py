"""Rules on memory that does not get to the model: past a cap, or in the wrong place."""

import os
from collections.abc import Iterator

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import WHO, Hit, counted, listing
from memoryhub.files.errors import Problem
from memoryhub.files.source import is_file, is_folder
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.prompt import Budget, Role
from memoryhub.runtimes.survey import Reach, Survey, Use


def _usage(budget: Budget) -> str:
    return f"{budget.used:,} of {budget.limit:,} {budget.unit}"


@rule("truncated-memory", Severity.WARNING, title="Text is lost to a cap")
def truncated_memory(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        for reader, candidate in document.uses:
            if candidate and (cut := candidate.cut):
                usage = listing(_usage(budget) for budget in candidate.budgets if budget.over)
                lost = f"{counted(cut.lost_lines, 'line')} ({counted(len(cut.lost.strip()), 'character')})"
                takes = "the instructions take" if document.kind is Kind.INSTRUCTIONS else "the memory takes"
                yield Hit(
                    document.path,
                    cut.line,
                    f"From here on, {lost} {'is' if cut.lost_lines == 1 else 'are'} lost to {WHO}"
                    + (f": {takes} {usage}." if usage else "."),
                    "Shorten the file, or put what matters first.",
                    evidence=cut.lost.strip(),
                    reach=document.reach_at(cut.line, cut.column),
                    readers=(reader,),
                )


@rule("near-limit", Severity.NOTE, title="Memory is close to a cap")
def near_limit(survey: Survey) -> Iterator[Hit]:
    for reader in survey.readers:
        # A section's files can share one budget: speak of it once, and not at all if one is cut.
        candidates = reader.candidates
        spoken = {(c.named_at, c.budgets) for c in candidates if c.cut}
        for candidate in candidates:
            budget = max(candidate.budgets, key=lambda budget: budget.share, default=None)
            shared = (candidate.named_at, candidate.budgets)
            reach = Use(reader, candidate).reach
            if budget and budget.near and reach is not Reach.UNLOADED and shared not in spoken:
                spoken.add(shared)
                told = " The model is already told that it is truncated." if budget.over else ""
                yield Hit(
                    os.path.normpath(candidate.path),
                    None,
                    f"The memory of {WHO} takes {_usage(budget)}. Nothing is lost yet.{told}",
                    "Trim it, or move detail to other files, before new text is cut.",
                    reach=reach,
                    readers=(reader,),
                )


def _misspellings(name: str) -> list[str]:
    """What a shift key, a space bar or Notepad makes of a name. Listing folders would send them to a hub."""
    stem, suffix = os.path.splitext(name)
    cases = [name.lower(), name.upper(), stem.title() + suffix, stem + suffix.upper()]
    return [
        each for each in (*cases, f"{name} ", f" {name}", f"{stem} {suffix}", f"{name}.txt") if each != name
    ]


def misnamed(survey: Survey) -> Iterator[tuple[Reader, str, str]]:
    """For each reader left without memory: a file that all but has the name it looks for, and that name."""
    for reader in survey.readers:
        tried = [candidate for candidate in reader.candidates if candidate.role is Role.MEMORY]
        if any(candidate.problem is not Problem.MISSING or candidate.named_at for candidate in tried):
            continue
        for folder, name in (os.path.split(candidate.path) for candidate in tried):
            if os.path.isabs(folder) and is_folder(survey.source, folder):
                paths = (os.path.normpath(os.path.join(folder, each)) for each in _misspellings(name))
                yield from ((reader, path, name) for path in paths if is_file(survey.source, path))


@rule("unloaded-memory", Severity.WARNING, title="Nothing loads this memory file")
def unloaded_memory(survey: Survey) -> Iterator[Hit]:
    for reader, path, name in misnamed(survey):
        yield Hit(
            path,
            None,
            f'This file is named "{os.path.basename(path)}", and only "{name}" loads for {WHO}.',
            f"Rename it to exactly {name}.",
            reach=Reach.UNLOADED,
            readers=(reader,),
        )
