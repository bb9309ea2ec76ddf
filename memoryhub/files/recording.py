"""A source that answers each question once, and can later tell whether any answer has changed."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import MAX_MEMORY_BYTES, Disk, Entry, File, Glance, Source, Stat, stat_or_none

T = TypeVar("T")

# File times advance in ticks, so a file this fresh could change again and keep its stamp.
_SETTLE_NS = 50_000_000
_UNSETTLED, _ABSENT = "unsettled", ""


class _Refusal:
    """What an `Unreadable` says. The error itself would keep every frame that it passed alive."""

    __slots__ = ("_path", "_problem", "_reason")

    def __init__(self, error: Unreadable) -> None:
        self._path, self._problem, self._reason = error.path, error.problem, error.reason

    def error(self) -> Unreadable:
        error = Unreadable(self._path, self._problem)
        error.reason = self._reason
        return error


_NOTHING = _Refusal(Unreadable("", Problem.MISSING))  # Stands for any name that the disk lacks.


class Recording:
    """One look at the disk: the preview, the audit and the history all see the same bytes."""

    def __init__(self, inner: Source) -> None:
        self.inner = Glance() if type(inner) is Disk else inner
        self._lacks = self.inner.lacks if isinstance(self.inner, Glance) else None
        self._stats: dict[str, Stat | _Refusal] = {}
        self._reals: dict[str, str] = {}
        self._answers: dict[tuple[object, ...], object] = {}
        self.stamps: dict[str, str] = {}

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        return self._once(
            path, ("read", limit, partial), lambda: self.inner.read(path, limit, partial=partial)
        )

    def list(self, path: str) -> list[Entry]:
        return self._once(path, ("list",), lambda: self.inner.list(path))

    def stat(self, path: str) -> Stat:
        found = self._stamped(path)
        if isinstance(found, _Refusal):
            raise Unreadable(path, Problem.MISSING) if found is _NOTHING else found.error()
        return found

    def stat_or_none(self, path: str) -> Stat | None:
        found = self._stamped(path)
        return None if isinstance(found, _Refusal) else found

    def resolve(self, path: str) -> str:
        real = self._reals.get(path)
        if real is None:
            self._stamped(path)
            real = self._reals[path] = self.inner.resolve(path)
        return real

    def add_stamps(self, stamps: Mapping[str, str]) -> None:
        """Of another recording, on which something that is worked out from this one rests too."""
        for path, stamp in stamps.items():
            self.stamps.setdefault(path, stamp)

    def _stamped(self, path: str) -> Stat | _Refusal:
        """Comes before any other question about a path, so that no answer is older than its stamp."""
        found = self._stats.get(path)
        if found is not None:
            return found
        found, stamp = _NOTHING, _ABSENT
        if not (self._lacks and self._lacks(path)):
            try:
                found = self.inner.stat(path)
                stamp = _UNSETTLED if abs(time.time_ns() - found.changed_ns) < _SETTLE_NS else _stamp(found)
            except Unreadable as error:
                found = _Refusal(error)
        self._stats[path], self.stamps[path] = found, stamp
        return found

    def _once(self, path: str, question: tuple[object, ...], ask: Callable[[], T]) -> T:
        if self._stamped(path) is _NOTHING:
            raise Unreadable(path, Problem.MISSING)
        key = (path, *question)
        if key not in self._answers:
            try:
                self._answers[key] = ask()
            except Unreadable as error:
                self._answers[key] = _Refusal(error)
        answer = self._answers[key]
        if isinstance(answer, _Refusal):
            raise answer.error()
        return answer  # type: ignore[return-value]


def has_changed(source: Source, stamps: Mapping[str, str]) -> bool:
    """Compare a recording's stamps with the source, reading no file."""
    return any(_stamp(stat_or_none(source, path)) != stamp for path, stamp in stamps.items())


def are_settled(stamps: Mapping[str, str]) -> bool:
    """Whether any later change is sure to give other stamps."""
    return _UNSETTLED not in stamps.values()


def _stamp(found: Stat | None) -> str:
    return _ABSENT if found is None else f"{found.inode:x}.{found.size:x}.{found.changed_ns:x}"
