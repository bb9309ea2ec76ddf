"""The memory files that PizzaPi and the apps lack, each tried on a survey and an audit."""

import os
from collections.abc import Callable, Collection
from typing import NamedTuple

from memoryhub.audit.engine import audit
from memoryhub.curation.onboarding.checking import first_worse, loads_by_reader, would_report
from memoryhub.curation.onboarding.choices import Choices
from memoryhub.curation.onboarding.drafting import PROBE, draft, facts_text
from memoryhub.curation.onboarding.places import Place
from memoryhub.curation.onboarding.prospect import Prospect
from memoryhub.curation.onboarding.screening import without_dead_links, without_mentions
from memoryhub.curation.onboarding.starters import Starter
from memoryhub.curation.onboarding.verdicts import statements
from memoryhub.files.source import stat_or_none
from memoryhub.markdown.links import links_in
from memoryhub.runtimes.prompt import Budget
from memoryhub.runtimes.survey import Survey


class Attempt(NamedTuple):
    files: dict[str, bytes]
    notes: list[str]
    objection: str


class MemoryPlanner:
    def __init__(self, prospect: Prospect, choices: Choices) -> None:
        self._prospect = prospect
        self._choices = choices
        self._short = prospect.workspace.short
        self._sections = (
            [s for s in prospect.sections if s.id in choices.sections] if choices.sections else []
        )

    def best(self, places: list[Place]) -> tuple[Attempt, dict[Place, str]]:
        """Everything at once if that passes. If not, each place gets the first of its paths that does."""
        whole = self._attempt({place: place.outlook.paths[0] for place in places})
        if not whole.objection:
            return whole, {}
        taken: dict[Place, str] = {}
        best, left_out = self._attempt(taken), {}
        for place in places:
            for path in place.outlook.paths:
                if not (tried := self._attempt(taken | {place: path})).objection:
                    best, taken[place] = tried, path
                    break
            else:
                left_out[place] = tried.objection
        return best, left_out

    def _attempt(self, taken: dict[Place, str]) -> Attempt:
        files, notes = self._files(taken)
        if not files:
            return Attempt({}, notes, "")
        after = self._prospect.survey_with(files)
        return Attempt(files, notes, self._misload(taken, after) or self._worse(after))

    def _misload(self, taken: dict[Place, str], after: Survey) -> str:
        old, new = loads_by_reader(self._prospect.survey), loads_by_reader(after)
        for place in self._prospect.places:
            was, will = old.get(place.reader_id, set()), new.get(place.reader_id, set())
            if place in taken and taken[place] not in will:
                return f"it would not load {self._short(taken[place])}."
            if lost := was - will:
                return f"{place.name} would stop loading {self._short(min(lost))}."
            if place.manifest_path and not self._choices.include(place) and will - was:
                return f"{place.name}, which was not chosen, would load {self._short(min(will - was))} too."
        return ""

    def _worse(self, after: Survey) -> str:
        worse = first_worse(self._prospect.findings, audit(after))
        return f"with its memory in place, {would_report(worse, self._short)}" if worse else ""

    def _files(self, taken: dict[Place, str]) -> tuple[dict[str, bytes], list[str]]:
        notes = [note for section in self._sections for note in section.held]
        if not any(place.manifest_path for place in taken) and self._sections:
            notes = ["No section is brought over: they go only into a new memory file of an app."]
        if not taken:
            return {}, notes
        texts = {
            path: f"# {os.path.splitext(os.path.basename(path))[0]}\n"
            for place in taken
            for path in place.outlook.required
        }
        probed = self._prospect.survey_with(dict.fromkeys([*texts, *taken.values()], PROBE.encode()))
        facts = facts_text(self._prospect.facts, notes) if self._choices.with_facts else ""
        notes += self._choices.starter.notes
        for path, is_index in {path: probed.is_private(path) for path in taken.values()}.items():
            budgets = [
                budget
                for _, candidate in probed.candidates()
                if probed.source.resolve(candidate.path) == path
                for budget in candidate.budgets
            ]
            known = self._known_to_all(probed, [place for place in taken if taken[place] == path])
            new_facts = "\n".join(line for line in facts.split("\n") if line not in known)
            write = self._for_store if is_index else self._for_app
            texts |= write(path, budgets, new_facts, self._starter_beside(known), notes)
        return {path: text.encode("utf-8", "replace") for path, text in texts.items()}, notes

    def _known_to_all(self, probed: Survey, places: list[Place]) -> set[str]:
        """The lines that the readers of one new file get from the shared file."""
        document = probed.document_at(self._prospect.shared)
        if not document or document.cuts:
            return set()
        loading = {reader.id for reader, _ in document.loads}
        return statements(document.text) if all(place.reader_id in loading for place in places) else set()

    def _starter_beside(self, known: set[str]) -> Starter:
        starter = self._choices.starter
        text = without_dead_links(starter.app_text or starter.text, self._prospect.has_file)[0]
        is_shared = self._choices.sharers and known and statements(without_mentions(text)) <= known
        return Starter(starter.name) if is_shared else starter

    def _for_app(
        self, path: str, budgets: list[Budget], facts: str, starter: Starter, notes: list[str]
    ) -> dict[str, str]:
        text = self._linked(path, starter.app_text or starter.text, self._prospect.has_file, notes)
        sections = [section for section in self._sections if section.text]
        made = draft(self._short(path), budgets, facts, text, sections, is_index=False)
        notes += made.notes
        return {path: made.text}

    def _for_store(
        self, path: str, budgets: list[Budget], facts: str, starter: Starter, notes: list[str]
    ) -> dict[str, str]:
        source, store = self._prospect.survey.source, os.path.dirname(path)
        present = {e.name for e in source.list(store)} if stat_or_none(source, store) else set()
        notes += [
            f"The store has a {name} already, which stays." for name in starter.topics if name in present
        ]
        offered = {name: text for name, text in starter.topics.items() if name not in present}

        def among(names: Collection[str]) -> Callable[[str], bool]:
            return lambda name: (
                name in names
                or name in present
                or name == os.path.basename(path)
                or self._prospect.has_file(name)
            )

        text = self._linked(path, starter.text, among(offered), notes)
        made = draft(self._short(path), budgets, facts, text, (), is_index=True)
        notes += made.notes
        names = sorted({link.topic for link in links_in(made.text)} & offered.keys())
        topics = {
            (topic := os.path.join(store, name)): self._linked(topic, offered[name], among(names), notes)
            + "\n"
            for name in names
        }
        return topics | {path: made.text}  # Topics first, so that no link dangles even for a moment.

    def _linked(self, path: str, text: str, exists: Callable[[str], bool], notes: list[str]) -> str:
        text, dropped = without_dead_links(text, exists)
        if dropped:
            notes.append(f"{self._short(path)} drops its links to what is not copied: {', '.join(dropped)}.")
        return text
