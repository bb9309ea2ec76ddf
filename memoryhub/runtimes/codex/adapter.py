"""Codex's view of a workspace."""

import os

from memoryhub.files.source import Source, is_folder, stat_or_none
from memoryhub.runtimes.adapter import Adapter, Claim, Inspection, Scope
from memoryhub.runtimes.codex import AGENTS, CONFIG, FOLDER, OVERRIDE, PROJECT_CONFIG, RUNTIME
from memoryhub.runtimes.codex.homes import home_of
from memoryhub.runtimes.codex.memories import STORES
from memoryhub.runtimes.codex.reader import inspection
from memoryhub.runtimes.codex.reducing import reduced

_OWN_FILES = (f"/{OVERRIDE}", f"/{PROJECT_CONFIG}")


def claim(source: Source, path: str) -> Claim | None:
    return Claim.FILE if path.endswith((f"/{AGENTS}", *_OWN_FILES)) else None


def inspect(scope: Scope) -> Inspection:
    home = home_of(scope.workspace)
    is_in_use = RUNTIME.id in scope.workspace.counted or _has_own_files(scope, home)
    if is_in_use or (home and is_folder(scope.host, home)):
        return inspection(scope, is_in_use=is_in_use)
    return Inspection([], [])


def _has_own_files(scope: Scope, home: str | None) -> bool:
    root = scope.workspace.root
    if root is None:
        return False
    folder = os.path.join(root, FOLDER)
    return (
        (is_folder(scope.host, folder) and scope.host.resolve(folder) != home)
        or stat_or_none(scope.host, os.path.join(root, OVERRIDE)) is not None
        or any(path.endswith(_OWN_FILES) for path in scope.workspace.files)
    )


ADAPTER = Adapter(
    RUNTIME,
    inspect,
    (AGENTS, OVERRIDE, CONFIG),
    claim,
    stores=STORES,
    reduce_settings=reduced,
    usual_files={AGENTS: "Instructions that most agents load"},
    signs=(FOLDER, OVERRIDE),
    follows_start=True,
)
