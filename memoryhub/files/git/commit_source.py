"""A source that shows a repository's folder as a checkout of its current commit would have it."""

import os
import stat as modes
from collections.abc import Container

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.git.repository import Committed, Repository
from memoryhub.files.git.scratch import Scratch
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import MAX_MEMORY_BYTES, Entry, File, Source, Stat, describe_size

_LINK, _FOLDER = "120000", "040000"
_MOST_LINKS = 40


class CommitSource:
    """`disk` answers for submodules, and gives the text of the `unchanged` names, which may be filtered."""

    def __init__(
        self, repository: Repository, scratch: Scratch, disk: Source, unchanged: Container[str]
    ) -> None:
        self._repository = repository
        self._scratch = scratch
        self._disk = disk
        self._unchanged = unchanged
        self._folders: dict[str, dict[str, Committed]] = {}

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        real = self.resolve(path)
        name = os.path.relpath(real, self._repository.root)
        if self._is_in_submodule(real):
            return self._disk.read(real, limit, partial=partial)
        if (entry := self._existing(path)).kind != "blob":
            raise Unreadable(path, Problem.DIRECTORY)
        if name in self._unchanged:
            return self._disk.read(real, limit, partial=partial)
        data = self._scratch.checked_out(name, entry.id)
        if len(data) > limit and not partial:
            raise Unreadable(path, Problem.TOO_LARGE, f"the limit is {describe_size(limit)}")
        return File(data[:limit], real, Stat(int(entry.mode, 8), len(data), 0))

    def list(self, path: str) -> list[Entry]:
        if self._is_in_submodule(real := self.resolve(path)):
            return self._disk.list(real)
        if self._existing(path).kind != "tree":
            raise Unreadable(path, Problem.MISSING)
        return [Entry(n, e.kind != "blob", e.mode == _LINK) for n, e in self._entries(real).items()]

    def stat(self, path: str) -> Stat:
        if self._is_in_submodule(real := self.resolve(path)):
            return self._disk.stat(real)
        return Stat(modes.S_IFDIR, 0, 0) if self._existing(path).kind == "tree" else self._file_stat(path)

    def resolve(self, path: str) -> str:
        here, names, links = "/", path.split("/")[::-1], 0
        while names:
            step = os.path.normpath(os.path.join(here, names.pop()))
            entry = self._entry(step)
            if entry and entry.mode == _LINK and (links := links + 1) <= _MOST_LINKS:
                target = os.fsdecode(self._repository.blob(entry.id))
                here = "/" if target.startswith("/") else here
                names += target.split("/")[::-1]
            else:
                here = step
        return self._disk.resolve(here) if self._is_in_submodule(here) else here

    def _file_stat(self, path: str) -> Stat:
        entry = self._existing(path)
        return Stat(int(entry.mode, 8), self._repository.size_of(entry.id), 0)

    def _existing(self, path: str) -> Committed:
        entry = self._entry(self.resolve(path))
        if entry is None or entry.mode == _LINK:
            raise Unreadable(path, Problem.LOOP if entry else Problem.MISSING)
        return entry

    def _is_in_submodule(self, real: str) -> bool:
        return any((entry := self._entry(above)) and entry.kind == "commit" for above in ancestors(real))

    def _entry(self, real: str) -> Committed | None:
        root = self._repository.root
        if real == root:
            return Committed(_FOLDER, "tree", self._repository.layout.head)
        folder, name = os.path.split(real)
        return self._entries(folder).get(name) if is_within(real, root) else None

    def _entries(self, folder: str) -> dict[str, Committed]:
        if folder not in self._folders:
            entry = self._entry(folder)
            self._folders[folder] = self._repository.tree(entry.id) if entry and entry.kind == "tree" else {}
        return self._folders[folder]
