"""One `config.toml`, cut down to the settings that shape a prompt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import MAX_MEMORY_BYTES, Source
from memoryhub.files.text import BOM, decode
from memoryhub.runtimes.codex import toml
from memoryhub.runtimes.prompt import Location

BASE_TEXT, BASE_FILE, DEVELOPER_TEXT = "instructions", "model_instructions_file", "developer_instructions"
BUDGET, FALLBACKS, MARKERS = "project_doc_max_bytes", "project_doc_fallback_filenames", "project_root_markers"
PROJECTS, PROFILE = "projects", "profile"
TEXT_KEYS = (BASE_TEXT, DEVELOPER_TEXT)
_GROUPS = ("features", "memories")

TRUSTED, UNTRUSTED = "trusted", "untrusted"
WRONG = object()  # Stands for a value that Codex refuses.
NOT_SENT = "\0not sent"  # Stands for the user's own text in a synced copy.


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_switch(value: object) -> bool:
    return isinstance(value, bool)


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_projects(value: object) -> bool:
    return isinstance(value, dict) and all(
        isinstance(entry, dict) and entry.get("trust_level") in (None, TRUSTED, UNTRUSTED)
        for entry in value.values()
    )


# Each setting, the test of its value, and that test in words.
SETTINGS: dict[str, tuple[Callable[[object], bool], str]] = {
    BASE_TEXT: (_is_text, "a string"),
    BASE_FILE: (_is_text, "a path"),
    DEVELOPER_TEXT: (_is_text, "a string"),
    BUDGET: (lambda value: type(value) is int and 0 <= value < 2**63, "a whole number, 0 or more"),
    FALLBACKS: (_is_names, "a list of strings"),
    MARKERS: (_is_names, "a list of strings"),
    PROJECTS: (_is_projects, 'a table of folders whose trust_level is "trusted" or "untrusted"'),
    PROFILE: (_is_text, "a string"),
    **dict.fromkeys(_GROUPS, (lambda value: isinstance(value, dict), "a table")),
    "features.memories": (_is_switch, "true or false"),
    "features.memory_tool": (_is_switch, "true or false"),
    "memories.use_memories": (_is_switch, "true or false"),
    "memories.version": (lambda value: value in ("v1", "v2"), '"v1" or "v2"'),
}


@dataclass(frozen=True)
class Fault:
    """Why Codex refuses a file. It quotes nothing from it."""

    reason: str  # Completes "The file …".
    line: int | None = None
    needs_trust: bool = True  # Codex reads even an untrusted project's file, and only then passes it over.


@dataclass(frozen=True)
class Config:
    path: str
    is_own: bool  # The workspace's, rather than the user's or the machine's.
    values: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""  # Of the workspace's own only.
    fault: Fault | None = None
    error: Unreadable | None = None  # Why MemoryHub cannot tell what it holds.

    @cached_property
    def statements(self) -> dict[str, toml.Statement]:
        return {} if self.fault else toml.first_statements(self.text.removeprefix(BOM))

    def where(self, key: str) -> Location:
        statement = self.statements.get(key.partition(".")[0])
        return Location(self.path, statement.line if statement else None)

    def valid(self, key: str) -> Any:
        value = self.values.get(key)
        return None if value is WRONG else value


def read_config(source: Source, path: str, *, is_own: bool, limit: int = MAX_MEMORY_BYTES) -> Config | None:
    """None where there is no such file."""
    try:
        data = source.read(path, limit).data
    except Unreadable as error:
        if error.problem is Problem.MISSING:
            return None
        if error.problem.stops_every_reader:
            return Config(path, is_own, fault=Fault(error.reason, needs_trust=False))
        return Config(path, is_own, error=error)
    values, fault = _settings_in(data)
    return Config(path, is_own, values, decode(data) if is_own else "", fault)


@lru_cache(maxsize=4)  # Every workspace asks for the user's file.
def _settings_in(data: bytes) -> tuple[dict[str, Any], Fault | None]:
    try:
        table = toml.parse(data.decode().removeprefix(BOM))
    except UnicodeDecodeError:
        return {}, Fault("is not UTF-8", needs_trust=False)
    except toml.Invalid as error:
        return {}, Fault("is not valid TOML", error.line)
    values = {}
    for key, (is_valid, _) in SETTINGS.items():
        group, _, name = key.rpartition(".")
        holder = table.get(group, {}) if group else table
        if isinstance(holder, dict) and name in holder:
            values[key] = holder[name] if is_valid(holder[name]) else WRONG
    # A group's settings have keys of their own, and the rest of it is not kept.
    values |= {group: {} for group in _GROUPS if isinstance(values.get(group), dict)}
    if isinstance(projects := values.get(PROJECTS), dict):
        values[PROJECTS] = {folder: entry.get("trust_level") for folder, entry in projects.items()}
    return values, None


def wrong_value(config: Config, key: str) -> Fault:
    return Fault(f"sets {key} to something other than {SETTINGS[key][1]}", config.where(key).line)
