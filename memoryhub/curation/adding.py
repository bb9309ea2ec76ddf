"""Where a person's fact can go so that an agent loads it, and what the file then holds."""

import os
from typing import NamedTuple

from memoryhub.curation.onboarding.places import memory_folders
from memoryhub.curation.placing import for_the_end, on_top
from memoryhub.curation.plan import Change, appended, editable_text
from memoryhub.files.errors import Problem
from memoryhub.markdown.outline import new_entry
from memoryhub.runtimes.pizzapi import RUNTIME as PIZZAPI
from memoryhub.runtimes.pizzapi.stores import INDEX
from memoryhub.runtimes.prompt import Fate, Role
from memoryhub.runtimes.survey import Survey
from memoryhub.runtimes.workspace import KEYED_AREA


class Destination(NamedTuple):
    path: str
    readers: tuple[str, ...]  # Their names.
    is_pizzapis: bool = False  # Its index, which its own tools write to.


def uses_pizzapi(survey: Survey) -> bool:
    """A project that no agent reads yet may start with it. One that others read would get an idle store."""
    has_home = survey.workspace.store_in(KEYED_AREA) is not None
    return has_home and (not survey.readers or survey.reader(PIZZAPI.id) is not None)


def destinations(survey: Survey) -> list[Destination]:
    """The memory files that load, and for a reader that has none, the last place where it looks."""
    index = os.path.join(survey.workspace.store, INDEX) if uses_pizzapi(survey) else None
    readers: dict[str, list[str]] = {}
    for reader in survey.readers:
        memory = [c for c in reader.candidates if c.role is Role.MEMORY and os.path.isabs(c.path)]
        empty = [c for c in memory if c.fate is Fate.PASSED and c.problem in (None, Problem.MISSING)]
        paths = [candidate.path for candidate in [c for c in memory if c.loads] or empty[-1:]]
        if folders := [] if any(c.loads for c in memory) else memory_folders(reader):
            paths = [os.path.join(folders[0], INDEX)]
        for path in (survey.workspace.as_hub_sees(os.path.normpath(each)) for each in paths):
            readers.setdefault(path, []).append(reader.name)
    others = [Destination(path, tuple(names)) for path, names in readers.items() if path != index]
    others.sort(key=lambda each: -len(each.readers))
    return [Destination(index, (PIZZAPI.name,), is_pizzapis=True), *others] if index else others


def at_the_end(survey: Survey, path: str, entry: str) -> Change:
    """Not under the file's last heading, which is about something else."""
    text = editable_text(survey, path)
    return appended(path, text, for_the_end(text, [new_entry(entry)]))


def at_the_top(survey: Survey, path: str, entry: str) -> Change:
    text, document = editable_text(survey, path), survey.document_at(path)
    cut = document.cuts[0][1] if document and document.cuts else None
    after = on_top(text or "", [new_entry(entry)], cut)[0]
    return Change(path, None if text is None else text.encode(), after.encode())
