"""From a project and the user's choices to the files to create, checked by the ordinary audit."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memoryhub.audit.engine import audit
from memoryhub.audit.finding import Finding, Severity
from memoryhub.audit.secrets import mask
from memoryhub.curation.onboarding.drafting import PROBE, draft
from memoryhub.curation.onboarding.places import Place, State
from memoryhub.curation.onboarding.prospect import Prospect
from memoryhub.curation.onboarding.screening import screen, without_dead_links
from memoryhub.curation.onboarding.sharing import ignore_warnings
from memoryhub.curation.onboarding.starters import BUILT_IN, DEFAULT, Starter
from memoryhub.curation.plan import Change, Plan
from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import is_file, stat_or_none
from memoryhub.markdown.links import links_in
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Budget
from memoryhub.runtimes.registry import RUNTIMES
from memoryhub.runtimes.survey import Survey


@dataclass(frozen=True)
class Choices:
    starter: Starter = BUILT_IN[DEFAULT]
    runtimes: Collection[str] = tuple(RUNTIMES)
    manifests: Collection[str] | None = None  # The apps' paths. None is all of them.
    sections: Collection[str] = ()  # Their ids.
    with_facts: bool = True

    def include(self, place: Place) -> bool:
        wanted = (
            place.manifest_path is None or self.manifests is None or place.manifest_path in self.manifests
        )
        return wanted and place.runtime.id in self.runtimes


@dataclass(frozen=True)
class Proposal:
    prospect: Prospect
    plan: Plan
    after: Survey
    findings: Sequence[Finding] = ()  # The whole audit of the result.
    remarks: Sequence[str] = ()  # Why a runtime or an app needs nothing.
    refusal: str = ""

    @property
    def readers(self) -> list[Reader]:
        """Those whose prompt changes."""
        return [reader for reader in self.after.readers if _loads(self.after, reader) & set(self.plan.drafts)]


class _Attempt(NamedTuple):
    files: dict[str, bytes]
    notes: list[str]
    after: Survey
    findings: list[Finding]
    objection: str


def propose(prospect: Prospect, choices: Choices) -> Proposal:
    before, title = prospect.survey, f"Onboard {prospect.name}"
    chosen = [place for place in prospect.places if choices.include(place)]

    def said(*states: State) -> list[str]:
        return [_safe(f"{p.name}: {p.outlook.reason}") for p in chosen if p.outlook.state in states]

    if blocked := said(State.BLOCKED):
        refusal = f"{' '.join(blocked)} Mend that, or leave it out."
        return Proposal(prospect, Plan(title, ()), before, refusal=refusal)
    missing = [place for place in chosen if place.outlook.state is State.MISSING]
    try:
        attempt, left_out = _Planner(prospect, choices).best(missing)
    except Unreadable as error:
        return Proposal(prospect, Plan(title, ()), before, refusal=_safe(str(error)))
    if left_out and not attempt.files and not said(State.PRESENT):
        return Proposal(prospect, Plan(title, ()), before, refusal=_safe(" ".join(left_out)))
    kept = [path for p in chosen if p.outlook.state is State.PRESENT for path in p.outlook.paths]
    warnings = [
        *said(State.SKIPPED),
        *left_out,
        *attempt.notes,
        *ignore_warnings(prospect.workspace, [*attempt.files, *map(before.source.resolve, kept)]),
    ]
    changes = tuple(Change(path, None, data) for path, data in attempt.files.items())
    plan = Plan(title, changes, tuple(dict.fromkeys(map(_safe, warnings))))
    return Proposal(prospect, plan, attempt.after, attempt.findings, said(State.PRESENT))


def _safe(text: str) -> str:
    """A manifest's error, a pin or a title can quote a secret."""
    return mask(printable(text))


def _loads(survey: Survey, reader: Reader) -> set[str]:
    return {survey.source.resolve(candidate.path) for candidate in reader.candidates if candidate.loads}


def _loads_by_app(survey: Survey) -> dict[str | None, set[str]]:
    return {reader.manifest_path: _loads(survey, reader) for reader in survey.readers}


class _Planner:
    def __init__(self, prospect: Prospect, choices: Choices) -> None:
        self._prospect = prospect
        self._choices = choices
        self._short = prospect.workspace.short
        self._known = audit(prospect.survey)
        self._sections = (
            [s for s in prospect.sections if s.id in choices.sections] if choices.sections else []
        )

    def best(self, places: list[Place]) -> tuple[_Attempt, list[str]]:
        """Everything at once if that passes. If not, each place gets the first of its paths that does."""
        whole = self._attempt({place: place.outlook.paths[0] for place in places})
        if not whole.objection:
            return whole, []
        taken: dict[Place, str] = {}
        best, left_out = self._attempt(taken), []
        for place in places:
            for path in place.outlook.paths:
                if not (tried := self._attempt(taken | {place: path})).objection:
                    best, taken[place] = tried, path
                    break
            else:
                left_out.append(f"{place.name} is left out: {tried.objection}")
        return best, left_out

    def _attempt(self, taken: dict[Place, str]) -> _Attempt:
        files, notes = self._files(taken)
        if not files:
            return _Attempt({}, notes, self._prospect.survey, self._known, "")
        after = self._prospect.survey_with(files)
        findings = audit(after)
        return _Attempt(files, notes, after, findings, self._misload(taken, after) or self._worse(findings))

    def _misload(self, taken: dict[Place, str], after: Survey) -> str:
        old, new = _loads_by_app(self._prospect.survey), _loads_by_app(after)
        for place in self._prospect.places:
            was, will = old.get(place.manifest_path, set()), new.get(place.manifest_path, set())
            if place in taken and taken[place] not in will:
                return f"it would not load {self._short(taken[place])}."
            if lost := was - will:
                return f"{place.name} would stop loading {self._short(min(lost))}."
            if place.manifest_path and not self._choices.include(place) and will - was:
                return f"{place.name}, which was not chosen, would load {self._short(min(will - was))} too."
        return ""

    def _worse(self, findings: list[Finding]) -> str:
        known = {finding.fingerprint: finding.severity.rank for finding in self._known}
        for finding in findings:
            matters = finding.severity.reaches(Severity.WARNING) or finding.rule == "near-limit"
            if matters and finding.severity.rank < known.get(finding.fingerprint, len(Severity)):
                where = self._short(finding.path) + (f":{finding.line}" if finding.line else "")
                return (
                    f"with its memory in place, the audit would report {finding.rule} ({finding.severity}) "
                    f"at {where}. {finding.message} {finding.fix}"
                )
        return ""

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
        facts = self._facts(notes)
        notes += self._choices.starter.notes
        for path, is_index in {path: probed.is_private(path) for path in taken.values()}.items():
            budgets = [
                budget
                for _, candidate in probed.candidates()
                if probed.source.resolve(candidate.path) == path
                for budget in candidate.budgets
            ]
            texts |= (self._for_store if is_index else self._for_app)(path, budgets, facts, notes)
        return {path: text.encode("utf-8", "replace") for path, text in texts.items()}, notes

    def _facts(self, notes: list[str]) -> str:
        if not self._choices.with_facts:
            return ""
        screened = screen("\n".join(fact.line for fact in self._prospect.facts.found))
        notes += [*self._prospect.facts.problems, *screened.notes("the repository's facts")]
        return screened.text()

    def _for_app(self, path: str, budgets: list[Budget], facts: str, notes: list[str]) -> dict[str, str]:
        starter = self._choices.starter
        text = self._linked(path, starter.app_text or starter.text, self._in_workspace, notes)
        sections = [section for section in self._sections if section.text]
        made = draft(self._short(path), budgets, facts, text, sections, is_index=False)
        notes += made.notes
        return {path: made.text}

    def _for_store(self, path: str, budgets: list[Budget], facts: str, notes: list[str]) -> dict[str, str]:
        source, store = self._prospect.survey.source, os.path.dirname(path)
        starter = self._choices.starter
        present = {e.name for e in source.list(store)} if stat_or_none(source, store) else set()
        notes += [
            f"The store has a {name} already, which stays." for name in starter.topics if name in present
        ]
        offered = {name: text for name, text in starter.topics.items() if name not in present}

        def among(names: Collection[str]) -> Callable[[str], bool]:
            return lambda name: (
                name in names or name in present or name == os.path.basename(path) or self._in_workspace(name)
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

    def _in_workspace(self, name: str) -> bool:
        return is_file(self._prospect.survey.source, os.path.join(self._prospect.root, name))

    def _linked(self, path: str, text: str, exists: Callable[[str], bool], notes: list[str]) -> str:
        text, dropped = without_dead_links(text, exists)
        if dropped:
            notes.append(f"{self._short(path)} drops its links to what is not copied: {', '.join(dropped)}.")
        return text
