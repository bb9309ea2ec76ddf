"""Claude Code's view of a workspace. Many projects do not use it, so the rest is imported on use."""

import os
from collections.abc import Collection

from memoryhub.files.paths import is_within
from memoryhub.files.source import Source, is_folder, stat_or_none
from memoryhub.runtimes.adapter import Adapter, Addition, Claim, Inspection, Scope
from memoryhub.runtimes.claude_code import AGENTS_NAME, FOLDER, LOCAL_NAME, RULES_FOLDER, RUNTIME, SHARED_NAME
from memoryhub.runtimes.claude_code.stores import STORES
from memoryhub.runtimes.sessions import loads_something
from memoryhub.runtimes.workspace import Workspace

_OWN_FILES = (f"/{SHARED_NAME}", f"/{LOCAL_NAME}")


def inspect(scope: Scope) -> Inspection:
    workspace = scope.workspace
    store = workspace.store_in(STORES.area)
    in_use = RUNTIME.id in workspace.counted or bool(store and store.is_specific) or _has_own_files(scope)
    if not in_use and not (store and is_folder(scope.host, store.home)):
        return Inspection([], [])

    from memoryhub.runtimes.claude_code.reader import sessions_in

    sessions, files = sessions_in(scope)
    # A store for all projects loads everywhere, so it counts only for the checkout that answers for it.
    if in_use or loads_something(sessions.main_prompt, with_memory=bool(store and not store.owner)):
        return Inspection([sessions], files)
    return Inspection([], [] if store and store.owner else files)


def _has_own_files(scope: Scope) -> bool:
    workspace, store = scope.workspace, scope.workspace.store_in(STORES.area)
    if any(path.endswith(_OWN_FILES) for path in workspace.files):
        return True
    paths = (os.path.join(workspace.root, name) for name in ADAPTER.signs) if workspace.root else ()
    home = store and store.home
    return any(stat_or_none(scope.host, path) and scope.host.resolve(path) != home for path in paths)


def _claim(source: Source, path: str) -> Claim | None:
    """Rules need no claim: discovery takes all the Markdown in a `.claude` folder."""
    return Claim.FILE if path.endswith((*_OWN_FILES, f"/{AGENTS_NAME}")) else None


def _reduced(source: Source, workspace: Workspace, names: Collection[str], real: str) -> bytes | None:
    from memoryhub.runtimes.claude_code.reducing import reduced

    return reduced(source, workspace, names, real)


def _make_load(scope: Scope, path: str) -> Addition | None:
    """An import at the top of the CLAUDE.md that the project has."""
    root = scope.workspace.root
    if root is None or not is_within(path, root):
        return None
    usual = [os.path.join(root, SHARED_NAME), os.path.join(root, FOLDER, SHARED_NAME)]
    importer = next((each for each in usual if stat_or_none(scope.host, each)), usual[0])
    real = scope.source.resolve(importer)
    if real == scope.source.resolve(path):
        return None
    name = os.path.relpath(path, os.path.dirname(real)).replace(" ", "\\ ")
    return Addition(importer, f"@{name}\n")


ADAPTER = Adapter(
    RUNTIME,
    inspect,
    (SHARED_NAME, LOCAL_NAME, AGENTS_NAME),
    _claim,
    stores=STORES,
    reduce_settings=_reduced,
    usual_files={SHARED_NAME: "Instructions that Claude Code loads whole"},
    rules_folder=RULES_FOLDER,
    signs=(SHARED_NAME, LOCAL_NAME, FOLDER),
    follows_start=True,
    make_load=_make_load,
)
