"""The seam through which discovery, adapters and rules read files."""

import fcntl
import os
import stat as modes
import sys
from typing import NamedTuple, Protocol

from memoryhub.files.errors import Problem, Unreadable

MAX_MEMORY_BYTES = 2 * 1024 * 1024
MAX_MANIFEST_BYTES = 1024 * 1024


class Stat(NamedTuple):
    mode: int
    size: int
    modified_ns: int
    changed_ns: int = 0
    inode: int = 0

    @property
    def is_folder(self) -> bool:
        return modes.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return modes.S_ISREG(self.mode)

    @classmethod
    def of(cls, found: os.stat_result) -> "Stat":
        return cls(found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino)


class File(NamedTuple):
    data: bytes
    real_path: str
    stat: Stat


class Entry(NamedTuple):
    name: str
    is_folder: bool  # False for a link to a folder.
    is_link: bool


class Source(Protocol):
    """Paths are absolute. Every method but `resolve` raises `Unreadable`."""

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        """Read a regular file. One over `limit` is refused, or cut short if `partial`."""

    def list(self, path: str) -> list[Entry]:
        """A folder's entries, in the file system's order."""

    def stat(self, path: str) -> Stat:
        """Describe whatever the path leads to."""

    def resolve(self, path: str) -> str:
        """The path with every link followed, whether or not it exists."""


def stat_or_none(source: Source, path: str) -> Stat | None:
    # Most names that a runtime tries are absent, so a source may spare each of them an exception.
    if own := getattr(source, "stat_or_none", None):
        return own(path)  # type: ignore[no-any-return]
    try:
        return source.stat(path)
    except Unreadable:
        return None


def read_or_none(source: Source, path: str) -> bytes | None:
    """None for a file that does not exist. Any other problem is raised."""
    try:
        return source.read(path).data
    except Unreadable as error:
        if error.problem is not Problem.MISSING:
            raise
        return None


def is_folder(source: Source, path: str) -> bool:
    found = stat_or_none(source, path)
    return found is not None and found.is_folder


def is_file(source: Source, path: str) -> bool:
    found = stat_or_none(source, path)
    return found is not None and found.is_file


def describe_size(size: int) -> str:
    return f"{size >> 20} MiB" if size % (1 << 20) == 0 else f"{size:,} bytes"


def real_path_of(descriptor: int, opened_as: str) -> str:
    """Where an open file really is, so that a link swapped in after a check cannot mislead."""
    try:
        if sys.platform == "darwin":
            return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
        path = os.readlink(f"/proc/self/fd/{descriptor}")
    except OSError:
        return os.path.realpath(opened_as)
    # Linux adds this mark when a writer has just replaced the file.
    return path.removesuffix(" (deleted)")


class Disk:
    """The file system, with the rights of this process."""

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        # Checked before opening too, since opening a device or a pipe has effects of its own.
        _require_regular(path, self.stat(path))
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                found = Stat.of(os.fstat(descriptor))
                _require_regular(path, found)
                if found.size > limit and not partial:
                    detail = f"{found.size:,} bytes; the limit is {describe_size(limit)}"
                    raise Unreadable(path, Problem.TOO_LARGE, detail)
                data = _read_up_to(descriptor, min(found.size + 1, limit))
                if len(data) > found.size:  # It grew while we looked.
                    data += _read_up_to(descriptor, limit - len(data))
                return File(data, real_path_of(descriptor, path), found)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise Unreadable.because(path, error) from None

    def list(self, path: str) -> list[Entry]:
        try:
            with os.scandir(path) as entries:
                return [Entry(e.name, e.is_dir(follow_symlinks=False), e.is_symlink()) for e in entries]
        except (OSError, ValueError) as error:
            raise Unreadable.because(path, error) from None

    def stat(self, path: str) -> Stat:
        try:
            return Stat.of(os.stat(path))
        except (OSError, ValueError) as error:
            raise Unreadable.because(path, error) from None

    def resolve(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except (OSError, ValueError, RecursionError):
            return os.path.normpath(path)


class Glance(Disk):
    """The disk for one short look. A single `lstat` of each name serves `stat` and `resolve` alike."""

    def __init__(self) -> None:
        self._names: dict[str, Stat | None] = {}
        self._direct = {"": True}

    def lacks(self, path: str) -> bool:
        """Whether nothing has this name, not even a link."""
        return self._name(path) is None

    def list(self, path: str) -> "Entries":
        if self.lacks(path):
            raise Unreadable(path, Problem.MISSING)
        return super().list(path)

    def stat(self, path: str) -> Stat:
        found = self._name(path)
        if found is None:
            raise Unreadable(path, Problem.MISSING)
        return super().stat(path) if found is _INDIRECT else found

    def resolve(self, path: str) -> str:
        is_usual = path.startswith("/") and path.count("/") < _DEEPEST
        return path if is_usual and self._is_direct(path) else super().resolve(path)

    def _is_direct(self, path: str) -> bool:
        """Whether the path is its own real path."""
        direct = self._direct.get(path)
        if direct is None:
            folder, _, name = path.rpartition("/")
            direct = self._direct[path] = (
                name not in ("", ".", "..") and self._is_direct(folder) and self._name(path) is not _INDIRECT
            )
        return direct

    def _name(self, path: str) -> Stat | None:
        """None where there is nothing."""
        if path not in self._names:
            try:
                found = os.lstat(path)
                self._names[path] = _INDIRECT if modes.S_ISLNK(found.st_mode) else Stat.of(found)
            except FileNotFoundError:
                self._names[path] = None
            except (OSError, ValueError):
                self._names[path] = _INDIRECT
        return self._names[path]


_INDIRECT = Stat(0, 0, 0)  # A link, or a failure: `Disk` works these out.
_DEEPEST = 64  # Keeps the recursion short.


def _read_up_to(descriptor: int, size: int) -> bytes:
    pieces = []
    while size and (piece := os.read(descriptor, size)):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _require_regular(path: str, found: Stat) -> None:
    if not found.is_file:
        raise Unreadable(path, Problem.DIRECTORY if found.is_folder else Problem.NOT_REGULAR)


Entries = list[Entry]  # Inside a source, `list` names a method.
