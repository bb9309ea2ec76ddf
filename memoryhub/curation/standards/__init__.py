"""Getting a team's standard into each agent's prompt, and out again."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.registry import SUPPOSABLE
from memoryhub.runtimes.survey import Survey

Drafts = Mapping[str, bytes | None]


class Wording(NamedTuple):
    """A standard, as far as files and prompts are concerned."""

    name: str
    versions: tuple[str, ...]  # The oldest is first.
    runtimes: tuple[str, ...] = ()  # The ids of its agents. Empty for those that a project uses.

    @property
    def text(self) -> str:
        return self.versions[-1]


@dataclass(frozen=True)
class Ground:
    """A project to work on."""

    # Given drafts, the runtimes to count as in use, and the folder where sessions start, if not the root.
    # A document that must not be written has a lock.
    surveyor: Callable[[Drafts, tuple[str, ...], str | None], Survey]
    runtimes: tuple[str, ...] = ()  # As in `Wording`.
    ignored: Callable[[Collection[str]], Collection[str]] = lambda paths: ()  # Those that git leaves out.

    @cached_property
    def counted(self) -> tuple[str, ...]:
        """Where no agent shows that it is in use, those count that would load one of the project's files."""
        if self.runtimes or self.surveyor({}, (), None).readers:
            return self.runtimes
        supposed = self.surveyor({}, SUPPOSABLE, None)
        own = (d for d in supposed.texts if not supposed.workspace.store_at(d.path))
        return tuple(dict.fromkeys(reader.runtime.id for each in own for reader, _ in each.loads))

    @cached_property
    def survey(self) -> Survey:
        return self.surveyor({}, self.counted, None)

    def with_drafts(self, drafts: Drafts) -> Survey:
        return self.surveyor(drafts, self.counted, None) if drafts else self.survey

    def started_in(self, folder: str, drafts: Drafts) -> Survey:
        return self.surveyor(drafts, self.counted, folder)

    def is_chosen(self, reader: Reader) -> bool:
        return not self.runtimes or reader.runtime.id in self.runtimes

    @cached_property
    def readers(self) -> list[Reader]:
        return list(filter(self.is_chosen, self.survey.readers))
