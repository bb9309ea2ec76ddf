"""What the adapters of terminal agents share: whether one is in use, and reading a file for its prompt."""

import os
from dataclasses import dataclass, field

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import File
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Prompt, Role, Segment, placeholder


def loads_something(prompt: Prompt, *, with_memory: bool = True) -> bool:
    """Of the project's own. A runtime whose folder is in the user's home is in use wherever this holds."""
    others = (Role.PERSONAL, Role.INHERITED, *(() if with_memory else (Role.MEMORY,)))
    return any(
        candidate.role not in others and (candidate.fate is not Fate.PASSED or candidate.cut)
        for candidate in prompt.candidates
    )


def role_in(scope: Scope, folder: str) -> Role:
    """For instructions that a runtime finds in the folder where it starts, or in one above."""
    root = scope.workspace.root
    return Role.CONTEXT if root and is_within(os.path.normpath(folder), root) else Role.INHERITED


@dataclass
class Gathering:
    """The candidates of one prompt, and the doubts about it."""

    scope: Scope
    candidates: list[Candidate] = field(default_factory=list)
    unknowns: list[str] = field(default_factory=list)

    def read(
        self, path: str, role: Role, named_at: Location | None = None, *, is_import: bool = False
    ) -> File | Candidate:
        """The file, or the candidate that says why not, which is already noted.

        The caller has asked `scope.host` whether a personal or inherited file exists, since `scope.source`
        refuses those alike, present or not.
        """
        try:
            return self.scope.source.read(path, self.scope.most_bytes)
        except Unreadable as error:
            unread = Candidate.unread(error, role, named_at, is_import=is_import)
            self.candidates.append(unread)
            if unread.fate is Fate.UNKNOWN:
                self.unknowns.append(_doubt(error, role))
            return unread


def unread_segment(candidate: Candidate) -> Segment:
    """Stands in a prompt for a file whose fate is unknown."""
    return placeholder(f"not read: {printable(candidate.path)} {candidate.reason}")


def _doubt(error: Unreadable, role: Role) -> str:
    if role is Role.PERSONAL and error.problem is Problem.OUTSIDE:
        return f"{printable(error.path)} is the user's own file, which MemoryHub does not read."
    return printable(str(error))
