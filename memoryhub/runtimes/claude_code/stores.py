"""Claude Code's auto memory: where a project's store lies, and the way back from a store to its project."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import ancestors
from memoryhub.files.source import Entry, Source, stat_or_none
from memoryhub.files.text import decode
from memoryhub.runtimes.claude_code import FOLDER, RUNTIME, memory
from memoryhub.runtimes.claude_code.home import Home, default_home
from memoryhub.runtimes.claude_code.settings import DIRECTORY, memory_folder, read_settings
from memoryhub.runtimes.stores import Site, StoreKind, home_named

_LONGEST_SLUG = 200
_POINTER_BYTES = 4096
_TRANSCRIPT_BYTES = 256 * 1024
_TRANSCRIPTS_TRIED = 5


def slug_of(root: str) -> str:
    """The runtime works in UTF-16 units, so a character beyond U+FFFF becomes two dashes."""
    text = decode(os.fsencode(root))
    slug = re.sub("[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", text)
    if len(slug) <= _LONGEST_SLUG:
        return slug
    data, number, digits = text.encode("utf-16-be"), 0, ""
    for index in range(0, len(data), 2):
        number = (number * 31 + int.from_bytes(data[index : index + 2])) % 2**32
    number = min(number, 2**32 - number)
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{slug[:_LONGEST_SLUG]}-{digits or 0}"


def store_for(home: str, root: str) -> str:
    return os.path.join(home, "projects", slug_of(root), "memory")


def checkout_around(source: Source, folder: str) -> str | None:
    """Any entry named `.git` will do."""
    return next((up for up in ancestors(folder) if stat_or_none(source, os.path.join(up, ".git"))), None)


def root_of(source: Source, folder: str) -> str:
    checkout = checkout_around(source, folder)
    return main_checkout(source, checkout) if checkout else folder


def main_checkout(source: Source, checkout: str, seen_at: str | None = None) -> str:
    """That of a worktree, or its bare repository, if that still points back. Else the checkout itself."""
    seen_at = seen_at or checkout
    with suppress(Unreadable):
        pointer = _pointer(source, os.path.join(checkout, ".git"))
        if not pointer.startswith("gitdir:"):
            return seen_at
        own = os.path.normpath(os.path.join(seen_at, pointer.removeprefix("gitdir:").strip()))
        worktrees = os.path.dirname(own)
        shared = os.path.dirname(worktrees)
        # Where agents see other paths than we do, the repository cannot be asked.
        if os.path.basename(worktrees) == "worktrees" and (
            seen_at != checkout or _points_back(source, own, shared, checkout)
        ):
            return os.path.dirname(shared) if os.path.basename(shared) == ".git" else shared
    return seen_at


def _points_back(source: Source, own: str, shared: str, checkout: str) -> bool:
    common, back = (os.path.join(own, _pointer(source, f"{own}/{name}")) for name in ("commondir", "gitdir"))
    return os.path.normpath(common) == shared and source.resolve(back) == os.path.join(checkout, ".git")


def _pointer(source: Source, path: str) -> str:
    return os.fsdecode(source.read(path, _POINTER_BYTES).data).strip()


def _common_store(source: Source, home: str) -> str | None:
    """The folder that the user's own settings choose for every project."""
    chosen = read_settings(source, os.path.join(home, "settings.json")).values.get(DIRECTORY)
    return memory_folder(chosen, Home.at(source, home).user_folder) if chosen else None


def _locate(source: Source, home: str, site: Site) -> str:
    root = main_checkout(source, site.root, site.seen_at) if site.is_git else site.seen_at
    return _common_store(source, home) or store_for(home, root)


def _list_in(source: Source, home: str) -> list[str]:
    """Every start makes a store, so an empty one says nothing."""
    if common := _common_store(source, home):
        return [common] if _holds_memory(source, common) else []
    try:
        entries = source.list(os.path.join(home, "projects"))
    except Unreadable as error:
        if error.problem is Problem.MISSING:
            return []
        raise
    stores = (os.path.join(home, "projects", e.name, "memory") for e in entries if e.is_folder or e.is_link)
    return [store for store in stores if _holds_memory(source, store)]


def _holds_memory(source: Source, store: str) -> bool:
    try:
        return any(entry.name.lower().endswith(".md") for entry in source.list(store))
    except Unreadable as error:
        return error.problem is not Problem.MISSING  # The survey then says why it is unchecked.


def _trace(source: Source, home: str, stores: set[str]) -> dict[str, str]:
    """Transcripts lie under the slug of the start folder, which for a subfolder begins with the root's."""
    projects = os.path.join(home, "projects")
    names = sorted(entry.name for entry in _entries(source, projects)) if stores else []
    found = {}
    for store in stores:
        start = os.path.basename(os.path.dirname(store))[:_LONGEST_SLUG]
        folders = (os.path.join(projects, name) for name in names if name.startswith(start))
        roots = (root for each in folders for cwd in _start_folders(source, each) for root in ancestors(cwd))
        if root := next((root for root in roots if store_for(home, root) == store), None):
            found[store] = root
    return found


def _entries(source: Source, folder: str) -> list[Entry]:
    try:
        return source.list(folder)
    except Unreadable:
        return []


def _start_folders(source: Source, folder: str) -> Iterator[str]:
    names = [e.name for e in _entries(source, folder) if e.name.endswith(".jsonl") and not e.is_link]
    for name in sorted(names)[:_TRANSCRIPTS_TRIED]:
        with suppress(Unreadable):
            rows = source.read(os.path.join(folder, name), _TRANSCRIPT_BYTES, partial=True).data.split(b"\n")
            if cwd := next(filter(None, map(_cwd_in, rows)), None):
                yield cwd


def _cwd_in(row: bytes) -> str | None:
    with suppress(ValueError, RecursionError):
        fields = json.loads(row) if b'"cwd"' in row else None
        cwd = fields.get("cwd") if isinstance(fields, dict) else None
        if isinstance(cwd, str) and os.path.isabs(cwd) and "\0" not in cwd and cwd.encode():
            return cwd
    return None


STORES = StoreKind(
    runtime=RUNTIME,
    area=RUNTIME.id,
    default_home=default_home,
    locate=_locate,
    list_in=_list_in,
    find_home=home_named(FOLDER),
    trace=_trace,
    is_common=lambda source, home: _common_store(source, home) is not None,
    name_for=slug_of,
    root_of=root_of,
    index=memory.INDEX,
    loaded_part=memory.loaded_part,
    pointer="[{name}]({name})",
    split_advice="Merge them from a project's page, and run `git worktree repair` in each moved worktree.",
)
