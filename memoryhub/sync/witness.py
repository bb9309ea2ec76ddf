"""Noting what is asked of a disk, and what it answers."""

from collections.abc import Container

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import MAX_MEMORY_BYTES, Entry, File, Source, Stat


class Witness:
    """A source that keeps its first answer about each path. It will not list the `unlisted` folders."""

    def __init__(self, inner: Source, unlisted: Container[str] = ()) -> None:
        self._inner = inner
        self._unlisted = unlisted
        self.reals: dict[str, str] = {}
        self.stats: dict[str, Stat] = {}
        self.absent: dict[str, Problem] = {}
        self.files: dict[str, File] = {}
        self.listings: dict[str, list[Entry]] = {}
        self.problems: dict[str, Problem] = {}
        self.read_as: dict[str, set[str]] = {}

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        real = self._existing(path)
        try:
            file = self._inner.read(path, limit, partial=partial)
        except Unreadable as error:
            self.problems[real] = error.problem
            raise
        self.read_as.setdefault(real, set()).add(path)
        return file if partial else self.files.setdefault(real, file)

    def list(self, path: str) -> list[Entry]:
        real = self._existing(path)
        if path in self._unlisted:
            raise Unreadable(path, Problem.NOT_SENT)
        try:
            return self.listings.setdefault(real, self._inner.list(path))
        except Unreadable as error:
            self.problems[real] = error.problem
            raise

    def stat(self, path: str) -> Stat:
        return self.stats[self._existing(path)]

    def resolve(self, path: str) -> str:
        if path not in self.reals:
            self.reals[path] = self._inner.resolve(path)
        return self.reals[path]

    def _existing(self, path: str) -> str:
        real = self.resolve(path)
        try:
            self.stats.setdefault(real, self._inner.stat(path))
        except Unreadable as error:
            self.absent[path] = error.problem
            raise
        return real
