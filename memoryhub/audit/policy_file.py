"""A policy as TOML: `[rules]` for every project, and `[projects."PATTERN"]` for some."""

import tomllib
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from os.path import basename
from unicodedata import normalize

from memoryhub.audit.catalog import RULES
from memoryhub.audit.finding import Severity
from memoryhub.audit.policy import Policy
from memoryhub.files.errors import HubError
from memoryhub.files.text import BOM, as_written
from memoryhub.runtimes.workspace import Workspace

Overrides = dict[str, Severity | None]
_LEVELS: Overrides = {**{severity.value: severity for severity in Severity}, "off": None}


@dataclass(frozen=True)
class PolicyFile:
    rules: Overrides = field(default_factory=dict)
    projects: dict[str, Overrides] = field(default_factory=dict)

    def policy_for(self, workspace: Workspace) -> Policy:
        """A later table wins over an earlier one."""
        overrides = dict(self.rules)
        for pattern, own in self.projects.items():
            if matches(pattern, workspace):
                overrides |= own
        return Policy(overrides)


def matches(pattern: str, workspace: Workspace) -> bool:
    """By key, by the name of the workspace's folder, or by its whole path."""
    names = (workspace.key, *((workspace.root, basename(workspace.root)) if workspace.root else ()))
    pattern = normalize("NFC", pattern)  # A Mac stores an accent apart from its letter.
    return any(
        name == pattern or fnmatchcase(name, pattern) for name in map(partial(normalize, "NFC"), names)
    )


def parse_policy(path: str, data: bytes) -> PolicyFile:
    try:
        content = tomllib.loads(as_written(data).removeprefix(BOM))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HubError(f"{path} is not valid TOML: {error}.") from None
    if unknown := sorted(content.keys() - {"rules", "projects"}):
        raise HubError(f'{path}: {unknown[0]!r} is not known. The tables are [rules] and [projects."NAME"].')
    projects = _table(path, "projects", content.get("projects", {}))
    return PolicyFile(
        _overrides(path, "rules", content.get("rules", {})),
        {name: _overrides(path, f"projects.{name}", table) for name, table in projects.items()},
    )


def _table(path: str, name: str, value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise HubError(f"{path}: {name} must be a table.")
    return value


def _overrides(path: str, name: str, table: object) -> Overrides:
    overrides = {}
    for rule, level in _table(path, name, table).items():
        if rule not in RULES:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(rule, RULES, n=1))
            raise HubError(f"{path}: [{name}] names {rule!r}, which is not a rule.{hint}")
        if not isinstance(level, str) or level not in _LEVELS:
            raise HubError(f'{path}: in [{name}], {rule} must be "error", "warning", "note" or "off".')
        overrides[rule] = _LEVELS[level]
    return overrides
