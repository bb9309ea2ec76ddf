"""What an adapter is given, and what it returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from memoryhub.files.errors import HubError, Problem
from memoryhub.files.source import Source
from memoryhub.runtimes.prompt import Candidate, Location, Prompt, Runtime
from memoryhub.runtimes.workspace import Workspace


@dataclass(frozen=True)
class Given:
    """Facts about an app's deployment that its files do not hold."""

    daemon_cwd: str | None = None
    env: Mapping[str, str | None] = field(default_factory=dict)  # None: known to be unset.
    memory_root: str | None = None  # Used only where the manifest's workdir does not tell.


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    source: Source  # The project's files, and every path that their text names.
    host: Source  # The runtime's own settings, and whether a file exists around the workspace.
    given: Mapping[str, Given] = field(default_factory=dict)  # By the manifest's path.
    shared: dict[str, Any] = field(default_factory=dict)  # By path: what one adapter has parsed for the next.


class Kind(StrEnum):
    """What a file is for, in the order that pages list them."""

    INDEX = "index"
    TOPIC = "topic"
    RECAPS = "recaps"
    DIGITORN = "Digitorn memory"
    PINNED = "pinned"
    INSTRUCTIONS = "instructions"
    RULES = "rules"
    TEMPLATE = "app prompt"


class Listed(NamedTuple):
    """A file that an adapter knows of, whether or not anything loads it."""

    path: str
    kind: Kind
    idle_reason: str = ""  # Why nobody loads it, should nobody do so.


class Rejected(HubError):
    """The runtime would refuse a manifest, or MemoryHub cannot read it."""

    def __init__(self, where: Location, reason: str, problem: Problem | None = None) -> None:
        super().__init__(where, reason, problem)
        self.where = where
        self.reason = reason
        self.problem = problem

    def __str__(self) -> str:
        line = f":{self.where.line}" if self.where.line else ""
        return f"{self.where.path}{line}: {self.reason}"


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Something that loads a project's files: PizzaPi's sessions, or one app."""

    runtime: Runtime
    name: str
    prompts: tuple[Prompt, ...] = ()
    on_demand: tuple[str, ...] = ()  # Files that the agent can ask for.
    manifest_path: str | None = None
    error: Rejected | None = None

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Each once, though an app's agents share most of theirs."""
        return list(dict.fromkeys(candidate for prompt in self.prompts for candidate in prompt.candidates))


class Inspection(NamedTuple):
    readers: list[Reader]
    files: list[Listed]


class Claim(StrEnum):
    FILE = "file"  # Of interest inside a workspace.
    WORKSPACE = "workspace"  # Enough to make a workspace of a folder outside git.


class Adapter(NamedTuple):
    runtime: Runtime
    inspect: Callable[[Scope], Inspection]
    # Discovery offers `claim` each file whose name has one of these endings.
    endings: tuple[str, ...] = ()
    claim: Callable[[Source, str], Claim | None] | None = None
