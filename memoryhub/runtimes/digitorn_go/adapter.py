"""The Go runtime's view of a workspace."""

import os
from contextlib import suppress
from dataclasses import replace

from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Adapter, Given, Inspection, Reader, Rejected, Scope
from memoryhub.runtimes.digitorn import go_policy
from memoryhub.runtimes.digitorn.adapter import manifest_at, manifests_of
from memoryhub.runtimes.digitorn.app import App, RejectedApp
from memoryhub.runtimes.digitorn.dialect import Block
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.memory import Basis, Root
from memoryhub.runtimes.digitorn_go import RUNTIME
from memoryhub.runtimes.digitorn_go.compiling import compiled, filler_for, refilled
from memoryhub.runtimes.digitorn_go.permissions import permissions_in, reduced
from memoryhub.runtimes.digitorn_go.sections import render
from memoryhub.runtimes.prompt import Location, text_of

MAX_CHARACTERS = 32 * 1024 * 1024  # For all of an app's agents together.


def compile_app(source: Source, manifest: Manifest, workspace_root: str, given: Given) -> App:
    """As if a chat were opened at the workspace root, unless the app's workdir is fixed."""
    return with_permissions(source, rendered_app(source, manifest, workspace_root, given))


def fixed_workdir(source: Source, manifest: Manifest, given: Given) -> str | None:
    """Of a compiled manifest. None unless its mode is `fixed`."""
    if manifest.workdir_mode.value != "fixed" or (setting := manifest.workdir) is None:
        return None
    segments = refilled(filler_for(source, manifest, given), setting.value, setting.where)
    return str(setting.value or "") if segments is None else text_of(segments)


def rendered_app(source: Source, manifest: Manifest, workspace_root: str, given: Given) -> App:
    """The app, having read only what decides its prompts."""
    manifest = compiled(source, manifest, given)
    root = Root(workspace_root, Basis.CHAT)
    if (workdir := fixed_workdir(source, manifest, given)) is not None and (setting := manifest.workdir):
        if given.memory_root:
            root = Root(given.memory_root, Basis.WORKDIR, setting.where, workdir)
        elif os.path.isabs(workdir):
            root = Root(os.path.normpath(workdir), Basis.WORKDIR, setting.where, workdir)
    assumed = []
    if root.basis is Basis.CHAT and workdir and "{{" in workdir:
        assumed = [f"The workdir {workdir} is not known, so the workspace root stands in for it."]
    agents = manifest.agents or (Agent(Block(), manifest.path),)
    prompts, size = [], 0
    for agent in agents:
        prompt = render(source, manifest, agent, root.path or workspace_root, given)
        prompts.append(replace(prompt, unknowns=(*assumed, *prompt.unknowns)))
        if (size := size + len(text_of(prompt.whole))) > MAX_CHARACTERS:
            raise Rejected(Location(manifest.path), "its agents' prompts are beyond MemoryHub's limit")
    return App(
        runtime=RUNTIME,
        name=manifest.app_id,
        prompts=tuple(prompts),
        manifest_path=manifest.path,
        manifest=manifest,
        root=root,
    )


def with_permissions(source: Source, app: App) -> App:
    """With what the chat's folder adds to its policy."""
    if app.manifest.exposure or app.root.path is None:
        return app
    exposure = go_policy.exposure_of(app.manifest, permissions_in(source, app.root.path))
    return replace(app, manifest=replace(app.manifest, exposure=exposure))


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
                name, choice = manifest.app_id, manifest.choice
                readers.append(
                    RejectedApp(runtime=RUNTIME, name=name, manifest_path=path, error=error, choice=choice)
                )
    return Inspection(readers, [])


ADAPTER = Adapter(RUNTIME, inspect, reduce_settings=reduced, runs_apps=True)
