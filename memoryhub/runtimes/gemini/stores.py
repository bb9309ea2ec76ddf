"""Private memory lies in `tmp/<slug>/memory`, and a slug belongs to the folder where a session starts."""

import os
import re
from contextlib import suppress
from functools import cached_property
from itertools import count
from weakref import WeakKeyDictionary

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import Source, is_folder, stat_or_none
from memoryhub.files.text import JS_SPACE, decode
from memoryhub.runtimes.gemini import FOLDER, RUNTIME
from memoryhub.runtimes.gemini.jsonfile import read_json
from memoryhub.runtimes.gemini.paths import plain
from memoryhub.runtimes.stores import Site, StoreKind, home_named

REGISTRY = "projects.json"
_MARKED_FOLDERS = ("tmp", "history")  # In each, `<slug>/.project_root` names the slug's owner.
_SLUG = re.compile("[a-z0-9-]+")
_LONGEST_MARKER = 8192


def default_home() -> str:
    return os.path.abspath(os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), FOLDER))


def slug_of(folder: str) -> str:
    """The first that Gemini tries for a folder."""
    return re.sub("[^a-z0-9]+", "-", os.path.basename(folder).lower()).strip("-") or "project"


def registered_in(source: Source, registry: str) -> dict[str, str]:
    """The slug of each folder. One bad entry voids them all."""
    projects = read_json(source, registry).get("projects")
    is_valid = isinstance(projects, dict) and all(
        isinstance(slug, str) and _SLUG.fullmatch(slug) for slug in projects.values()
    )
    return projects if is_valid else {}


class _Slugs:
    """Whose each slug of a home is."""

    def __init__(self, source: Source, home: str) -> None:
        self._registered = registered_in(source, os.path.join(home, REGISTRY))
        self._owners: dict[str, list[str]] = {}
        self._marked: dict[str, str] = {}
        for parent in (os.path.join(home, name) for name in _MARKED_FOLDERS):
            with suppress(Unreadable):
                for slug in sorted(entry.name for entry in source.list(parent)):
                    if (owner := _owner_in(source, os.path.join(parent, slug))) is not None:
                        self._owners.setdefault(slug, []).append(owner)
                        self._marked.setdefault(owner, slug)

    @cached_property
    def _holders(self) -> dict[str, str]:
        return {slug: folder for folder, slug in self._registered.items()}

    def of(self, folder: str) -> str:
        def is_free(slug: str) -> bool:
            return all(owner == folder for owner in self._owners.get(slug, ()))

        for known in (self._registered.get(folder), self._marked.get(folder)):
            if known and is_free(known):
                return known
        first = slug_of(folder)
        tried = (f"{first}-{number}" if number else first for number in count())
        return next(slug for slug in tried if slug not in self._holders and is_free(slug))

    def folder_of(self, slug: str) -> str:
        """Empty if the records do not tell."""
        folder = self._owners[slug][0] if slug in self._owners else self._holders.get(slug, "")
        return folder if os.path.isabs(folder) and folder.isprintable() else ""


def _owner_in(source: Source, folder: str) -> str | None:
    """None where there is no marker. One that cannot be read counts as another project's."""
    try:
        data = source.read(os.path.join(folder, ".project_root"), _LONGEST_MARKER).data
    except Unreadable as error:
        return None if error.problem is Problem.MISSING else ""
    owner = decode(data).strip(JS_SPACE)
    return plain(owner) if os.path.isabs(owner) else ""


_KNOWN: WeakKeyDictionary[Source, dict[str, tuple[object, _Slugs]]] = WeakKeyDictionary()


def _slugs(source: Source, home: str) -> _Slugs:
    """Discovery asks about every folder outside git, so the records are read once for each change."""
    stamp = [stat_or_none(source, os.path.join(home, name)) for name in (REGISTRY, "tmp")]
    known = _KNOWN.setdefault(source, {})
    if home not in known or known[home][0] != stamp:
        known[home] = stamp, _Slugs(source, home)
    return known[home][1]


def store_of(source: Source, home: str, folder: str) -> str:
    """Where the private memory of sessions started in a folder lies, or would."""
    return os.path.join(home, "tmp", _slugs(source, home).of(folder), "memory")


def _locate(source: Source, home: str, site: Site) -> str:
    return store_of(source, home, site.seen_at)


def _list_in(source: Source, home: str) -> list[str]:
    _KNOWN.pop(source, None)  # A discovery starts here, and a marker can change with no other trace.
    try:
        entries = source.list(os.path.join(home, "tmp"))
    except Unreadable as error:
        if error.problem is Problem.MISSING:
            return []
        raise
    stores = (os.path.join(home, "tmp", entry.name, "memory") for entry in entries)
    return [store for store in stores if is_folder(source, store)]


def _trace(source: Source, home: str, stores: set[str]) -> dict[str, str]:
    slugs = {store: os.path.basename(os.path.dirname(store)) for store in stores}
    return {
        store: folder for store, slug in slugs.items() if (folder := _slugs(source, home).folder_of(slug))
    }


STORES = StoreKind(
    runtime=RUNTIME,
    area=RUNTIME.id,
    default_home=default_home,
    locate=_locate,
    list_in=_list_in,
    find_home=home_named(FOLDER),
    trace=_trace,
    unlisted=_MARKED_FOLDERS,
    name_for=slug_of,
    name_in=lambda source, home, folder: _slugs(source, home).of(os.path.normpath(folder)),
)
