"""What the user asks onboarding for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from memoryhub.curation.onboarding.places import Place
from memoryhub.curation.onboarding.starters import BUILT_IN, DEFAULT, Starter
from memoryhub.curation.standards import Wording
from memoryhub.runtimes.adapter import Adapter
from memoryhub.runtimes.registry import ADAPTER_OF, SUPPOSABLE
from memoryhub.runtimes.workspace import FIRST_RUNTIMES

# The agents that get no memory file of their own. Choosing one of them asks for a shared AGENTS.md.
SHARERS = {runtime: ADAPTER_OF[runtime] for runtime in SUPPOSABLE}


@dataclass(frozen=True)
class Choices:
    starter: Starter = BUILT_IN[DEFAULT]
    runtimes: Collection[str] = FIRST_RUNTIMES  # Scripts count on these, which change no existing file.
    manifests: Collection[str] | None = None  # The apps' paths. None is all of them.
    sections: Collection[str] = ()  # Their ids.
    with_facts: bool = True
    moves_claude_md: bool = False  # Its text goes into a new AGENTS.md, and an import takes its place.
    standards: Sequence[Wording] = field(default=(), kw_only=True)  # The team's, that apply to the project.

    @property
    def sharers(self) -> list[Adapter]:
        return [adapter for runtime, adapter in SHARERS.items() if runtime in self.runtimes]

    def include(self, place: Place) -> bool:
        wanted = (
            place.manifest_path is None or self.manifests is None or place.manifest_path in self.manifests
        )
        return wanted and place.runtime.id in self.runtimes
