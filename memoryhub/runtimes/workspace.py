"""A project's place on disk."""

import os
from dataclasses import dataclass

from memoryhub.files.paths import is_within, moved


@dataclass(frozen=True, slots=True)
class Workspace:
    key: str
    home: str  # The PizzaPi home that holds the store, or would.
    root: str | None = None  # None for a store whose workspace MemoryHub may not, or cannot, read.
    has_store: bool = False
    is_git: bool = False
    files: tuple[str, ...] = ()  # What discovery found for the adapters.
    named_path: str | None = None  # Where a transcript says the workspace is. It grants no access.
    agent_root: str | None = None  # Where agents see `root`, if that is another path.

    @property
    def store(self) -> str:
        return os.path.join(self.home, "memory", self.key)

    @property
    def roots(self) -> tuple[str, ...]:
        return (self.store, self.root) if self.root else (self.store,)

    def name_of(self, path: str) -> str:
        """A name such as `store/MEMORY.md`, which stays the same when the checkout moves."""
        if is_within(path, self.store):
            return "store" + path.removeprefix(self.store)
        if self.root and is_within(path, self.root):
            return "workspace" + path.removeprefix(self.root.rstrip("/"))
        if self.root and self.agent_root and is_within(path, self.agent_root):
            return self.name_of(moved(path, self.agent_root, self.root))
        return "outside" + path

    def as_agents_see(self, path: str) -> str:
        return moved(path, self.root, self.agent_root) if self.root and self.agent_root else path

    def as_hub_sees(self, path: str) -> str:
        return (self.agent_root and self.path_of(self.name_of(path))) or path

    def path_of(self, name: str) -> str | None:
        area, _, relative = name.partition("/")
        folder = {"store": self.store, "workspace": self.root, "outside": "/"}.get(area)
        return os.path.join(folder, relative) if folder else None

    def short(self, path: str) -> str:
        """A path as people say it: relative to the workspace or store, if it is in one."""
        area, _, relative = self.name_of(path).partition("/")
        return (relative or ".") if area in ("store", "workspace") else path
