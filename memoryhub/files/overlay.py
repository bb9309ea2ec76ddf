"""A source with changes that are not written yet."""

import stat as modes
import sys
from collections.abc import Mapping

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import (
    MAX_MEMORY_BYTES,
    Entries,
    Entry,
    File,
    Source,
    Stat,
    describe_size,
    stat_or_none,
)


class Overlay:
    """Unsaved drafts laid over another source. A draft of `None` is a deletion."""

    def __init__(self, inner: Source, drafts: Mapping[str, bytes | None]) -> None:
        self.inner = inner
        self._drafts = {inner.resolve(path): data for path, data in drafts.items()}

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        real = self.resolve(path)
        data = self._drafts.get(real)
        if real not in self._drafts:
            return self.inner.read(path, limit, partial=partial)
        if data is None:
            raise Unreadable(path, Problem.MISSING)
        if len(data) > limit and not partial:
            raise Unreadable(path, Problem.TOO_LARGE, f"the limit is {describe_size(limit)}")
        return File(data[:limit], real, self.stat(path))

    def list(self, path: str) -> list[Entry]:
        real = self.resolve(path)
        added = self._new_entries(real)
        if added and stat_or_none(self.inner, path) is None:
            return added
        entries = {entry.name: entry for entry in self.inner.list(path)}
        entries |= {entry.name: entry for entry in added if entry.name not in entries}
        return [e for e in entries.values() if self._drafts.get(f"{real}/{e.name}", b"") is not None]

    def stat(self, path: str) -> Stat:
        real = self.resolve(path)
        if real not in self._drafts:
            if self._new_entries(real) and stat_or_none(self.inner, path) is None:
                return Stat(modes.S_IFDIR | 0o755, 0, 0)
            return self.inner.stat(path)
        if (data := self._drafts[real]) is None:
            raise Unreadable(path, Problem.MISSING)
        on_disk = stat_or_none(self.inner, path)
        # Once saved, a draft is the newest file, and one runtime orders files by age.
        return Stat(on_disk.mode if on_disk else modes.S_IFREG | 0o644, len(data), sys.maxsize)

    def resolve(self, path: str) -> str:
        return self.inner.resolve(path)

    def _new_entries(self, folder: str) -> Entries:
        prefix = folder.rstrip("/") + "/"
        below = [
            path.removeprefix(prefix).partition("/")
            for path, data in self._drafts.items()
            if data is not None and path.startswith(prefix)
        ]
        return list(dict.fromkeys(Entry(name, bool(slash), False) for name, slash, _ in below))
