"""The stores in a PizzaPi home, and the way back from a store to its workspace."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import ancestors
from memoryhub.files.source import Source, is_folder
from memoryhub.files.text import JS_SPACE
from memoryhub.runtimes.keys import KEY_PATTERN, key_of, safe_name

INDEX = "MEMORY.md"
RECAPS = "recaps.md"
INDEX_HEADER = "# Project Memory\n\n"
_HEADER_BYTES = 8192


def find_home(source: Source, folder: str) -> str:
    """People name either a `.pizzapi` folder or the home folder around it."""
    inner = os.path.join(folder, ".pizzapi")
    holds_stores = is_folder(source, os.path.join(folder, "memory"))
    return source.resolve(inner if is_folder(source, inner) and not holds_stores else folder)


def list_stores(source: Source, home: str) -> list[str]:
    try:
        entries = source.list(os.path.join(home, "memory"))
    except Unreadable as error:
        if error.problem is Problem.MISSING:
            return []
        raise
    return [e.name for e in entries if (e.is_folder or e.is_link) and KEY_PATTERN.fullmatch(e.name)]


def file_name_for(topic: str) -> str | None:
    """The file that PizzaPi's tools open for a name; None for a name that they reject."""
    name = re.sub(r"\.md\Z", "", safe_name(topic.rstrip("/").rpartition("/")[2]), flags=re.IGNORECASE)
    return f"{name}.md" if name else None


def paths_in_transcripts(source: Source, home: str, keys: set[str]) -> dict[str, str]:
    """For as many of `keys` as possible, the folder that hashes to it."""
    found: dict[str, str] = {}
    tried: set[str] = set()
    for cwd in _session_folders(source, os.path.join(home, "sessions")) if keys else ():
        if cwd not in tried:
            tried.add(cwd)
            # A session may start in a subfolder, or through a link.
            for path in (*ancestors(cwd), *ancestors(source.resolve(cwd))):
                if (key := key_of(path)) in keys:
                    found[key] = path
            if len(found) == len(keys):
                break
    return found


def _session_folders(source: Source, folder: str, depth: int = 0) -> Iterator[str]:
    try:
        entries = source.list(folder)
    except Unreadable:
        return
    for entry in entries:
        path = os.path.join(folder, entry.name)
        if entry.is_folder and depth == 0:
            yield from _session_folders(source, path, 1)
        elif entry.name.endswith(".jsonl") and not entry.is_link:
            with suppress(Unreadable, ValueError, RecursionError):
                header = json.loads(source.read(path, _HEADER_BYTES, partial=True).data.partition(b"\n")[0])
                cwd = header.get("cwd") if isinstance(header, dict) else None
                if isinstance(cwd, str) and os.path.isabs(cwd) and "\0" not in cwd and cwd.encode():
                    yield cwd


class Recap(NamedTuple):
    heading: str
    text: str

    @property
    def time(self) -> datetime | None:
        try:
            time = datetime.fromisoformat(self.heading.removeprefix("## ").strip())
        except ValueError:
            return None
        return time if time.tzinfo and 1970 < time.year < 9999 else None


def recaps_in(text: str) -> list[Recap]:
    """Oldest first. The runtime splits on any second-level heading and ignores the dates."""
    pieces = (piece.partition("\n") for piece in text.split("\n## ") if piece)
    return [Recap(heading, body.strip(JS_SPACE)) for heading, _, body in pieces]


def latest_recap(text: str) -> Recap | None:
    return next(reversed(recaps_in(text)), None)
