"""An app's manifest, read as far as it decides the prompt. Where unsure, this accepts."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import is_within
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source
from memoryhub.files.text import BOM, as_written, unify_newlines
from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.dialect import Block, parse
from memoryhub.runtimes.digitorn.markers import (
    Choice,
    Marker,
    has_sections,
    last_resort,
    markers_of,
    own_choice,
)
from memoryhub.runtimes.prompt import Location

MAX_AGENTS = 200  # And files of them.
APP_FIELDS = {"id": "app_id"} | {key: key for key in ("name", "version", "author", "description")}

_APP_BLOCK = re.compile(r"""^["']?app["']?[ \t]*:(.*\n(?:(?:[ \t#].*)?\n)*)""", re.MULTILINE)
_APP_ID = re.compile(r"""^([ \t]+)["']?app_id["']?[ \t]*:""", re.MULTILINE)
_LOOSE_APP_ID = re.compile(r"^(?:[^{\n]*+\{|\t).*\bapp_id\b", re.MULTILINE)  # In braces, or behind a tab.
_FIRST_INDENT = re.compile(r"^([ \t]+)[^\s#]", re.MULTILINE)


class Setting(NamedTuple):
    value: Any
    where: Location


class Agent(NamedTuple):
    fields: Block
    path: str  # The manifest, or a fragment.

    @property
    def id(self) -> str:
        return str(self.fields.get("id", ""))

    def where(self, key: str) -> Location:
        return Location(self.path, self.fields.lines.get(key) or min(self.fields.lines.values(), default=1))


class Exposure(NamedTuple):
    """What an app's settings and its runtime's policy come to."""

    inputs: tuple[str, ...]  # The triggers and channels that outsiders use.
    unasked: tuple[str, ...]  # The tools that write files with nobody's approval.
    beyond: tuple[str, ...] = ()  # On the Go runtime, folders that they reach besides the chat's.


@dataclass(frozen=True)
class Manifest:
    path: str
    folder: str  # Real, though the manifest itself may be a link to elsewhere.
    data: Block
    agents: tuple[Agent, ...]
    settled: Choice | None = None  # Its runtime, if more than its own keys decided that.
    python_error: Rejected | None = None  # Why the Python runtime cannot gather its agents.
    exposure: Exposure | None = None  # Set where the manifest alone does not give it.
    is_compiled: bool = False  # The Go compiler has filled its values.
    is_reduced: bool = False  # It is a bundle's, and was checked before it was cut down.
    is_former: bool = False  # It is read as release 0.1.0 did, to account for that release's approvals.

    def get(self, *spellings: str) -> Setting | None:
        """The first of several dotted paths that is present."""
        for spelling in spellings:
            *parents, key = spelling.split(".")
            block: Any = self.data
            for parent in parents:
                block = block.get(parent) if isinstance(block, Block) else None
            if isinstance(block, Block) and key in block:
                return Setting(block[key], block.where(key, self.path))
        return None

    def value(self, *spellings: str) -> Any:
        setting = self.get(*spellings)
        return setting.value if setting else None

    def runtime(self, key: str, old_name: str | None = None) -> Setting | None:
        """A key of `runtime`, under each of its older spellings too, in the order that they win."""
        execution = self.data.get("execution")
        keys = [k for k in execution if k in (key, old_name)] if isinstance(execution, Block) else []
        old = [f"runtime.{old_name}"] if old_name else []
        return self.get(f"runtime.{key}", *(f"execution.{k}" for k in keys), *old)

    @property
    def app_id(self) -> str:
        return str(self.value("app.app_id") or "")

    @cached_property
    def memory_setting(self) -> Setting:
        return self.runtime("project_memory") or Setting("auto", Location(self.path))

    @property
    def workdir(self) -> Setting | None:
        return self.runtime("workdir", "workspace")

    @property
    def workdir_mode(self) -> Setting:
        return self.runtime("workdir_mode", "workspace_mode") or Setting("auto", Location(self.path))

    @property
    def variables(self) -> Setting | None:
        return self.get("dev.variables", "variables", "dependencies.variables")

    @cached_property
    def template_values(self) -> dict[Any, Any]:
        """The variables, among which the compiler keeps `app.x` as `_app_x`."""
        declared = self.variables
        values = dict(declared.value) if declared and isinstance(declared.value, dict) else {}
        for key, field in APP_FIELDS.items():
            value = self.value(f"app.{field}")
            values[f"_app_{key}"] = value if value is not None else "1.0" if key == "version" else ""
        return values

    @cached_property
    def has_sections(self) -> bool:
        return has_sections([(self.data, self.path), *self.agents])

    @cached_property
    def markers(self) -> list[Marker]:
        return markers_of((self.data, self.path), self.agents)

    @cached_property
    def own_choice(self) -> Choice | None:
        return own_choice(self.markers, with_sections=self.has_sections)

    @property
    def choice(self) -> Choice:
        return self.settled or self.own_choice or last_resort(self.markers)

    @property
    def is_for_go(self) -> bool:
        return self.choice.is_go

    @property
    def doubts(self) -> tuple[str, ...]:
        """For a prompt's unknowns."""
        runtime = "Go" if self.is_for_go else "Python"
        doubt = f"The app is taken to run on the {runtime} runtime, because {self.choice.reason}."
        return (doubt,) if self.choice.is_doubtful else ()

    def checked(self) -> "Manifest":
        """Raises `Rejected` if it is Python's, and that runtime cannot gather its agents."""
        if self.python_error and not self.is_for_go:
            raise self.python_error
        return self

    def skills_of(self, agent: Agent) -> list[str]:
        """Its `capabilities`. An agent in the manifest itself may have them under `instructions`."""
        instructions = agent.fields.get("instructions") if agent.path == self.path else None
        aliased = instructions.get("capabilities") if isinstance(instructions, dict) else None
        names = agent.fields.get("capabilities", aliased)
        return [str(name) for name in names] if isinstance(names, list) else []

    def agent(self, agent_id: str | None) -> Agent:
        """The named agent, or else the one that a chat starts with."""
        entry = self.runtime("entry_agent")
        wanted = agent_id or (entry.value if entry else None)
        for agent in self.agents:
            if agent.id == wanted or not wanted:
                return agent
        names = ", ".join(agent.id for agent in self.agents)
        reason = f"it has no agent {wanted!r}; its agents are {names}" if names else "it declares no agent"
        raise Rejected(Location(self.path), reason)


def is_manifest(source: Source, path: str) -> bool:
    """Whether a YAML file has `app_id` under a top-level `app`, even if it fails to parse."""
    try:
        file = source.read(path, MAX_MANIFEST_BYTES, partial=True)
    except Unreadable as error:
        # What cannot be read cannot be ruled out, but only the usual name is worth an alarm.
        return os.path.basename(path) in ("app.yaml", "app.yml") and not error.problem.stops_every_reader
    if b"app_id" not in file.data.replace(b"\0", b""):
        return False
    text = unify_newlines(as_written(file.data).removeprefix(BOM)) + "\n"
    blocks = [match[1] for match in _APP_BLOCK.finditer(text)]
    for block in blocks:
        children = block.partition("\n")[2]
        first = _FIRST_INDENT.search(children)
        if first and first[1] in _APP_ID.findall(children):
            return True
    try:
        data = parse(path, file.data)
    except Rejected:
        return any(_LOOSE_APP_ID.search(block) for block in blocks)
    return isinstance(data, Block) and isinstance(data.get("app"), Block) and "app_id" in data["app"]


def load(source: Source, path: str) -> Manifest:
    """Parse a manifest and its agents, for the runtime that its own keys point to."""
    return read(source, path).checked()


def read(source: Source, path: str) -> Manifest:
    """With the agents that the Python runtime's rules find. The Go compiler gathers its own."""
    data = _read_yaml(source, path)
    if not isinstance(data, Block):
        raise Rejected(Location(path, 1), "its top level must be a mapping")
    bare = Manifest(path, source.resolve(os.path.dirname(path)), data, ())
    agents: list[Agent] = []
    fragments: list[str] = []
    errors = []
    try:
        agents += _agents_in(inline.value, inline.where) if (inline := bare.get("agents")) else []
        fragments = list(islice(_fragments(source, bare), MAX_AGENTS + 1))
    except Rejected as error:
        errors.append(error)
    for fragment in fragments if len(fragments) <= MAX_AGENTS else ():
        try:
            content = _read_yaml(source, fragment)
            agents += _agents_in([content] if isinstance(content, Block) else content, Location(fragment, 1))
        except Rejected as error:
            errors.append(error)
    if max(len(agents), len(fragments)) > MAX_AGENTS:
        errors.append(
            Rejected(Location(path, 1), f"it has more than MemoryHub's limit of {MAX_AGENTS} agents")
        )
    return Manifest(path, bare.folder, data, tuple(agents), python_error=next(iter(errors), None))


def _read_yaml(source: Source, path: str) -> Any:
    try:
        return parse(path, source.read(path, MAX_MANIFEST_BYTES).data)
    except Unreadable as error:
        raise Rejected(Location(path), f"it {error.reason}", error.problem) from None


def _agents_in(value: Any, where: Location) -> list[Agent]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(item, Block) for item in value):
        raise Rejected(where, "agents must be a list of mappings")
    return [Agent(fields, where.path) for fields in value]


def _fragments(source: Source, manifest: Manifest) -> Iterator[str]:
    include = manifest.get("dev.include", "include")
    if include is None or include.value is None:
        yield from _yaml_files(source, manifest, "agents")
        return
    if not isinstance(include.value, Block) or not set(include.value) <= {"agents", "hooks"}:
        raise Rejected(include.where, "include takes a mapping of agents and hooks, and nothing else")
    if "agents" not in include.value:
        yield from _yaml_files(source, manifest, "agents")
    named = include.value.get("agents")
    for entry in named if isinstance(named, list) else [] if named is None else [named]:
        if not isinstance(entry, str):
            raise Rejected(include.where, "include.agents takes a path or a list of paths")
        relative = entry.replace("\\", "/")
        path = os.path.join(manifest.folder, relative)
        if not is_within(source.resolve(path), manifest.folder):
            raise Rejected(include.where, f"the included {entry!r} is outside the manifest's folder")
        if relative.endswith((".yaml", ".yml")):
            paths = [source.resolve(path)] if _is_present(source, path) else []
        else:
            paths = _yaml_files(source, manifest, relative)
        if not paths:
            raise Rejected(include.where, f"the included {entry!r} is not a YAML file or a folder of them")
        yield from paths


def _is_present(source: Source, path: str) -> bool:
    try:
        return source.stat(path).is_file
    except Unreadable as error:
        return not error.problem.stops_every_reader


def _yaml_files(source: Source, manifest: Manifest, relative: str) -> list[str]:
    folder = os.path.join(manifest.folder, relative)
    try:
        names = sorted(entry.name for entry in source.list(folder))
    except Unreadable as error:
        if error.problem.stops_every_reader or error.problem is Problem.OUTSIDE:
            return []
        raise Rejected(Location(folder), f"it {error.reason}", error.problem) from None
    paths = [
        source.resolve(os.path.join(folder, n)) for end in (".yaml", ".yml") for n in names if n.endswith(end)
    ]
    return [path for path in paths if is_within(path, manifest.folder) and _is_present(source, path)]
