"""The settings of one session: the machine's, the user's, then each trusted folder's from the root down."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from memoryhub.files.errors import Problem
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import is_folder, stat_or_none
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.codex import CONFIG, FOLDER, PROJECT_CONFIG, SPACE, roots
from memoryhub.runtimes.codex.config import (
    BASE_FILE,
    BUDGET,
    FALLBACKS,
    MARKERS,
    PROFILE,
    PROJECTS,
    SETTINGS,
    TRUSTED,
    UNTRUSTED,
    WRONG,
    Config,
    Fault,
    read_config,
    wrong_value,
)
from memoryhub.runtimes.codex.homes import SYSTEM_FOLDER, as_spelled, home_of
from memoryhub.runtimes.prompt import Location

DEFAULT_BUDGET = 32_768
_OLD_PROFILE = Fault("has the key profile, which Codex no longer accepts")


class Layers:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.home = home_of(scope.workspace)
        folders = filter(None, (SYSTEM_FOLDER, self.home))
        self._personal = list(filter(None, (self._read(os.path.join(each, CONFIG)) for each in folders)))
        self.applied = list(self._personal)  # Lowest first.
        self.untrusted: list[Config] = []
        self.assumes_trust = False
        markers = self.get(MARKERS)  # Before any project's file, which cannot set them.
        self.markers: list[str] = [".git"] if markers is None else markers
        if scope.cwd:
            self._add_folders(scope.cwd)

    def holder(self, key: str) -> Config | None:
        return next((config for config in reversed(self.applied) if key in config.values), None)

    def get(self, key: str) -> Any:
        config = self.holder(key)
        return config.valid(key) if config else None

    def named_at(self, key: str) -> Location | None:
        """Where the workspace sets it. The user's settings are never pointed to."""
        config = self.holder(key)
        return config.where(key) if config and config.is_own else None

    @property
    def budget(self) -> int:
        return DEFAULT_BUDGET if (budget := self.get(BUDGET)) is None else int(budget)

    @property
    def fallbacks(self) -> list[str]:
        return fallback_names(self.get(FALLBACKS) or ())

    @property
    def distrusts_files(self) -> bool:
        """The nearest entry decides, even an empty one, and a trusted project's file can add entries."""
        entries = _entries(self.applied)
        return bool(entries) and next(iter(self._levels(entries, [self._scope.cwd])), None) == UNTRUSTED

    @property
    def refusal(self) -> tuple[Config, Fault] | None:
        """The first thing in the settings that keeps Codex from starting."""
        for config in self._personal:
            if PROFILE in config.values:
                return config, _OLD_PROFILE
            for key in (MARKERS, PROJECTS):  # Codex needs these two before it reads a project's file.
                if config.values.get(key) is WRONG:
                    return config, wrong_value(config, key)
        for config in (*self.applied, *self.untrusted):
            if config.fault and not (config.fault.needs_trust and config in self.untrusted):
                return config, config.fault
        for key in SETTINGS:
            if key != PROFILE and (holder := self.holder(key)) and holder.values[key] is WRONG:
                return holder, wrong_value(holder, key)
        return None

    @property
    def unknowns(self) -> list[str]:
        found = [printable(str(config.error)) for config in self.applied if config.error]
        for name in ("managed_config.toml", "requirements.toml"):
            if stat_or_none(self._scope.host, path := os.path.join(SYSTEM_FOLDER, name)):
                found.append(f"{path} may override any setting, and MemoryHub does not read it.")
        return found

    @cached_property
    def own(self) -> list[Config]:
        """Every settings file in the workspace, whoever trusts it and wherever a session starts."""
        found = {config.path: config for config in (*self.applied, *self.untrusted) if config.is_own}
        for path in self._scope.workspace.files:
            if path.endswith(f"/{PROJECT_CONFIG}") and path not in found:
                config = self._of_folder(os.path.dirname(os.path.dirname(path)))
                found |= {path: config} if config else {}
        return list(found.values())

    def base_file(self, config: Config) -> str:
        """The path that `model_instructions_file` names. Codex drops `..` without following links."""
        written, folder = config.values[BASE_FILE], os.path.dirname(config.path)
        if folder == self.home:
            folder = as_spelled(self._scope.host, self.home)[0]
        if tilde := re.match(r"~(/+|\Z)", written):
            folder, written = as_spelled(self._scope.host, self.home)[1], written[tilde.end() :]
        return printable(os.path.normpath(os.path.join(folder, written)))

    def _add_folders(self, cwd: str) -> None:
        root = roots.marked_root(self._scope.host, cwd, self.markers, needs_head=True) or cwd
        for folder in roots.folders_down(root, cwd):
            if config := self._of_folder(folder):
                (self.applied if self._trusts(folder, root) else self.untrusted).append(config)

    def _trusts(self, folder: str, root: str) -> bool:
        scope, entries = self._scope, _entries(self._personal)
        if entries and (level := next(filter(None, self._levels(entries, [folder, root])), None)):
            return level == TRUSTED
        # A preview on the command line is of this very machine, where no home means no trust.
        is_elsewhere = scope.source is not scope.host
        self.assumes_trust = is_elsewhere and not (self.home and is_folder(scope.host, self.home))
        return self.assumes_trust

    def _levels(self, entries: dict[str, str | None], folders: list[str | None]) -> list[str | None]:
        """What the entries say of these folders, and then of the repository."""
        places = filter(None, (*folders, self._trust_root))
        return [entries[key] for key in map(self._scope.workspace.as_agents_see, places) if key in entries]

    @cached_property
    def _trust_root(self) -> str | None:
        return roots.trust_root(self._scope.host, self._scope.cwd) if self._scope.cwd else None

    def _of_folder(self, folder: str) -> Config | None:
        scope, path = self._scope, os.path.join(folder, PROJECT_CONFIG)
        is_own = is_within(folder, scope.workspace.root or "/")
        if scope.host.resolve(os.path.join(folder, FOLDER)) == self.home:
            return None
        config = self._read(path, is_own=is_own)
        if config and config.fault and not is_folder(scope.host, os.path.dirname(path)):
            return None  # Codex looks inside only what is a folder.
        # A machine is not asked about every folder, but its search found each such file.
        is_unasked = config and config.error and config.error.problem is Problem.NOT_SENT
        return None if is_unasked and is_own and path not in scope.workspace.files else config

    def _read(self, path: str, *, is_own: bool = False) -> Config | None:
        source = self._scope.source if is_own else self._scope.host
        return read_config(source, path, is_own=is_own, limit=self._scope.most_bytes)


def fallback_names(written: Iterable[str]) -> list[str]:
    names = (name.strip(SPACE) for name in written)
    return [name for name in names if name not in ("", ".", "..") and "/" not in name and "\0" not in name]


def _entries(configs: list[Config]) -> dict[str, str | None]:
    entries: dict[str, str | None] = {}
    for config in configs:
        for folder, level in (config.valid(PROJECTS) or {}).items():
            entries[folder] = level or entries.get(folder)
    return entries
