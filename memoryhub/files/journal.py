"""The side files of a write in progress: their names, and the journal of what the replaced file held."""

import json
import os
import re
import secrets
from collections.abc import Iterable
from typing import NamedTuple

from memoryhub.files.confined import TEXT_SUFFIXES, is_sensitive
from memoryhub.files.folder import is_spellable

_PREFIX = ".memoryhub-"
_SIDE_FILE = re.compile(rf"({re.escape(_PREFIX)}[0-9a-f]{{12}})\.(?:journal|old|new)")
_RECOVERABLE = (*TEXT_SUFFIXES, ".yaml", ".yml")


class Sides(NamedTuple):
    """The names of one write's side files, in the order in which to remove them.

    What a crash leaves in that order is never taken for a replaced file.
    """

    old: str
    new: str
    journal: str


def new_sides() -> Sides:
    return _sides(f"{_PREFIX}{secrets.token_hex(6)}")


def sides_among(names: Iterable[str]) -> list[Sides]:
    return [_sides(stem) for stem in sorted({m[1] for m in map(_SIDE_FILE.fullmatch, names) if m})]


def _sides(stem: str) -> Sides:
    return Sides(f"{stem}.old", f"{stem}.new", f"{stem}.journal")


def journal_of(name: str, old: int, seen: bytes) -> bytes:
    """It names the replaced file's inode, which a journal that came with a commit cannot know."""
    return b"%d %s\n%s" % (os.fstat(old).st_ino, json.dumps(name).encode(), seen)


def read_journal(journal: bytes, inode: int) -> tuple[str, bytes] | None:
    """The file's name and what it held. None for a journal that is not to be trusted."""
    header, _, seen = journal.partition(b"\n")
    number, _, quoted = header.partition(b" ")
    if number != b"%d" % inode or not quoted.startswith(b'"'):
        return None
    try:
        name = json.loads(quoted)
    except ValueError:
        return None
    plain = "/" not in name and is_spellable(name)
    return (name, seen) if plain and name.lower().endswith(_RECOVERABLE) and not is_sensitive(name) else None
