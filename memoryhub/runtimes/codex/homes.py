"""Codex's home: `~/.codex`, or wherever CODEX_HOME says."""

import os

from memoryhub.files.source import Source
from memoryhub.files.typed_paths import user_home
from memoryhub.runtimes.codex import FOLDER
from memoryhub.runtimes.workspace import Workspace

AREA = "codex"
SYSTEM_FOLDER = "/etc/codex"


def default_home() -> str:
    moved = os.environ.get("CODEX_HOME")
    return os.path.realpath(moved) if moved else os.path.join(user_home(), FOLDER)


def home_of(workspace: Workspace) -> str | None:
    store = workspace.store_in(AREA)
    return store.home if store else None


def as_spelled(host: Source, home: str | None) -> tuple[str, str]:
    """The home as Codex names it, links and all, and the folder that `~` stands for."""
    if home is None or host.resolve(default_home()) == home:
        return default_home(), user_home()
    return home, os.path.dirname(home)
