"""Gemini's view of a workspace. Most projects do not use it, so the rest is imported on use."""

import os
from collections.abc import Collection

from memoryhub.files.paths import is_within
from memoryhub.files.source import Source, is_folder, stat_or_none
from memoryhub.runtimes.adapter import Adapter, Addition, Claim, Inspection, Kind, Listed, Scope
from memoryhub.runtimes.gemini import DEFAULT_NAME, FOLDER, RUNTIME, settings
from memoryhub.runtimes.gemini.place import Place
from memoryhub.runtimes.gemini.stores import STORES
from memoryhub.runtimes.sessions import loads_something
from memoryhub.runtimes.workspace import Workspace

_ELSEWHERE = "Gemini loads it only in a session that starts in its folder, above it or below it."


def inspect(scope: Scope) -> Inspection:
    workspace, place = scope.workspace, Place(scope)
    store = workspace.store_in(STORES.area)
    has_store = store is not None and is_folder(scope.host, store.path)
    files = STORES.files_in(scope.source, store.path) if store and has_store else []
    topics = tuple(file.path for file in files if file.kind is Kind.TOPIC and not file.idle_reason)
    own = [path for path in workspace.files if os.path.basename(path) == DEFAULT_NAME]
    files += [Listed(path, Kind.INSTRUCTIONS, _ELSEWHERE) for path in own]
    in_use = has_store or bool(own) or RUNTIME.id in workspace.counted or _has_sign(place)
    if not in_use and not (scope.cwd and place.home and stat_or_none(scope.host, place.home)):
        return Inspection([], files)
    merged = settings.read_settings(place)
    if not in_use and not merged.get(settings.FILE_NAME).value:  # Only another name could load anything.
        return Inspection([], files)

    from memoryhub.runtimes.gemini.session import sessions_in

    sessions = sessions_in(place, merged, topics)
    return Inspection([sessions] if in_use or loads_something(sessions.main_prompt) else [], files)


def _has_sign(place: Place) -> bool:
    scope = place.scope
    folders = filter(None, {scope.workspace.root, scope.cwd})
    paths = (os.path.join(folder, name) for folder in folders for name in ADAPTER.signs)
    return any(place.is_own(path) and stat_or_none(scope.host, path) for path in paths)


def _claim(source: Source, path: str) -> Claim | None:
    return Claim.FILE if os.path.basename(path) == DEFAULT_NAME else None


def _reduced(source: Source, workspace: Workspace, names: Collection[str], real: str) -> bytes | None:
    from memoryhub.runtimes.gemini.reducing import reduced

    return reduced(source, workspace, names, real)


def _make_load(scope: Scope, path: str) -> Addition | None:
    """An import at the top of the root's GEMINI.md. One cannot name a path that has a space in it."""
    root = scope.workspace.root
    if root is None or not is_within(path, root):
        return None
    importer, name = os.path.join(root, DEFAULT_NAME), os.path.relpath(path, root)
    if len(name.split()) > 1 or scope.source.resolve(importer) == scope.source.resolve(path):
        return None
    return Addition(importer, f"@./{name}\n")


ADAPTER = Adapter(
    RUNTIME,
    inspect,
    (DEFAULT_NAME,),
    _claim,
    stores=STORES,
    reduce_settings=_reduced,
    usual_files={DEFAULT_NAME: "Instructions that Gemini loads whole"},
    signs=(DEFAULT_NAME, FOLDER),
    follows_start=True,
    make_load=_make_load,
)
