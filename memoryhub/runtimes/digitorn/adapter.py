"""The Python runtime's view of a workspace. It also speaks for manifests that neither runtime can read."""

import os
from collections.abc import Iterator
from contextlib import suppress

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source, is_file, is_folder
from memoryhub.runtimes.adapter import (
    Adapter,
    Claim,
    Given,
    Inspection,
    Kind,
    Listed,
    Reader,
    Rejected,
    Scope,
)
from memoryhub.runtimes.digitorn import MEMORY_FILE, RUNTIME
from memoryhub.runtimes.digitorn.app import RejectedApp, compile_app
from memoryhub.runtimes.digitorn.choosing import Neighbourhood
from memoryhub.runtimes.digitorn.manifest import Manifest, is_manifest
from memoryhub.runtimes.digitorn.memory import APPS_FOLDER

RULES_FOLDER = ".digitorn/rules"
_NEIGHBOURHOOD = "digitorn"  # Its key in what adapters share.
_YAML = (".yaml", ".yml")


def claim(source: Source, path: str) -> Claim | None:
    found = is_manifest(source, path) if path.endswith(_YAML) else os.path.basename(path) == MEMORY_FILE
    return Claim.WORKSPACE if found else None


def has_memory_folder(source: Source, folder: str) -> bool:
    """Whether `.digitorn` here holds a project's files. The daemon's own state has that name too."""
    return is_folder(source, os.path.join(folder, RULES_FOLDER)) or any(
        is_file(source, path) for path in _app_files(source, folder)
    )


def manifests_of(scope: Scope) -> list[str]:
    return [path for path in scope.workspace.files if path.endswith(_YAML)]


def manifest_at(scope: Scope, path: str) -> Manifest:
    """Loaded once for both runtimes, and knowing which of them it is for."""
    if path not in scope.shared:
        if _NEIGHBOURHOOD not in scope.shared:
            root = scope.workspace.root or "/"
            scope.shared[_NEIGHBOURHOOD] = Neighbourhood(scope.source, root, manifests_of(scope))
        told = scope.given.get(path, Given()).runtime
        scope.shared[path] = scope.shared[_NEIGHBOURHOOD].manifest_at(path, told)
    manifest: Manifest = scope.shared[path]
    return manifest.checked()


def inspect(scope: Scope) -> Inspection:
    root = scope.workspace.root
    if root is None:
        return Inspection([], [])
    readers: list[Reader] = []
    for path in manifests_of(scope):
        name = scope.workspace.short(path)
        try:
            manifest = manifest_at(scope, path)
            name = manifest.app_id or name
            if not manifest.is_for_go:
                readers.append(compile_app(scope.source, manifest, scope.given.get(path, Given())))
        except Rejected as error:
            if not (error.problem and error.problem.stops_every_reader):  # Else it is gone since discovery.
                choice = scope.shared[path].choice if path in scope.shared else None
                readers.append(
                    RejectedApp(runtime=RUNTIME, name=name, manifest_path=path, error=error, choice=choice)
                )
    return Inspection(readers, list(_files(scope, root)))


def _files(scope: Scope, root: str) -> Iterator[Listed]:
    manifests = manifests_of(scope)
    idle = "No app looks for its memory here." if manifests else "The project has no Digitorn manifest."
    yield from (
        Listed(path, Kind.DIGITORN, idle) for path in scope.workspace.files if path.endswith(MEMORY_FILE)
    )
    # Looked for again, since these come and go between two searches of the whole tree.
    for folder in dict.fromkeys([root, *map(os.path.dirname, manifests)]):
        for path in (os.path.join(folder, MEMORY_FILE), *_app_files(scope.source, folder)):
            yield Listed(path, Kind.DIGITORN, idle)
        with suppress(Unreadable):
            for entry in scope.source.list(rules := os.path.join(folder, RULES_FOLDER)):
                if not entry.is_folder and not entry.name.startswith("."):
                    yield Listed(
                        os.path.join(rules, entry.name), Kind.RULES, "Digitorn never reads this folder."
                    )


def _app_files(source: Source, folder: str) -> list[str]:
    try:
        entries = source.list(apps := os.path.join(folder, APPS_FOLDER))
    except Unreadable:
        return []
    return [
        os.path.join(apps, entry.name, MEMORY_FILE) for entry in entries if entry.is_folder or entry.is_link
    ]


ADAPTER = Adapter(
    RUNTIME,
    inspect,
    (*_YAML, MEMORY_FILE),
    claim,
    marks_workspace=lambda source, folder, names: ".digitorn" in names and has_memory_folder(source, folder),
    usual_files={MEMORY_FILE: "Memory for the Digitorn apps whose root is here"},
    runs_apps=True,
)
