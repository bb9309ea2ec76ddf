"""What onboarding finds in a folder, before anything is chosen."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from memoryhub.curation.onboarding.facts import Facts, facts_of
from memoryhub.curation.onboarding.places import Place, State, places_of
from memoryhub.curation.onboarding.sections import Section, sections_of
from memoryhub.files.confined import Bounds
from memoryhub.files.overlay import Overlay
from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.discovery import Discovery
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.survey import Survey, survey
from memoryhub.runtimes.workspace import Workspace


def workspaces_in(
    folders: Iterable[str], found: Discovery, home: str, agent_path: Callable[[str], str] = str
) -> list[Workspace]:
    """Each workspace once. A named folder that holds none, and is in none, is one itself."""
    by_root: dict[str, Workspace] = {}
    for workspace in found.workspaces:
        if workspace.root:
            by_root.setdefault(workspace.root, workspace)
    known = [*by_root, *(problem.path for problem in found.problems)]
    for folder in folders:
        if not any(is_within(path, folder) for path in known) and not any(
            is_within(folder, root) and by_root[root].is_git for root in by_root
        ):
            seen_at = agent_path(folder)
            agent_root = None if seen_at == folder else seen_at
            by_root[folder] = Workspace(key_of(seen_at), home, folder, agent_root=agent_root)
    return [by_root[root] for root in sorted(by_root)]


@dataclass(frozen=True)
class Prospect:
    workspace: Workspace
    bounds: Bounds
    given: Mapping[str, Given]

    @property
    def root(self) -> str:
        return self.workspace.root or ""

    @property
    def name(self) -> str:
        return os.path.basename(self.root) or self.root

    @cached_property
    def survey(self) -> Survey:
        return survey(Disk(), self.workspace, self.bounds, self.given)

    def survey_with(self, drafts: Mapping[str, bytes | None]) -> Survey:
        return survey(Overlay(Disk(), drafts), self.workspace, self.bounds, self.given)

    @cached_property
    def places(self) -> list[Place]:
        return places_of(self.survey)

    @cached_property
    def facts(self) -> Facts:
        return facts_of(self.survey.source, self.root)

    @cached_property
    def offer(self) -> tuple[list[Section], list[str]]:
        return sections_of(self.survey)

    @property
    def sections(self) -> list[Section]:
        return self.offer[0]

    @property
    def lacks_memory(self) -> bool:
        return any(place.outlook.state is State.MISSING for place in self.places)

    @property
    def takes_sections(self) -> bool:
        return any(place.manifest_path and place.outlook.state is State.MISSING for place in self.places)
