"""A project's place on disk: its root folder, and the stores that runtimes keep for it."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from memoryhub.files.paths import is_within, moved

# PizzaPi's store is named by a checkout's own identity, its home and key. History, URLs, fingerprints,
# waivers and baselines hold the name of its area, so that never changes.
KEYED_AREA = "store"
# The areas of file names that are no store's.
WORKSPACE_AREA, OUTSIDE_AREA = "workspace", "outside"
# The runtimes of 0.1.0. What it stored or sent does not name them, and covers exactly these.
FIRST_RUNTIMES = ("pizzapi", "digitorn", "digitorn-go")


class Store(NamedTuple):
    """The folder where one runtime keeps its private memory of a workspace, or would."""

    area: str  # The first part of its files' names.
    home: str
    path: str
    exists: bool = False
    owner: str = ""  # If checkouts share it and it is another's, the key of that one.
    is_main: bool = False  # The checkout has no PizzaPi home, and goes by this store's home instead.
    is_common: bool = False  # One for all of a person's projects, so it says nothing about this one.

    @property
    def is_specific(self) -> bool:
        """Whether it shows that the runtime was used in this workspace."""
        return self.exists and not self.is_common


def keyed_store(home: str, key: str) -> str:
    return os.path.join(home, "memory", key)


@dataclass(frozen=True, slots=True)
class Workspace:
    key: str
    home: str  # That of its main store.
    root: str | None = None  # None for a store whose workspace MemoryHub may not, or cannot, read.
    has_store: bool = False  # Whether the keyed one exists.
    is_git: bool = False
    files: tuple[str, ...] = ()  # What discovery found for the adapters.
    named_path: str | None = None  # Where a transcript says the workspace is. It grants no access.
    agent_root: str | None = None  # Where agents see `root`, if that is another path.
    other_stores: tuple[Store, ...] = field(default=(), kw_only=True)  # All but the keyed one.
    # The ids of the runtimes that discovery knew, and so the only ones to survey. None for all.
    searched_for: tuple[str, ...] | None = field(default=None, kw_only=True)
    # The ids of the runtimes to count as in use, though nothing here shows it.
    counted: tuple[str, ...] = field(default=(), kw_only=True)
    # The path and line of each secret in a settings file that its machine sent without it.
    unsent_secrets: tuple[tuple[str, int], ...] = field(default=(), kw_only=True)
    stores: tuple[Store, ...] = field(init=False, compare=False, repr=False)  # The main one is first.

    def __post_init__(self) -> None:
        stores = self.other_stores
        if not (stores and stores[0].is_main):
            stores = (Store(KEYED_AREA, self.home, keyed_store(self.home, self.key), self.has_store), *stores)
        object.__setattr__(self, "stores", stores)

    @property
    def store(self) -> str:
        return self.stores[0].path

    @property
    def own_stores(self) -> list[Store]:
        return [store for store in self.stores if not store.owner]

    @property
    def has_any_store(self) -> bool:
        return any(store.exists for store in self.stores)

    @property
    def roots(self) -> tuple[str, ...]:
        return (*(store.path for store in self.stores), *filter(None, [self.root]))

    def was_searched_for(self, runtime: str) -> bool:
        return self.searched_for is None or runtime in self.searched_for

    def store_in(self, area: str) -> Store | None:
        return next((store for store in self.stores if store.area == area), None)

    def store_at(self, path: str) -> Store | None:
        for store in self.stores:
            if is_within(path, store.path):
                return store
        return None

    def name_of(self, path: str) -> str:
        """A name such as `store/MEMORY.md`, which stays the same when the checkout moves."""
        if store := self.store_at(path):
            return store.area + path.removeprefix(store.path)
        if self.root and is_within(path, self.root):
            return WORKSPACE_AREA + path.removeprefix(self.root.rstrip("/"))
        if self.root and self.agent_root and is_within(path, self.agent_root):
            return self.name_of(moved(path, self.agent_root, self.root))
        return OUTSIDE_AREA + path

    def as_agents_see(self, path: str) -> str:
        return moved(path, self.root, self.agent_root) if self.root and self.agent_root else path

    def as_hub_sees(self, path: str) -> str:
        return (self.agent_root and self.path_of(self.name_of(path))) or path

    def path_of(self, name: str) -> str | None:
        area, _, relative = name.partition("/")
        store = self.store_in(area)
        folder = store.path if store else {WORKSPACE_AREA: self.root, OUTSIDE_AREA: "/"}.get(area)
        return os.path.join(folder, relative) if folder else None

    def short(self, path: str) -> str:
        """A path as people say it: relative to the workspace or store, if it is in one."""
        area, _, relative = self.name_of(path).partition("/")
        return (relative or ".") if area == WORKSPACE_AREA or self.store_at(path) else path
