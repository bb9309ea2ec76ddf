"""PizzaPi's view of a workspace."""

import os
from contextlib import suppress
from dataclasses import dataclass

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source, stat_or_none
from memoryhub.runtimes.adapter import Adapter, Claim, Inspection, Kind, Listed, Reader, Scope
from memoryhub.runtimes.pizzapi import RUNTIME, context
from memoryhub.runtimes.pizzapi.config import Config, read_config
from memoryhub.runtimes.pizzapi.memory import memory_prompt
from memoryhub.runtimes.pizzapi.stores import INDEX, RECAPS, file_name_for
from memoryhub.runtimes.prompt import Prompt

_INSTRUCTION_NAMES = (*context.CONTEXT_NAMES, "CLAUDE.local.md")
_NOT_IN_USE = "PizzaPi is not in use here: the project has no store and no .pizzapi folder."


@dataclass(frozen=True, kw_only=True)
class Sessions(Reader):
    config: Config | None  # The workspace's own.


def claim(source: Source, path: str) -> Claim | None:
    return Claim.FILE if os.path.basename(path) in _INSTRUCTION_NAMES else None


def session_prompt(scope: Scope) -> tuple[Prompt, Config | None]:
    memory = memory_prompt(scope.source, scope.workspace.store)
    root = scope.workspace.root
    if root is None:
        return context.without_workspace(memory), None
    config = read_config(scope.source, os.path.join(root, context.CONFIG_FILE))
    if scope.host.resolve(os.path.join(root, ".pizzapi")) == scope.workspace.home:
        config = Config(config.path)  # A session in the home folder: these are the user's own settings.
    return context.with_context(memory, scope, root, config), config


def inspect(scope: Scope) -> Inspection:
    workspace = scope.workspace
    files = _store_files(scope)
    on_demand = tuple(file.path for file in files if file.kind is not Kind.INDEX and not file.idle_reason)
    folders = (workspace.store, *([os.path.join(workspace.root, ".pizzapi")] if workspace.root else []))
    in_use = any(stat_or_none(scope.host, folder) for folder in folders)
    if workspace.root:
        files += _workspace_files(scope, workspace.root, in_use)
    if not in_use:
        return Inspection([], files)
    prompt, config = session_prompt(scope)
    sessions = Sessions(
        runtime=RUNTIME, name="PizzaPi", prompts=(prompt,), on_demand=on_demand, config=config
    )
    return Inspection([sessions], files)


def _store_files(scope: Scope) -> list[Listed]:
    store = scope.workspace.store
    files = [Listed(os.path.join(store, INDEX), Kind.INDEX)]
    with suppress(Unreadable):  # The index's candidate reports the same cause.
        for name in (entry.name for entry in scope.source.list(store)):
            if name.lower().endswith(".md") and name != INDEX:
                reason = (
                    "" if file_name_for(name) == name else "No PizzaPi tool can open a file with this name."
                )
                files.append(
                    Listed(os.path.join(store, name), Kind.RECAPS if name == RECAPS else Kind.TOPIC, reason)
                )
    return files


def _workspace_files(scope: Scope, root: str, in_use: bool) -> list[Listed]:
    unused = "" if in_use else _NOT_IN_USE
    files = [Listed(os.path.join(root, name), Kind.INSTRUCTIONS, unused) for name in context.CONTEXT_NAMES]
    files.append(
        Listed(os.path.join(root, INDEX), Kind.INSTRUCTIONS, "PizzaPi reads MEMORY.md only from the store.")
    )
    for path in scope.workspace.files:
        if path.endswith("/CLAUDE.local.md"):
            files.append(Listed(path, Kind.INSTRUCTIONS, "Neither PizzaPi nor Digitorn looks for this name."))
        elif os.path.basename(path) in context.CONTEXT_NAMES:
            reason = "PizzaPi loads it only in a session started in its folder or below."
            files.append(Listed(path, Kind.INSTRUCTIONS, unused or reason))
    for folder, kind in ((context.AGENTS_FOLDER, Kind.INSTRUCTIONS), (context.RULES_FOLDER, Kind.RULES)):
        with suppress(Unreadable):
            files += [
                Listed(path, kind, unused)
                for path in context.markdown_files(scope, os.path.join(root, folder))
            ]
    return files


ADAPTER = Adapter(RUNTIME, inspect, _INSTRUCTION_NAMES, claim)
