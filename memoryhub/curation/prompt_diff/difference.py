"""What a comparison finds. All its text is masked and printable, and its paths start at the repository."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from memoryhub.audit.facts import Fact
from memoryhub.audit.finding import Finding


class Status(StrEnum):
    CHANGED = "changed"
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    REJECTED = "rejected"  # The runtime now refuses the app, or does not start.
    REPAIRED = "repaired"  # It did so before.


class Loading(StrEnum):
    """Surest first."""

    ALWAYS = "always"
    SOME_TURNS = "some-turns"
    ON_DEMAND = "on-demand"
    UNKNOWN = "unknown"
    NEVER = "never"


class Patch(NamedTuple):
    """A unified diff."""

    lines: tuple[str, ...] = ()  # From the first `@@` on.
    gained: int = 0
    lost: int = 0
    is_disguised: bool = False  # A line differs only in a masked secret, or in how it ends.


class LoadingChange(NamedTuple):
    path: str
    before: Loading
    after: Loading
    reason: str  # For `after`. It completes the sentence "The file …".


class CutLine(NamedTuple):
    path: str
    line: int
    text: str


@dataclass(frozen=True, kw_only=True)
class PromptChange:
    runtime: str
    reader: str  # The runtime's name, or the app's.
    manifest: str | None
    agent: str
    folder: str  # Where the session starts, if not at the root.
    status: Status
    patch: Patch  # Empty where the text at the start stays the same.
    notes: tuple[str, ...]
    files: tuple[LoadingChange, ...]
    past_cut: tuple[CutLine, ...]  # Only those that were not past it before.
    unknowns: tuple[str, ...]  # Of either side.
    assumptions: tuple[str, ...]


class FileChange(NamedTuple):
    """A change to an agent's file that no prompt's diff shows in full."""

    path: str
    status: Status
    notes: tuple[str, ...]
    patch: Patch = Patch()


@dataclass(frozen=True)
class Difference:
    prompts: tuple[PromptChange, ...] = ()
    files: tuple[FileChange, ...] = ()
    findings: tuple[Finding, ...] = ()  # Only new ones, worst first.
    unknowns: tuple[str, ...] = ()  # Why a change could have been missed.
    notes: tuple[str, ...] = ()
    compared: tuple[str, ...] = ()  # The names of the readers.
    facts: tuple[Fact, ...] = ()  # About new lines, weightiest first.

    @property
    def is_empty(self) -> bool:
        return not (self.prompts or self.files or self.findings)
