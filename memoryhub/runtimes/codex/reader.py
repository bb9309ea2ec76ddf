"""Codex's sessions in a workspace, and the files of its store."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Inspection, Kind, Listed, PromptSetting, Reader, Scope
from memoryhub.runtimes.codex import RUNTIME, homes
from memoryhub.runtimes.codex.config import BASE_FILE, TEXT_KEYS, Config
from memoryhub.runtimes.codex.flaws import flaws_in
from memoryhub.runtimes.codex.memories import STORES, why_off
from memoryhub.runtimes.codex.session import Session, start
from memoryhub.runtimes.prompt import Role
from memoryhub.runtimes.sessions import loads_something


@dataclass(frozen=True, kw_only=True)
class Sessions(Reader):
    configs: tuple[Config, ...]  # The workspace's own.
    spellings: Mapping[str, str]  # How they write each path that they name.

    @property
    def settings_files(self) -> tuple[Config, ...]:
        return self.configs

    @property
    def prompt_settings(self) -> list[PromptSetting]:
        return [
            PromptSetting(key, value, config.where(key))
            for config in self.configs
            for key in TEXT_KEYS
            if (value := config.valid(key))
        ]

    def as_written(self, path: str) -> str:
        return self.spellings.get(path, path)


def inspection(scope: Scope, *, is_in_use: bool) -> Inspection:
    """Without a sign of use, there is a reader only if Codex would load something."""
    session, store = start(scope), scope.workspace.store_in(homes.AREA)
    prompt, layers = session.prompt, session.layers
    owns_store = store is not None and not store.owner
    # The summary loads everywhere, so it counts only for the one checkout that answers for the store.
    telling = tuple(c for c in prompt.candidates if owns_store or c.role is not Role.MEMORY)
    if not (is_in_use or loads_something(replace(prompt, candidates=telling))):
        return Inspection([], _store_files(scope, session) if owns_store else [])
    files = _store_files(scope, session) if owns_store or prompt.memory else []
    sessions = Sessions(
        runtime=RUNTIME,
        name=RUNTIME.name,
        prompts=(prompt,),
        on_demand=tuple(file.path for file in files if file.kind is Kind.TOPIC and not file.idle_reason),
        flaws=tuple(flaws_in(scope, session)),
        configs=tuple(layers.own),
        spellings={
            layers.base_file(c): printable(c.values[BASE_FILE]) for c in layers.own if c.valid(BASE_FILE)
        },
    )
    return Inspection([sessions], files)


def _store_files(scope: Scope, session: Session) -> list[Listed]:
    store = scope.workspace.store_in(homes.AREA)
    files = STORES.files_in(scope.source, store.path) if store else []
    if session.prompt.memory:
        return files
    off = why_off(session.layers)
    idle = f"For Codex, it {off}." if off else "Codex looks at its memories only when it has their summary."
    return [file._replace(idle_reason=idle if off or file.kind is Kind.TOPIC else "") for file in files]
