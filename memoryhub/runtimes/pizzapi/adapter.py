"""PizzaPi's view of a workspace."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source, stat_or_none
from memoryhub.runtimes.adapter import Adapter, Claim, Inspection, Kind, Listed, PromptSetting, Reader, Scope
from memoryhub.runtimes.pizzapi import RUNTIME, context, reducing, stores
from memoryhub.runtimes.pizzapi.config import PROMPT_KEYS, Config, prompt_text, read_config
from memoryhub.runtimes.pizzapi.keys import default_home
from memoryhub.runtimes.pizzapi.memory import capped, memory_prompt
from memoryhub.runtimes.pizzapi.stores import INDEX
from memoryhub.runtimes.prompt import Prompt
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.workspace import KEYED_AREA, keyed_store

_INSTRUCTION_NAMES = (*context.CONTEXT_NAMES, "CLAUDE.local.md")
_NOT_IN_USE = "PizzaPi is not in use here: the project has no store and no .pizzapi folder."


@dataclass(frozen=True, kw_only=True)
class Sessions(Reader):
    config: Config | None  # The workspace's own.

    @property
    def settings_files(self) -> list[Config]:
        return [self.config] if self.config else []

    @cached_property
    def prompt_settings(self) -> list[PromptSetting]:
        return [
            PromptSetting(key, value, config.where(key), provider, may_name_file=key == "appendSystemPrompt")
            for config in self.settings_files
            for provider, values in (("", config.values), *config.provider_overrides().items())
            for key in PROMPT_KEYS
            if (value := prompt_text(values.get(key)))
        ]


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
    if workspace.store_in(STORES.area) is None:  # Another checkout of this folder has a PizzaPi home.
        return Inspection([], [])
    files = STORES.files_in(scope.source, workspace.store)
    on_demand = tuple(file.path for file in files if file.kind is not Kind.INDEX and not file.idle_reason)
    folders = (workspace.store, *([os.path.join(workspace.root, ".pizzapi")] if workspace.root else []))
    in_use = RUNTIME.id in workspace.counted or any(stat_or_none(scope.host, folder) for folder in folders)
    if workspace.root:
        files += _workspace_files(scope, workspace.root, in_use)
    if not in_use:
        return Inspection([], files)
    prompt, config = session_prompt(scope)
    sessions = Sessions(
        runtime=RUNTIME, name="PizzaPi", prompts=(prompt,), on_demand=on_demand, config=config
    )
    return Inspection([sessions], files)


def _workspace_files(scope: Scope, root: str, in_use: bool) -> list[Listed]:
    unused = "" if in_use else _NOT_IN_USE
    files = [Listed(os.path.join(root, name), Kind.INSTRUCTIONS, unused) for name in context.CONTEXT_NAMES]
    files.append(
        Listed(os.path.join(root, INDEX), Kind.INSTRUCTIONS, "PizzaPi reads MEMORY.md only from the store.")
    )
    for path in scope.workspace.files:
        if not path.endswith(_INSTRUCTION_NAMES) or _is_skills_own(scope, root, path):
            continue
        if path.endswith("/CLAUDE.local.md"):
            files.append(Listed(path, Kind.INSTRUCTIONS, "PizzaPi does not look for this name."))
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


def _is_skills_own(scope: Scope, root: str, path: str) -> bool:
    """Only the search for other agents' files goes there. Listed here, it would be new after an upgrade."""
    folder = os.path.dirname(path)
    return "/.pizzapi/" in path.removeprefix(root) or scope.host.resolve(folder) != folder


def _traced(source: Source, home: str, paths: set[str]) -> dict[str, str]:
    named = stores.paths_in_transcripts(source, home, set(map(os.path.basename, paths)))
    return {keyed_store(home, key): workspace for key, workspace in named.items()}


STORES = StoreKind(
    runtime=RUNTIME,
    area=KEYED_AREA,
    default_home=default_home,
    locate=lambda source, home, site: keyed_store(home, site.key),
    list_in=lambda source, home: [keyed_store(home, key) for key in stores.list_stores(source, home)],
    find_home=stores.find_home,
    trace=_traced,
    index=INDEX,
    index_header=stores.INDEX_HEADER,
    loaded_part=lambda text: capped(text)[0],
    recaps=stores.RECAPS,
    topic_file=stores.file_name_for,
    topic_rule="PizzaPi's tools open only names made of A–Z, a–z, 0–9, dot, dash and underscore.",
    split_advice="Merge them from a project's page, and set PIZZAPI_PROJECT_DIR to its worktree.",
)
ADAPTER = Adapter(
    RUNTIME,
    inspect,
    _INSTRUCTION_NAMES,
    claim,
    unsearched=(".pizzapi",),
    stores=STORES,
    reduce_settings=reducing.reduced,
    usual_files={"AGENTS.md": "Instructions that PizzaPi loads whole"},
    rules_folder=context.RULES_FOLDER,
)
