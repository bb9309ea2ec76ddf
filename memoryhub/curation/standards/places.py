"""The files in which a block might reach a reader, taken from where its adapter says that it looks."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from memoryhub.curation.importing import SHARED_NAME, is_flattened_link, is_personal
from memoryhub.curation.onboarding.places import memory_folders
from memoryhub.files.errors import Problem, WriteError
from memoryhub.runtimes.adapter import Kind, Reader, ReaderId
from memoryhub.runtimes.prompt import Fate, Role
from memoryhub.runtimes.registry import ADAPTER_OF
from memoryhub.runtimes.survey import Document, Survey

_FOLDER_INDEX = "MEMORY.md"


class Rank(NamedTuple):
    """What speaks against a file, the gravest first."""

    is_private: bool  # The team does not get it through git.
    is_capped: bool
    is_borrowed_text: bool  # A document that is imported, such as a README.
    is_new: bool
    is_unusual: bool  # Not the name that most agents read.
    depth: int


class Spot(NamedTuple):
    path: str
    rank: Rank
    lookers: frozenset[ReaderId]  # Those that look there.


def spots_for(
    survey: Survey, readers: Iterable[Reader], ignored_among: Callable[[Collection[str]], Collection[str]]
) -> list[Spot]:
    """Each file once, the best first. Only a draft can show whether it would load."""
    paths: dict[str, str] = {}
    lookers: dict[str, set[ReaderId]] = {}
    for reader in readers:
        for path in _looked_at(survey, reader):
            real = survey.source.resolve(path)
            if real not in paths or path == real:
                paths[real] = path
            lookers.setdefault(real, set()).add(reader.id)
    ignored = ignored_among(paths.values())
    spots = [Spot(p, rank_of(survey, p, ignored), frozenset(lookers[real])) for real, p in paths.items()]
    return sorted(spots, key=lambda spot: spot.rank)


def rank_of(survey: Survey, path: str, ignored: Collection[str] = ()) -> Rank:
    document, name = survey.document_at(path), os.path.basename(path)
    uses = [candidate for _, candidate in document.loads] if document else []
    return Rank(
        survey.workspace.store_at(path) is not None or is_personal(path) or path in ignored,
        # A budget that every instruction file shares is no reason to prefer one of them.
        any(candidate.budgets and candidate.role is Role.MEMORY for candidate in uses),
        name != SHARED_NAME and bool(uses) and all(candidate.is_import for candidate in uses),
        document is None,
        name != SHARED_NAME,
        path.count("/"),
    )


def _looked_at(survey: Survey, reader: Reader) -> Iterator[str]:
    workspace, adapter = survey.workspace, ADAPTER_OF[reader.runtime.id]
    paths = [
        candidate.path
        for candidate in reader.candidates
        if candidate.role in (Role.MEMORY, Role.CONTEXT) and os.path.isabs(candidate.path)
        if candidate.loads
        or candidate.cut
        or (candidate.fate is Fate.PASSED and candidate.problem in (None, Problem.MISSING))
    ]
    paths += [os.path.join(folder, _FOLDER_INDEX) for folder in memory_folders(reader)]
    if workspace.root and not reader.manifest_path:
        paths += [os.path.join(workspace.root, name) for name in (SHARED_NAME, *adapter.usual_files)]
    for path in dict.fromkeys(workspace.as_hub_sees(os.path.normpath(each)) for each in paths):
        store = workspace.store_at(path)
        # A store for all projects would carry the standard to those that were not chosen.
        if not (store and store.is_common) and _may_be_text_file(survey, path):
            yield path


def _may_be_text_file(survey: Survey, path: str) -> bool:
    try:
        survey.source.writable(path)
    except WriteError:
        return False
    return True


def refusal(survey: Survey, document: Document) -> str:
    """Why no block is written into a file. Empty if one may be."""
    name = survey.workspace.short(document.path)
    if document.locked_reason:
        return f"{name} cannot be changed. {document.locked_reason}"
    if document.encoding:
        return f"{name} is not UTF-8. Convert it first."
    if document.kind is Kind.INSTRUCTIONS and is_flattened_link(survey, document):
        return f"{name} is a link that a clone turned into a file. Restore the link."
    return ""
