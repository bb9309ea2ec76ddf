"""Path arithmetic. The core passes paths as absolute strings, which are far quicker than `Path`."""

import os
from collections.abc import Iterator


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def ancestors(path: str) -> Iterator[str]:
    """The path itself, then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def join(folder: str, *parts: str) -> str:
    """Join as pathlib does: `.` and spare slashes go, while `..` is left to the file system."""
    pieces = os.path.join(folder, *parts).split("/")
    return "/" + "/".join(piece for piece in pieces if piece not in ("", "."))


def printable(text: str) -> str:
    """Make a name with undecodable bytes or NULs safe for a page, a terminal or a database."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\0")


def moved(path: str, old: str, new: str) -> str:
    """Where a path would be if the folder `old` were at `new`."""
    if not is_within(path, old):
        return path
    return new.rstrip("/") + path.removeprefix(old.rstrip("/")) or "/"
