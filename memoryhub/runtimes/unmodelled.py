"""The files that no adapter explains, which are listed and checked all the same.

Discovery finds them and a survey only reads them, so that a sync sends no folder's listing for them.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import is_within
from memoryhub.files.source import Entry, Source, stat_or_none
from memoryhub.runtimes import unmodelled_places as places
from memoryhub.runtimes.adapter import Kind, Listed
from memoryhub.runtimes.unmodelled_places import Place
from memoryhub.runtimes.workspace import Workspace

# No runtime has this id. It stands beside theirs wherever it is noted what was searched for.
UNMODELLED = "unmodelled"
MOST_FILES = 2000  # In one workspace. Every look at a project reads them all.

_AT_ROOT = (
    *places.ROOT_PLACES,
    *(Place(path, "") for path in (*places.MEMORY_FOLDERS, *places.MEMORY_FILES)),
)
_FIRST_NAMES = frozenset(place.path.partition("/")[0] for place in places.PLACES)
_MEMORY_FOLDERS = tuple(f"{folder}/" for folder in places.MEMORY_FOLDERS)
_MISPLACED = "Agents load MEMORY.md and its topics from their stores, which are outside the repository."
_ANY_CASE = "An agent on macOS or Windows"

# Given a folder's real path and the names in it.
IsSkipped = Callable[[str, set[str]], bool]


def may_hold_some(folder: str, names: set[str], root: str) -> bool:
    """Quick, since discovery asks it of every folder."""
    if folder == root:
        return True
    return not _FIRST_NAMES.isdisjoint(names) and places.FOREIGN_FOLDERS.isdisjoint(
        folder.removeprefix(root).split("/")
    )


def find(source: Source, folder: str, names: set[str], root: str, is_skipped: IsSkipped) -> list[str]:
    """Those in the places that start at `folder`. `source` is confined to the project."""
    wanted, found = places.PLACES, []
    if folder == root:
        wanted += (*_AT_ROOT, *([places.AIDER_FILE] if places.AIDER_SETTINGS in names else []))
        found = [os.path.join(root, name) for name in names if meant_name(name)]
    search = _Search(source, folder, is_skipped)
    for place in wanted:
        if place.path.partition("/")[0] in names:
            search.start(place)
    return [*found, *search.finish()]


def nearest(paths: Iterable[str]) -> list[str]:
    """As many as a survey reads, and one more to show that some are left out. The deepest go first."""
    return sorted(set(paths), key=lambda path: (path.count("/"), path))[: MOST_FILES + 1]


class _Search:
    """Follows the links that stay in the project. One that leaves it is itself a find, to be reported."""

    def __init__(self, source: Source, top: str, is_skipped: IsSkipped) -> None:
        self._source = source
        self._top = top
        self._is_skipped = is_skipped
        self._found: list[str] = []
        # Links wait, so that a folder with two names is listed under its real one.
        self._folders: deque[tuple[str, Place]] = deque()
        self._links: deque[tuple[str, Place]] = deque()
        self._visited = {os.path.join(top, path) for path in places.CHECKOUTS}

    def start(self, place: Place) -> None:
        first = os.path.join(self._top, place.path.partition("/")[0])
        path = os.path.join(self._top, place.path)
        if self._is_skipped(self._source.resolve(first), set()):
            return
        if self._leaves(first):
            self._found += [first] if place.agent else []
        elif self._leaves(path):
            self._found.append(path)
        elif found := stat_or_none(self._source, path):
            if not found.is_folder:
                self._found.append(path)
            else:
                (self._folders if self._source.resolve(path) == path else self._links).append((path, place))

    def finish(self) -> list[str]:
        while (waiting := self._folders or self._links) and len(self._found) <= MOST_FILES:
            self._enter(*waiting.popleft())
        return self._found

    def _enter(self, folder: str, place: Place) -> None:
        real = self._source.resolve(folder)
        if real in self._visited:
            return
        self._visited.add(real)
        entries: list[Entry] = []
        with suppress(Unreadable):  # Discovery reports it, under its real name.
            entries = self._source.list(folder)
        if self._is_skipped(real, {entry.name for entry in entries}):
            return
        if is_within(self._top, real):  # A project that is itself a skill, and links to its own root.
            entries = [entry for entry in entries if entry.name == "SKILL.md"]
        for name, is_folder, is_link in sorted(entries):
            path = os.path.join(folder, name)
            if is_folder:
                self._folders.append((path, place))
            elif place.takes(name) and not (is_link and "." not in name):
                self._found.append(path)
            elif is_link and self._leaves(path):
                self._found += [] if os.path.splitext(name)[1] else [path]  # It may be a folder.
            elif is_link and (found := stat_or_none(self._source, path)):
                if found.is_folder:
                    self._links.append((path, place))
                elif place.takes(name):
                    self._found.append(path)

    def _leaves(self, path: str) -> bool:
        try:
            self._source.stat(path)
        except Unreadable as error:
            return error.problem is Problem.OUTSIDE
        return False


def meant_name(name: str) -> str | None:
    """For a name that just misses that of a file of instructions."""
    meant = places.MEANT_NAMES.get(name.strip().lower())
    return None if meant == name else meant


def is_agents_text(relative: str) -> bool:
    """Whether a file's own place and name mark it as instructions, whatever link or import leads to it."""
    place = _place_of(relative)
    return place is not None and (relative.endswith(place.path) or place.takes(os.path.basename(relative)))


def files_of(workspace: Workspace, is_modelled: Callable[[str], bool]) -> list[Listed]:
    return [
        file._replace(unmodelled="") if is_fallback and is_modelled(file.path) else file
        for file, is_fallback in _listed(workspace)[:MOST_FILES]
    ]


def first_left_out(workspace: Workspace) -> str | None:
    listed = _listed(workspace) if len(workspace.files) > MOST_FILES else []
    return listed[MOST_FILES][0].path if len(listed) > MOST_FILES else None


def _listed(workspace: Workspace) -> list[tuple[Listed, bool]]:
    return list(_sorted_out(workspace.root, workspace.files)) if workspace.root and workspace.files else []


def _sorted_out(root: str, files: Iterable[str]) -> Iterator[tuple[Listed, bool]]:
    for path in sorted(files, key=lambda path: (path.count("/"), path)):
        relative = path.removeprefix(root.rstrip("/") + "/")
        if place := _place_of(relative):
            yield Listed(path, Kind.OTHER, unmodelled=place.agent), place.is_fallback
        elif meant := meant_name(relative):
            loads_there = _ANY_CASE if relative.lower() == meant.lower() else ""
            yield Listed(path, Kind.INSTRUCTIONS, f"Agents look for the name {meant}.", loads_there), True
        elif relative in places.MEMORY_FILES or f"{relative}/".startswith(_MEMORY_FOLDERS):
            yield Listed(path, Kind.INSTRUCTIONS, _MISPLACED), False


@lru_cache(maxsize=4 * MOST_FILES)
def _place_of(relative: str) -> Place | None:
    """Other adapters' finds come this way too."""
    for place in (*places.ROOT_PLACES, places.AIDER_FILE):
        if f"{relative}/".startswith(f"{place.path}/"):
            return place
    path, (_, suffix) = f"/{relative}/", os.path.splitext(relative.lower())
    for place in places.PLACES:
        is_inside = f"/{place.path}/" in path and (not suffix or suffix in place.suffixes)
        is_link_above = path.endswith(f"/{place.path.partition('/')[0]}/")
        if is_inside or is_link_above:
            return place
    return None
