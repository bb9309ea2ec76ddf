"""Where a session runs, and what MemoryHub may know of its user."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from memoryhub.files.paths import is_within, moved, printable
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.gemini.paths import plain
from memoryhub.runtimes.gemini.stores import STORES, default_home


@dataclass(frozen=True)
class Place:
    scope: Scope

    @property
    def is_local(self) -> bool:
        """A preview on the command line is of this user's own session. A survey speaks for a whole team."""
        return self.scope.source is self.scope.host

    @cached_property
    def home(self) -> str | None:
        """The `.gemini` folder. Gemini leaves a link to it unresolved."""
        store = self.scope.workspace.store_in(STORES.area)
        if store and self.is_local and self.scope.host.resolve(default_home()) == store.home:
            return default_home()
        return store.home if store else None

    @cached_property
    def user_folder(self) -> str | None:
        """What `~` stands for."""
        return self.home and os.path.dirname(self.home)

    @cached_property
    def environment(self) -> Mapping[str, str]:
        known = {"HOME": self.user_folder, "PWD": self.scope.cwd and self.seen(self.scope.cwd)}
        return {name: value for name, value in known.items() if value} | (
            {name: value for name, value in os.environ.items() if name != "PWD"} if self.is_local else {}
        )

    def is_own(self, path: str) -> bool:
        """Whether a path is in the project. A workspace can hold the user's own folder, which is not."""
        root = self.scope.workspace.root
        if root is None or not is_within(path, root):
            return False
        return not (self.home and is_within(self.home, root) and is_within(path, self.home))

    def seen(self, path: str) -> str:
        """A path as the prompt spells it."""
        workspace = self.scope.workspace
        store = workspace.store_in(STORES.area)
        if store and self.home and not self.is_own(path) and workspace.store_at(path):
            path = moved(path, store.home, self.home)
        return printable(workspace.as_agents_see(path))

    def resolved(self, folder: str, written: str) -> str:
        """The path that a text in this folder means."""
        workspace = self.scope.workspace
        seen = plain(os.path.join(workspace.as_agents_see(folder), written))
        return plain(workspace.as_hub_sees(seen)) if workspace.agent_root else seen

    def with_home(self, written: str) -> str | None:
        """A path with its `~` filled in. None if there is no home to go by."""
        if written != "~" and not written.startswith("~/"):
            return written
        return self.user_folder and self.user_folder + written[1:]
