"""The Go runtime's view of a workspace."""

import os
from contextlib import suppress

from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Adapter, Given, Inspection, Reader, Rejected, Scope
from memoryhub.runtimes.digitorn.adapter import manifest_at, manifests_of
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.dialect import Block
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.memory import Basis, Root
from memoryhub.runtimes.digitorn.templates import Expander
from memoryhub.runtimes.digitorn_go import RUNTIME
from memoryhub.runtimes.digitorn_go.sections import render
from memoryhub.runtimes.prompt import Location, text_of

MAX_CHARACTERS = 32 * 1024 * 1024  # For all of an app's agents together.


def compile_app(source: Source, manifest: Manifest, workspace_root: str, given: Given) -> App:
    """As if a chat were opened at the workspace root, unless the app's workdir is fixed."""
    root = Root(workspace_root, Basis.CHAT)
    if manifest.workdir_mode.value == "fixed" and (setting := manifest.workdir):
        expander = Expander(source, manifest, given, lenient=True)
        workdir = text_of(expander.expand(str(setting.value or ""), setting.where))
        if given.memory_root:
            root = Root(given.memory_root, Basis.WORKDIR, setting.where, workdir)
        elif os.path.isabs(workdir):
            root = Root(os.path.normpath(workdir), Basis.WORKDIR, setting.where, workdir)
    agents = manifest.agents or (Agent(Block(), manifest.path),)
    prompts, size = [], 0
    for agent in agents:
        prompts.append(render(source, manifest, agent, root.path or workspace_root, given))
        if (size := size + len(text_of(prompts[-1].whole))) > MAX_CHARACTERS:
            raise Rejected(Location(manifest.path), "its agents' prompts are beyond MemoryHub's limit")
    return App(
        runtime=RUNTIME,
        name=manifest.app_id,
        prompts=tuple(prompts),
        manifest_path=manifest.path,
        manifest=manifest,
        root=root,
    )


def inspect(scope: Scope) -> Inspection:
    readers: list[Reader] = []
    for path in manifests_of(scope):
        manifest = None
        with suppress(Rejected):  # The Python runtime's adapter reports it.
            manifest = manifest_at(scope, path)
        if manifest and manifest.is_for_go and scope.workspace.root:
            try:
                readers.append(
                    compile_app(scope.source, manifest, scope.workspace.root, scope.given.get(path, Given()))
                )
            except Rejected as error:
                readers.append(Reader(runtime=RUNTIME, name=manifest.app_id, manifest_path=path, error=error))
    return Inspection(readers, [])


ADAPTER = Adapter(RUNTIME, inspect)
