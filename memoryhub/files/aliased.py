"""A source for a folder that agents see at another path, as from outside a container."""

from memoryhub.files.paths import is_within, moved
from memoryhub.files.source import MAX_MEMORY_BYTES, Entry, File, Source, Stat


class Aliased:
    """Paths under `alias` lead to `folder`, except those under `own`, which mean what they say."""

    def __init__(self, inner: Source, alias: str, folder: str, own: tuple[str, ...]) -> None:
        self.inner = inner
        self._alias = alias
        self._folder = folder
        self._own = own

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        return self.inner.read(self._here(path), limit, partial=partial)

    def list(self, path: str) -> list[Entry]:
        return self.inner.list(self._here(path))

    def stat(self, path: str) -> Stat:
        return self.inner.stat(self._here(path))

    def resolve(self, path: str) -> str:
        return self.inner.resolve(self._here(path))

    def _here(self, path: str) -> str:
        if any(is_within(path, folder) for folder in self._own):
            return path
        return moved(path, self._alias, self._folder)
