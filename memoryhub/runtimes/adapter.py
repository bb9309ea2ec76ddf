"""What an adapter is given, and what it returns."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from memoryhub.files.errors import HubError, Problem
from memoryhub.files.source import MAX_MEMORY_BYTES, Source
from memoryhub.runtimes.flaws import Flaw
from memoryhub.runtimes.prompt import Candidate, Location, Prompt, Runtime
from memoryhub.runtimes.workspace import Workspace

if TYPE_CHECKING:
    from memoryhub.runtimes.stores import StoreKind


@dataclass(frozen=True)
class Given:
    """Facts about an app's deployment that its files do not hold."""

    daemon_cwd: str | None = None
    env: Mapping[str, str | None] = field(default_factory=dict)  # None: known to be unset.
    memory_root: str | None = None  # Used only where the manifest's workdir does not tell.
    runtime: str | None = None  # Its id, where more than one runtime could read the manifest.


@dataclass(frozen=True)
class Scope:
    workspace: Workspace
    source: Source  # The project's files, and every path that their text names.
    host: Source  # The runtime's own settings, and whether a file exists around the workspace.
    given: Mapping[str, Given] = field(default_factory=dict)  # By the manifest's path.
    shared: dict[str, Any] = field(default_factory=dict)  # By path: what one adapter has parsed for the next.
    start: str | None = None  # The real folder where a session starts, if that is not the workspace's root.
    most_bytes: int = MAX_MEMORY_BYTES  # Of one file. A preview on the command line reads larger ones.

    @property
    def cwd(self) -> str | None:
        return self.start or self.workspace.root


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
    OTHER = "other agent"


class Listed(NamedTuple):
    """A file that an adapter knows of, whether or not anything loads it."""

    path: str
    kind: Kind
    idle_reason: str = ""  # Why nobody loads it, should nobody do so.
    unmodelled: str = ""  # Who may load it in a way that MemoryHub does not model, such as "Copilot".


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


class ReaderId(NamedTuple):
    runtime: str
    manifest_path: str | None = None  # None for a runtime's sessions.


class PromptSetting(NamedTuple):
    """Text that a settings file in the workspace puts into the system prompt."""

    key: str
    value: str
    where: Location
    provider: str = ""  # It holds only with this one.
    may_name_file: bool = False  # Where a file has this name, the runtime loads that instead.


class SettingsFile(Protocol):
    @property
    def path(self) -> str: ...

    @property
    def text(self) -> str: ...


class Base(NamedTuple):
    """A folder that a setting gives, and that a reader finds its memory in."""

    path: str
    where: Location
    written: str


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Something that loads a project's files: a runtime's sessions, or one app.

    An adapter that knows more of its readers overrides the last five members.
    """

    runtime: Runtime
    name: str
    prompts: tuple[Prompt, ...] = ()
    on_demand: tuple[str, ...] = ()  # Files that the agent can ask for.
    manifest_path: str | None = None
    error: Rejected | None = None
    flaws: tuple[Flaw, ...] = ()

    @property
    def id(self) -> ReaderId:
        return ReaderId(self.runtime.id, self.manifest_path)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Each once, though an app's agents share most of theirs."""
        return list(dict.fromkeys(candidate for prompt in self.prompts for candidate in prompt.candidates))

    @property
    def stopped(self) -> str:
        """Why it does not start at all. Its prompt is then what it would load."""
        return self.main_prompt.stopped if self.prompts else ""

    @property
    def main_prompt(self) -> Prompt:
        """That of the agent that a chat starts with."""
        return self.prompts[0]

    @property
    def settings_files(self) -> Sequence[SettingsFile]:
        """The workspace's own, which the audit searches for secrets."""
        return ()

    @property
    def prompt_settings(self) -> Sequence[PromptSetting]:
        return ()

    @property
    def base(self) -> Base | None:
        return None

    def as_written(self, path: str) -> str:
        """An absolute path as its setting spells it, which does not change when the checkout moves."""
        return path


class Inspection(NamedTuple):
    readers: list[Reader]
    files: list[Listed]


class Claim(StrEnum):
    FILE = "file"  # Of interest inside a workspace.
    WORKSPACE = "workspace"  # Enough to make a workspace of a folder outside git.


# Given the names by which a file was read, and its real path. None for a file that is not its settings.
Reducer = Callable[[Source, Workspace, Collection[str], str], bytes | None]


class Addition(NamedTuple):
    """A mechanical change to a Markdown file of the workspace."""

    path: str
    text: str  # Whole lines. They go at the top of the file, which is made if it is missing.


class Adapter(NamedTuple):
    runtime: Runtime
    inspect: Callable[[Scope], Inspection]
    # Discovery offers `claim` each file whose name has one of these endings.
    endings: tuple[str, ...] = ()
    claim: Callable[[Source, str], Claim | None] | None = None
    # Given the names in a folder outside git: whether that is a workspace, though no file is claimed.
    marks_workspace: Callable[[Source, str, Container[str]], bool] | None = None
    unsearched: tuple[str, ...] = ()  # The names of folders that discovery stays out of.
    stores: "StoreKind | None" = None
    # The part of a settings file that may leave a machine. Without this, all of it stays.
    reduce_settings: Reducer | None = None
    usual_files: Mapping[str, str] = {}  # Those to offer in any workspace, each with its purpose.
    rules_folder: str = ""  # In a workspace. Each Markdown file there loads whole.
    runs_apps: bool = False  # Its readers are manifests, which `Given.runtime` can assign to it.
    # Names in a folder that show that the runtime is used there. Outside git, they make a workspace of it.
    signs: tuple[str, ...] = ()
    follows_start: bool = False  # Its sessions heed `Scope.start`, and `Workspace.counted`.
    # Given a file of the workspace that its sessions miss: the least that should make them load it.
    # None if no line of Markdown would. The caller tries it on a draft before it offers it.
    make_load: Callable[[Scope, str], Addition | None] | None = None
