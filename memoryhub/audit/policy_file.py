"""A policy as TOML: `[rules]` and `[paths]` for every project, `[projects."…"]` for some, `[runtimes]`."""

import tomllib
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import partial
from os.path import basename, relpath
from unicodedata import normalize

from memoryhub.audit.catalog import RULES
from memoryhub.audit.exclusion import Exclusion, checked
from memoryhub.audit.finding import Severity
from memoryhub.audit.policy import Policy
from memoryhub.files.errors import HubError
from memoryhub.files.text import BOM, as_written
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.registry import APP_RUNTIMES
from memoryhub.runtimes.workspace import Workspace

Overrides = dict[str, Severity | None]
_LEVELS: Overrides = {**{severity.value: severity for severity in Severity}, "off": None}
_EXCLUDE = "exclude"


@dataclass(frozen=True)
class PolicyFile:
    rules: Overrides = field(default_factory=dict)
    projects: dict[str, Overrides] = field(default_factory=dict)
    runtimes: dict[str, str] = field(default_factory=dict)  # Ids, by a pattern for manifests.
    excluded: tuple[tuple[str, tuple[str, ...]], ...] = ()  # Each a pattern for projects, and their paths.

    def runtime_of(self, root: str, manifest: str) -> str | None:
        """A later pattern wins over an earlier one."""
        patterns = (each for each in reversed(self.runtimes) if matches_manifest(each, root, manifest))
        return next(map(self.runtimes.__getitem__, patterns), None)

    def given_for(self, workspace: Workspace, given: Given) -> dict[str, Given]:
        told = {path: self.runtime_of(workspace.root or "/", path) for path in workspace.files}
        return {path: replace(given, runtime=runtime) if runtime else given for path, runtime in told.items()}

    def policy_for(self, workspace: Workspace) -> Policy:
        """A later table wins over an earlier one."""
        overrides = dict(self.rules)
        for pattern, own in self.projects.items():
            if matches(pattern, workspace):
                overrides |= own
        return Policy(overrides)

    def exclusion_for(self, workspace: Workspace) -> Exclusion:
        lists = (paths for pattern, paths in self.excluded if matches(pattern, workspace))
        return Exclusion(tuple(path for paths in lists for path in paths))


def matches(pattern: str, workspace: Workspace) -> bool:
    """By key, by the name of the workspace's folder, or by its whole path."""
    names = (workspace.key, *((workspace.root, basename(workspace.root)) if workspace.root else ()))
    return _matches_any(pattern, names)


def matches_manifest(pattern: str, root: str, manifest: str) -> bool:
    """By its path in the workspace, or by its whole path."""
    return _matches_any(pattern, (relpath(manifest, root), manifest))


def _matches_any(pattern: str, names: tuple[str, ...]) -> bool:
    pattern = normalize("NFC", pattern)  # A Mac stores an accent apart from its letter.
    return any(
        name == pattern or fnmatchcase(name, pattern) for name in map(partial(normalize, "NFC"), names)
    )


def parse_policy(path: str, data: bytes) -> PolicyFile:
    try:
        content = tomllib.loads(as_written(data).removeprefix(BOM))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HubError(f"{path} is not valid TOML: {error}.") from None
    if unknown := sorted(content.keys() - {"rules", "paths", "projects", "runtimes"}):
        tables = '[rules], [paths], [projects."NAME"] and [runtimes]'
        raise HubError(f"{path}: {unknown[0]!r} is not known. The tables are {tables}.")
    projects = _table(path, "projects", content.get("projects", {}))
    paths = _table(path, "paths", content.get("paths", {}))
    if unknown := sorted(paths.keys() - {_EXCLUDE}):
        raise HubError(f"{path}: [paths] has {unknown[0]!r}. Its one setting is {_EXCLUDE}.")
    excluded = [("*", _take_excluded(path, "paths", paths))]
    excluded += [(name, _take_excluded(path, f"projects.{name}", table)) for name, table in projects.items()]
    return PolicyFile(
        _overrides(path, "rules", content.get("rules", {})),
        {name: _overrides(path, f"projects.{name}", table) for name, table in projects.items()},
        _runtimes(path, content.get("runtimes", {})),
        tuple((name, patterns) for name, patterns in excluded if patterns),
    )


def _take_excluded(path: str, name: str, table: object) -> tuple[str, ...]:
    """Removes the setting, so that what stays in a project's table is rules."""
    patterns = _table(path, name, table).pop(_EXCLUDE, [])
    if not isinstance(patterns, list) or not all(isinstance(each, str) for each in patterns):
        raise HubError(f'{path}: in [{name}], {_EXCLUDE} must be a list, such as ["tests/fixtures/"].')
    try:
        return checked(patterns)
    except HubError as error:
        raise HubError(f"{path}: {error}") from None


def _runtimes(path: str, table: object) -> dict[str, str]:
    runtimes = {}
    for pattern, runtime in _table(path, "runtimes", table).items():
        if not isinstance(runtime, str) or runtime not in APP_RUNTIMES:
            ids = " or ".join(f'"{each}"' for each in APP_RUNTIMES)
            hint = " Put a path that has a dot in quotes." if isinstance(runtime, dict) else ""
            raise HubError(f"{path}: in [runtimes], {pattern} must be {ids}.{hint}")
        runtimes[pattern] = runtime
    return runtimes


def _table(path: str, name: str, value: object) -> dict[str, object]:
    if not isinstance(value, dict):
        raise HubError(f"{path}: {name} must be a table.")
    return value


def _overrides(path: str, name: str, table: object) -> Overrides:
    overrides = {}
    for rule, level in _table(path, name, table).items():
        if rule not in RULES:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(rule, RULES, n=1))
            hint = " Put it under [paths]." if rule == _EXCLUDE else hint
            raise HubError(f"{path}: [{name}] names {rule!r}, which is not a rule.{hint}")
        if not isinstance(level, str) or level not in _LEVELS:
            raise HubError(f'{path}: in [{name}], {rule} must be "error", "warning", "note" or "off".')
        overrides[rule] = _LEVELS[level]
    return overrides
