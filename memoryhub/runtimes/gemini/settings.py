"""Gemini's settings: the user's, overridden by those of the start folder, between two files of the system."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from memoryhub.runtimes.gemini import FOLDER
from memoryhub.runtimes.gemini.jsonfile import JsonFile, read_json
from memoryhub.runtimes.gemini.place import Place
from memoryhub.runtimes.prompt import Location

NAME = "settings.json"
SYSTEM_DEFAULTS, SYSTEM_SETTINGS = "/etc/gemini-cli/system-defaults.json", "/etc/gemini-cli/settings.json"

FILE_NAME = ("context", "fileName")
IMPORT_FORMAT = ("context", "importFormat")
MARKERS = ("context", "memoryBoundaryMarkers")
INCLUDED = ("context", "includeDirectories")
FOLDER_TRUST = ("security", "folderTrust", "enabled")
ALLOWED_EXTENSIONS = ("security", "allowedExtensions")
BLOCKS_GIT_EXTENSIONS = ("security", "blockGitExtensions")
IGNORES_DOTENV = ("advanced", "ignoreLocalEnv")
EXCLUDED_VARIABLES = ("advanced", "excludedEnvVars")
HOOKS_ENABLED = ("hooksConfig", "enabled")
MCP_SERVERS = ("mcpServers",)
# The events whose hooks can add to what the model gets with a user's first message.
HOOK_EVENTS = ("SessionStart", "BeforeAgent", "BeforeModel")

_VARIABLE = re.compile(r"\$(?:(\w+)|\{([^}]{1,256}?)(?::-([^}]{0,4096}))?\})", re.ASCII)


class Setting(NamedTuple):
    value: Any
    where: Location | None = None  # Only if it is the project's own.


@dataclass(frozen=True)
class Settings:
    files: tuple[JsonFile, ...]  # The last one wins.
    own: JsonFile | None = None  # The project's, which is among them.

    @property
    def personal(self) -> "Settings":
        return Settings(tuple(file for file in self.files if file is not self.own))

    def get(self, keys: tuple[str, ...]) -> Setting:
        return next(reversed(self._each(keys)), Setting(None))

    def joined(self, keys: tuple[str, ...]) -> list[Setting]:
        """The items of a list to which every file adds. A lone value counts as one."""
        return [
            Setting(item, where)
            for value, where in self._each(keys)
            for item in (value if isinstance(value, list) else [value])
        ]

    def is_on(self, keys: tuple[str, ...], *, default: bool = False) -> bool:
        return as_switch(self.get(keys).value, default=default)

    def _each(self, keys: tuple[str, ...]) -> list[Setting]:
        found: list[Setting] = []
        for file in self.files:
            value: Any = file.values
            for key in keys:
                if not isinstance(value, dict):  # It replaces the whole section of the earlier files.
                    found.clear()
                    break
                if key not in value:
                    break
                value = value[key]
            else:
                found.append(Setting(value, file.where(*keys) if file is self.own else None))
        return found


def as_switch(value: object, *, default: bool = False) -> bool:
    if isinstance(value, str):
        return value.lower() not in ("", "false")
    return default if value is None else value != 0


def read_settings(place: Place) -> Settings:
    scope = place.scope
    files = [read_json(scope.host, SYSTEM_DEFAULTS, comments=True)]
    if place.home:
        files.append(read_json(scope.host, os.path.join(place.home, NAME), comments=True))
    own = None
    if scope.cwd and place.is_own(path := os.path.join(scope.cwd, FOLDER, NAME)):
        files.append(own := read_json(scope.source, path, comments=True))
    return Settings((*files, read_json(scope.host, SYSTEM_SETTINGS, comments=True)), own)


def filled(text: str, environment: Mapping[str, str]) -> tuple[str, bool]:
    """A setting with its `$VARIABLES` filled in, and whether the environment lacks any."""
    lacks = False

    def value_of(found: re.Match[str]) -> str:
        nonlocal lacks
        value, default = environment.get(found[1] or found[2]), found[3]
        lacks = lacks or value is None
        if default is not None:
            return value or default
        return found[0] if value is None else value

    return _VARIABLE.sub(value_of, text), lacks


def hooked_events(file: JsonFile) -> list[str]:
    def has_hooks(groups: object) -> bool:
        return isinstance(groups, list) and any(isinstance(g, dict) and g.get("hooks") for g in groups)

    return [event for event in HOOK_EVENTS if has_hooks(file.get("hooks", event))]
