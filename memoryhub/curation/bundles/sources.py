"""The sources that make a checkout, or a bundle, look the same wherever it lies."""

import os
import stat as modes
from collections.abc import Mapping

from memoryhub.curation.bundles.bundle import Bundle
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import is_within, join, moved
from memoryhub.files.source import MAX_MEMORY_BYTES, Entry, File, Source, Stat, describe_size

# Where adapters are told that the checkout is. It can end up in a prompt, so it reads as a placeholder.
ROOT = "/⟨checkout⟩"
_OUTSIDE = "/⟨outside⟩"


def relative(path: str) -> str:
    return os.path.relpath(path, ROOT)


def placed(path: str, maps: Mapping[str, str]) -> str | None:
    """A path of the deployment as one under `ROOT`; None if no map covers it."""
    if is_within(path, ROOT):
        return path
    longest = max((key for key in maps if is_within(path, key)), key=len, default=None)
    return None if longest is None else moved(path, longest, join(ROOT, maps[longest]))


class Unpacked:
    """A bundle's files, at `ROOT`. Nothing else exists, and no disk is touched."""

    def __init__(self, bundle: Bundle) -> None:
        self._files: dict[str, bytes | None] = {join(ROOT, path): None for path in bundle.present}
        self._files |= {join(ROOT, path): data for path, data in bundle.files.items()}
        self._links = {join(ROOT, path): join(ROOT, target) for path, target in bundle.links.items()}
        self._folders: dict[str, list[Entry]] = {join(ROOT, path): [] for path in bundle.all_folders()}
        for path in sorted({*self._files, *self._links, *self._folders} - {ROOT}):
            above, name = os.path.split(path)
            self._folders[above].append(Entry(name, path in self._folders, path in self._links))

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        found, real = self.stat(path), self.resolve(path)
        if found.is_folder:
            raise Unreadable(path, Problem.DIRECTORY)
        if (data := self._files[real]) is None:
            raise Unreadable(path, Problem.FAILED, "its text is not in the bundle")
        if len(data) > limit and not partial:
            raise Unreadable(path, Problem.TOO_LARGE, f"the limit is {describe_size(limit)}")
        return File(data[:limit], real, found)

    def list(self, path: str) -> list[Entry]:
        if not self.stat(path).is_folder:
            raise Unreadable(path, Problem.MISSING)
        return self._folders[self.resolve(path)]

    def stat(self, path: str) -> Stat:
        real, passable = self._walk(path)
        if passable and real in self._folders:
            return Stat(modes.S_IFDIR | 0o755, 0, 0)
        if passable and real in self._files:
            return Stat(modes.S_IFREG | 0o644, len(self._files[real] or b""), 0)
        raise Unreadable(path, Problem.MISSING)

    def resolve(self, path: str) -> str:
        return self._walk(path)[0]

    def _walk(self, path: str) -> tuple[str, bool]:
        """Where a path leads, and whether each folder that it backs out of exists."""
        here, passable = "/", True
        for name in path.split("/"):
            if name == "..":
                here, passable = os.path.dirname(here), passable and here in self._folders
            elif name not in ("", "."):
                step = os.path.join(here, name)
                here = self._links.get(step, step)
        return here, passable


class Mounted:
    """A folder of another source, seen at `ROOT` and at each mapped path, with no file times."""

    def __init__(self, inner: Source, folder: str, maps: Mapping[str, str]) -> None:
        self._inner = inner
        self._folder = folder
        self._maps = maps

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        try:
            file = self._inner.read(self._inside(path), limit, partial=partial)
        except Unreadable as error:
            raise _renamed(error, path) from None
        return File(file.data, self.resolve(path), Stat(file.stat.mode, file.stat.size, 0))

    def list(self, path: str) -> list[Entry]:
        try:
            return self._inner.list(self._inside(path))
        except Unreadable as error:
            raise _renamed(error, path) from None

    def stat(self, path: str) -> Stat:
        try:
            found = self._inner.stat(self._inside(path))
        except Unreadable as error:
            raise _renamed(error, path) from None
        return Stat(found.mode, found.size, 0)

    def resolve(self, path: str) -> str:
        at = placed(path, self._maps)
        # Backing out of the checkout and into it again would depend on its folder's name.
        if at is not None and is_within(os.path.normpath(at), ROOT):
            real = self._inner.resolve(moved(at, ROOT, self._folder))
            if is_within(real, self._folder):
                return moved(real, self._folder, ROOT)
        return _OUTSIDE

    def _inside(self, path: str) -> str:
        if self.resolve(path) == _OUTSIDE:
            raise Unreadable(path, Problem.OUTSIDE)
        return moved(placed(path, self._maps) or ROOT, ROOT, self._folder)


def _renamed(error: Unreadable, path: str) -> Unreadable:
    renamed = Unreadable(path, error.problem)
    renamed.reason = error.reason
    return renamed


class Traced:
    """Notes what an adapter asks for, which is what a bundle must be able to answer."""

    def __init__(self, inner: Source) -> None:
        self._inner = inner
        self.texts: dict[str, bytes] = {}
        self.opened: set[str] = set()  # Read or listed, with or without success.
        self.asked: set[str] = set()

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        self.opened.add(path)
        self.asked.add(path)
        file = self._inner.read(path, limit, partial=partial)
        self.texts[path] = file.data
        return file

    def list(self, path: str) -> list[Entry]:
        self.opened.add(path)
        self.asked.add(path)
        return self._inner.list(path)

    def stat(self, path: str) -> Stat:
        self.asked.add(path)
        return self._inner.stat(path)

    def resolve(self, path: str) -> str:
        self.asked.add(path)
        return self._inner.resolve(path)
