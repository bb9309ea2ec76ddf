"""The table's files: in groups, with imports under their importers."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from memoryhub.files.errors import Problem
from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.outline import depth_first
from memoryhub.runtimes.prompt import Fate
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.survey import Document
from memoryhub.runtimes.workspace import OUTSIDE_AREA
from projects.checkouts.history import modified_at
from projects.checkouts.looking import Look
from projects.web import presenting
from projects.web.who_gets_what.columns import Agent, Column
from projects.web.who_gets_what.verdicts import Gets, Verdict, verdict_on

_INSTRUCTIONS, _APPS, _RULES = "Instructions", "App memory and prompts", "Rules"
_SUBFOLDERS, _OUTSIDE, _OTHERS = "In subfolders", "Outside the project", "Not modelled"
_STORES = {area: f"{kind.runtime.name}’s memory" for area, kind in STORE_KINDS.items()}
_GROUPS = (_INSTRUCTIONS, *_STORES.values(), _APPS, _RULES, _SUBFOLDERS, _OUTSIDE, _OTHERS)
_BY_KIND = {
    Kind.DIGITORN: _APPS,
    Kind.PINNED: _APPS,
    Kind.TEMPLATE: _APPS,
    Kind.RULES: _RULES,
    Kind.OTHER: _OTHERS,
}
_SHOWN_OF_MANY, _FEWEST_FOLDED = 5, 4


class Cell(NamedTuple):
    column: Column
    verdicts: list[Verdict]
    offers_fix: bool


class Line(NamedTuple):
    name: str
    url: str | None
    document: Document | None  # None for a file that has no page, such as one of the user's own.
    notes: list[str]
    modified: datetime | None
    depth: int
    cells: list[Cell]
    is_folded: bool = False

    @property
    def is_unmodelled(self) -> bool:
        """No column has anything to say of it."""
        found = {verdict.gets for cell in self.cells for verdict in cell.verdicts}
        is_other = self.document is not None and self.document.kind is Kind.OTHER
        return is_other and found <= {Gets.UNMODELLED}


class Group(NamedTuple):
    title: str
    lines: list[Line]

    @property
    def folded(self) -> int:
        return sum(line.is_folded for line in self.lines)


def groups_of(look: Look, columns: Sequence[Column], fixable: Mapping[str, str]) -> list[Group]:
    """`fixable` has, by a runtime's id, the real path of the file that a fix would make it load."""
    agents = [agent for column in columns for agent in column.agents]
    real_paths = _real_paths(look, agents)
    by_real = {real: path for path, real in reversed(real_paths.items())}
    importers = {path: by_real.get(_importer(agents, real)) for path, real in real_paths.items()}
    groups: dict[str, list[Line]] = {title: [] for title in _GROUPS}
    title = _INSTRUCTIONS
    for path, depth in depth_first(importers):
        document, real = look.survey.documents.get(path), real_paths[path]
        title = title if depth else _title(look, path, document, agents)
        cells = [
            Cell(
                column,
                [verdict_on(agent, path, real, document) for agent in column.agents],
                bool(column.agent and fixable.get(column.agent.reader.runtime.id) == real),
            )
            for column in columns
        ]
        name, url = printable(look.workspace.short(path)), presenting.file_url(look, path)
        modified = modified_at(document.file.stat) if document and document.file else None
        groups[title].append(Line(name, url, document, _notes(look, document), modified, depth, cells))
    return [Group(title, _with_folds(lines)) for title, lines in groups.items() if lines]


def _real_paths(look: Look, agents: Sequence[Agent]) -> dict[str, str]:
    """Of each document, and of what else an agent gets, or may."""
    found = {path: document.real_path for path, document in look.survey.documents.items()}
    known = set(found.values())
    for agent in (agent for agent in agents if agent.reader.manifest_path is None):
        for real, uses in agent.uses.items():
            for candidate in (candidate for _, candidate in uses if candidate and real not in known):
                if candidate.fate is not Fate.PASSED and candidate.problem is not Problem.NOT_SENT:
                    found[look.workspace.as_hub_sees(os.path.normpath(candidate.path))] = real
                    known.add(real)
    return found


def _importer(agents: Sequence[Agent], real: str) -> str:
    """The real path of a file that imports it, if no agent looks for it by itself."""
    found = ""
    for agent in agents:
        for _, candidate in agent.uses.get(real, ()):
            if not (candidate and candidate.is_import and candidate.named_at):
                return ""
            found = found or agent.look.survey.source.resolve(candidate.named_at.path)
    return found


def _title(look: Look, path: str, document: Document | None, agents: Sequence[Agent]) -> str:
    area, _, relative = look.workspace.name_of(path).partition("/")
    if area in _STORES:
        return _STORES[area]
    if (
        document
        and document.kind in _BY_KIND
        and (document.kind is not Kind.PINNED or _is_for_apps(document))
    ):
        return _BY_KIND[document.kind]
    if area == OUTSIDE_AREA:
        return _OUTSIDE
    uses = (use for agent in agents for use in agent.uses.get(document.real_path if document else path, ()))
    is_nested = "/" in relative and not relative.startswith(".")
    return _SUBFOLDERS if is_nested and not any(c and c.loads for _, c in uses) else _INSTRUCTIONS


def _is_for_apps(document: Document) -> bool:
    return not document.uses or any(reader.manifest_path for reader, _ in document.uses)


def _notes(look: Look, document: Document | None) -> list[str]:
    if document is None:
        return []
    notes = []
    if document.is_link:
        is_shown = document.file is not None
        notes.append(f"a link to {look.workspace.short(document.real_path)}" if is_shown else "a link")
    if document.encoding:
        notes.append("not UTF-8")
    if printable(document.path) != document.path:
        notes.append("Its name is not UTF-8; rename it to open it.")
    return notes


def _with_folds(lines: list[Line]) -> list[Line]:
    """A long group shows its first files, and each that is cut, unread or can be fixed."""

    def stands_out(line: Line) -> bool:
        is_cut = any(verdict.gets is Gets.CUT for cell in line.cells for verdict in cell.verdicts)
        return is_cut or bool(line.document and line.document.error) or any(c.offers_fix for c in line.cells)

    tops = [index for index, line in enumerate(lines) if not line.depth]
    shown = {*range(_SHOWN_OF_MANY), *tops[:_SHOWN_OF_MANY]}
    folded = [
        line._replace(is_folded=index not in shown and not stands_out(line))
        for index, line in enumerate(lines)
    ]
    return folded if sum(line.is_folded for line in folded) >= _FEWEST_FOLDED else lines
