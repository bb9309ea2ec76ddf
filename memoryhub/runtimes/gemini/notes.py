"""What is learnt about a session while its prompt is worked out."""

from dataclasses import dataclass, field, replace

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Role, Trap

_LONGEST_QUOTE = 120


@dataclass
class Notes:
    candidates: list[Candidate] = field(default_factory=list)
    unknowns: list[str] = field(default_factory=list)
    flaws: list[Flaw] = field(default_factory=list)
    too_deep: dict[Flaw, str] = field(default_factory=dict)  # Each holds unless that path loads another way.
    traps: list[Trap] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    stops: list[str] = field(default_factory=list)

    def stop(self, cause: str, where: Location | None = None, fix: str = "", evidence: str = "") -> None:
        """Note why Gemini does not start. `where` is given if the cause lies in the project."""
        message = printable(f"Gemini does not start, because {cause}.")
        self.stops.append(message)
        if where:
            self.flaws.append(Flaw(FlawKind.IGNORED_SETTING, where, message, fix, f"gemini {evidence}"))

    def unread(
        self,
        error: Unreadable,
        role: Role,
        named_at: Location | None,
        condition: str = "",
        *,
        is_import: bool = False,
    ) -> Candidate:
        """A file that loads only on a condition leaves the prompt at the start exact."""
        candidate = Candidate.unread(error, role, named_at, is_import=is_import)
        if candidate.fate is Fate.UNKNOWN and condition:
            candidate = replace(candidate, fate=Fate.LATER, reason=condition)
        elif role is Role.PERSONAL and error.problem is Problem.OUTSIDE:
            self.unknowns.append(
                f"{printable(error.path)} is the user's own file, which MemoryHub does not read."
            )
        elif candidate.fate is Fate.UNKNOWN:
            self.unknowns.append(printable(str(error)))
        self.candidates.append(candidate)
        return candidate


def shortened(written: str) -> str:
    """For a message: a word in a file may be as long as the file."""
    return printable(written[:_LONGEST_QUOTE]) + "…" * (len(written) > _LONGEST_QUOTE)
