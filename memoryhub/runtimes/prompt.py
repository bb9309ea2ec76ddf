"""The one answer to "what loads?", shared by previews, meters and the audit."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.text import line_at

NEAR_SHARE = 0.9


class Runtime(NamedTuple):
    id: str
    name: str
    version: str  # The release that the adapter mirrors.
    takes_effect: str


class Location(NamedTuple):
    path: str
    line: int | None = None


class Origin(StrEnum):
    FILE = "file"  # A memory or instruction file.
    APP = "app"  # The app's own prompt.
    WRAPPER = "wrapper"  # The runtime's fixed text.
    MARKER = "marker"  # The runtime's notice of a cut.
    PLACEHOLDER = "placeholder"  # Text that cannot be known from files; `text` is a label.


class Segment(NamedTuple):
    text: str
    origin: Origin
    path: str | None = None
    line: int | None = None


def wrapper(text: str) -> Segment:
    return Segment(text, Origin.WRAPPER)


def placeholder(label: str) -> Segment:
    return Segment(f"⟨{label}⟩", Origin.PLACEHOLDER)


def text_of(segments: Iterable[Segment]) -> str:
    return "".join(segment.text for segment in segments)


def joined(groups: Iterable[list[Segment]], separator: str) -> list[Segment]:
    result: list[Segment] = []
    for index, group in enumerate(groups):
        result += [wrapper(separator), *group] if index else group
    return result


def right_stripped(segments: list[Segment], characters: str | None = None) -> list[Segment]:
    for index in reversed(range(len(segments))):
        if text := segments[index].text.rstrip(characters):
            return [*segments[:index], segments[index]._replace(text=text)]
    return []


class Budget(NamedTuple):
    used: int
    limit: int
    unit: str

    @property
    def share(self) -> float:
        return self.used / self.limit

    @property
    def near(self) -> bool:
        return self.share > NEAR_SHARE

    @property
    def over(self) -> bool:
        return self.used > self.limit


class Cut(NamedTuple):
    """Text lost to a cap. It starts on the first line that is not wholly loaded."""

    offset: int  # Into the decoded file.
    line: int
    column: int
    lost: str
    resumes: tuple[int, int] | None = (
        None  # Where a cap takes the middle: the line and column that load again.
    )

    @property
    def end(self) -> int:
        return self.offset + len(self.lost)

    def takes(self, line: int, column: int = 0) -> bool:
        return (self.line, self.column) <= (line, column) and not (
            self.resumes and self.resumes <= (line, column)
        )

    @property
    def lost_lines(self) -> int:
        return self.lost.rstrip().count("\n") + 1

    @property
    def lines(self) -> range:
        """The numbers of those that do not load whole."""
        stop = self.resumes[0] + bool(self.resumes[1]) if self.resumes else self.line + self.lost_lines
        return range(self.line, stop)

    @classmethod
    def at(cls, text: str, offset: int) -> "Cut | None":
        """None when the cap takes nothing but white space."""
        if not text[offset:].strip():
            return None
        rest_of_line, newline, _ = text[offset:].partition("\n")
        column = offset - text.rfind("\n", 0, offset) - 1
        if newline and not rest_of_line.strip():
            offset, column = offset + len(rest_of_line) + 1, 0
        return cls(offset, line_at(text, offset), column, text[offset:])

    @classmethod
    def between(cls, text: str, offset: int, end: int) -> "Cut | None":
        """For a cap that keeps both ends of a text."""
        cut = cls.at(text[:end], offset)
        return cut and cut._replace(resumes=(line_at(text, end), end - text.rfind("\n", 0, end) - 1))


class Role(StrEnum):
    MEMORY = "memory"
    CONTEXT = "context"  # Instructions that load whole.
    TEMPLATE = "template"  # Part of an app's own prompt.
    INHERITED = "inherited"  # From a folder above the workspace.
    PERSONAL = "personal"  # From the user's own settings.


class Fate(StrEnum):
    LOADED = "loaded"
    CONDITIONAL = "conditional"  # Loads on some turns only.
    LATER = "later"  # Not at the start. The candidate's reason gives the condition.
    PASSED = "passed"
    UNKNOWN = "unknown"  # The runtime may load it, but MemoryHub cannot see it.


@dataclass(frozen=True, slots=True)
class Candidate:
    """A place where the runtime looks, and what came of it."""

    path: str
    fate: Fate
    reason: str
    role: Role = Role.MEMORY
    problem: Problem | None = None
    named_at: Location | None = None  # The setting that leads here, unless it is a default place.
    cut: Cut | None = None
    budgets: tuple[Budget, ...] = ()
    closing_tags: tuple[str, ...] = ()
    is_import: bool = False  # `named_at` is then the line that imports it.
    stripped: frozenset[int] = frozenset()  # The lines that the runtime removes as front matter or comments.

    @property
    def loads(self) -> bool:
        return self.fate in (Fate.LOADED, Fate.CONDITIONAL)

    @property
    def imported_at(self) -> Location | None:
        return self.named_at if self.is_import else None

    @classmethod
    def unread(
        cls,
        error: Unreadable,
        role: Role = Role.MEMORY,
        named_at: Location | None = None,
        *,
        is_import: bool = False,
    ) -> "Candidate":
        fate = Fate.PASSED if error.problem.stops_every_reader else Fate.UNKNOWN
        return cls(error.path, fate, error.reason, role, error.problem, named_at, is_import=is_import)

    def passed(self, reason: str) -> "Candidate":
        return replace(self, fate=Fate.PASSED, reason=reason, cut=None, budgets=())


class Trap(NamedTuple):
    """Runtime behaviour that would surprise someone who has read only the preview."""

    title: str
    detail: str


class SentFile(NamedTuple):
    path: str  # As the agent sees it.
    text: str  # As it reaches the model.


@dataclass(frozen=True, slots=True)
class Prompt:
    segments: tuple[Segment, ...]
    candidates: tuple[Candidate, ...] = ()
    agent: str = ""
    truncated: bool = False  # The runtime added its marker, which it may do with nothing lost.
    unknowns: tuple[str, ...] = ()  # Why `text` may not be what the model gets.
    traps: tuple[Trap, ...] = ()
    before: tuple[Segment, ...] = ()  # The rest of the system prompt.
    after: tuple[Segment, ...] = ()
    files: tuple[SentFile, ...] = ()  # In the order in which they are sent.
    assumptions: tuple[str, ...] = ()  # Such as trust that no home records. The text is exact if they hold.
    stopped: str = ""  # Why the runtime does not start at all. It is among `unknowns` too.

    @property
    def text(self) -> str:
        return text_of(self.segments)

    @property
    def whole(self) -> tuple[Segment, ...]:
        return (*self.before, *self.segments, *self.after)

    @property
    def exact(self) -> bool:
        return not self.unknowns

    @property
    def memory(self) -> list[Candidate]:
        """The memory files that load."""
        return [c for c in self.candidates if c.role is Role.MEMORY and c.fate is Fate.LOADED]

    @property
    def budgets(self) -> list[Budget]:
        return list(dict.fromkeys(budget for candidate in self.candidates for budget in candidate.budgets))
