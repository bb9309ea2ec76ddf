"""What onboarding finds in a folder, before anything is chosen."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from memoryhub.audit.engine import audit
from memoryhub.audit.finding import Finding
from memoryhub.curation.onboarding.facts import Facts, facts_of
from memoryhub.curation.onboarding.places import Place, State, places_of
from memoryhub.curation.onboarding.sections import Section, sections_of
from memoryhub.files.confined import Bounds
from memoryhub.files.overlay import Overlay
from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk, Source, is_file
from memoryhub.runtimes.adapter import Given, Scope
from memoryhub.runtimes.discovery import Discovery
from memoryhub.runtimes.homes import Homes, HomesByArea
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.stores import Site
from memoryhub.runtimes.survey import Document, Survey, confined, survey
from memoryhub.runtimes.workspace import KEYED_AREA, Workspace

SHARED = "AGENTS.md"
CLAUDE_MD = "CLAUDE.md"
IMPORTS = {f"@{SHARED}", f"@./{SHARED}"}


def workspaces_in(
    folders: Iterable[str],
    found: Discovery,
    home: str,
    agent_path: Callable[[str], str] = str,
    other_homes: HomesByArea | None = None,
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
            homes = Homes(Disk(), {**(other_homes or {}), KEYED_AREA: [home]}, {})
            by_root[folder] = homes.workspaces_at(Site(folder, seen_at, False, key_of(seen_at)), (), None)[0]
    return [by_root[root] for root in sorted(by_root)]


@dataclass(frozen=True)
class Prospect:
    workspace: Workspace
    bounds: Bounds
    given: Mapping[str, Given]
    drafts: Mapping[str, bytes | None] = field(default_factory=dict)  # Laid over the disk.
    source: Source = field(default_factory=Disk, kw_only=True)  # Or a commit that stands for the disk.

    @property
    def root(self) -> str:
        return self.workspace.root or ""

    @property
    def name(self) -> str:
        return os.path.basename(self.root) or self.root

    @property
    def shared(self) -> str:
        return os.path.join(self.root, SHARED)

    @property
    def _disk(self) -> Source:
        return Overlay(self.source, self.drafts) if self.drafts else self.source

    @cached_property
    def survey(self) -> Survey:
        return self.started_in(None)

    def started_in(self, folder: str | None) -> Survey:
        return survey(self._disk, self.workspace, self.bounds, self.given, start=folder)

    @cached_property
    def findings(self) -> list[Finding]:
        return audit(self.survey)

    @property
    def scope(self) -> Scope:
        disk = self._disk
        return Scope(self.workspace, confined(disk, self.workspace, self.bounds), disk, self.given)

    def with_drafts(self, drafts: Mapping[str, bytes | None]) -> "Prospect":
        return replace(self, drafts={**self.drafts, **drafts}) if drafts else self

    def survey_with(self, drafts: Mapping[str, bytes | None]) -> Survey:
        return self.with_drafts(drafts).survey

    def counting(self, runtimes: Iterable[str]) -> "Prospect":
        """As if these were in use."""
        return replace(self, workspace=replace(self.workspace, counted=tuple(runtimes)))

    def without_store(self, area: str) -> "Prospect":
        """As for someone who has no home of that runtime, and so none of its settings."""
        stores = tuple(store for store in self.workspace.other_stores if store.area != area)
        return replace(self, workspace=replace(self.workspace, other_stores=stores))

    def has_file(self, name: str) -> bool:
        return is_file(self.survey.source, os.path.join(self.root, name))

    @cached_property
    def movable(self) -> Document | None:
        """A CLAUDE.md whose text could become that of a new AGENTS.md."""
        document = self.survey.document_at(os.path.join(self.root, CLAUDE_MD))
        if not document or document.is_link or document.locked_reason or document.encoding:
            return None
        if (
            self.has_file(SHARED)
            or not document.text.strip()
            or any(each in document.text for each in IMPORTS)
        ):
            return None
        return document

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
    def in_use(self) -> set[str]:
        """The ids of the runtimes."""
        return {reader.runtime.id for reader in self.survey.readers}

    @property
    def takes_sections(self) -> bool:
        return any(place.manifest_path and place.outlook.state is State.MISSING for place in self.places)
