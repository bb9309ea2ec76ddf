"""One AGENTS.md for every chosen agent, with the least that makes each of them load it."""

import os
from dataclasses import dataclass, field

from memoryhub.curation.importing import import_plan
from memoryhub.curation.onboarding.checking import first_worse, loaded_by, losses, would_report
from memoryhub.curation.onboarding.choices import Choices
from memoryhub.curation.onboarding.drafting import PROBE, draft, facts_text
from memoryhub.curation.onboarding.places import State, outlook_for_path
from memoryhub.curation.onboarding.prospect import CLAUDE_MD, IMPORTS, SHARED, Prospect
from memoryhub.curation.onboarding.screening import without_dead_links, without_mentions
from memoryhub.curation.onboarding.verdicts import repeated, statements
from memoryhub.curation.plan import appended, newline_of
from memoryhub.files.errors import HubError
from memoryhub.files.text import BOM
from memoryhub.runtimes.adapter import Adapter, Addition, Reader, ReaderId
from memoryhub.runtimes.registry import ADAPTER_OF
from memoryhub.runtimes.survey import Document, Survey

_TITLE = "# Instructions for coding agents"
_MOVE = f"Move the text of {CLAUDE_MD} into {SHARED} instead (--move-claude-md)"


@dataclass
class Shared:
    drafts: dict[str, bytes] = field(default_factory=dict)  # By real path, in the order to write them.
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    left_out: dict[ReaderId, str] = field(default_factory=dict)


def share(prospect: Prospect, choices: Choices) -> Shared:
    """`prospect` counts the chosen runtimes. Raises `HubError` if there can be no shared file."""
    sharing = _Sharing(prospect, choices)
    if _is_missing(prospect):
        sharing.create()
    else:
        sharing.result.remarks.append(f"{SHARED} exists, and stays as it is.")
    for adapter in choices.sharers:
        try:
            sharing.lead_to_it(adapter)
        except HubError as error:
            sharing.result.left_out[ReaderId(adapter.runtime.id)] = str(error)
    return sharing.result


def _is_missing(prospect: Prospect) -> bool:
    if prospect.has_file(SHARED):  # It is not written, so it may be a link to a file of any name.
        return False
    outlook = outlook_for_path(prospect.survey, prospect.shared)
    if outlook.state is State.PRESENT:
        raise HubError(f"{SHARED} is there, and is not a file.")
    if outlook.state is not State.MISSING:
        raise HubError(outlook.reason)
    for entry in prospect.survey.source.list(prospect.root):
        if entry.name.casefold() == SHARED.casefold():  # A clone on macOS could hold only one of the two.
            raise HubError(f"{entry.name} is there, under a name that agents miss. Rename it to {SHARED}.")
    return True


class _Sharing:
    def __init__(self, prospect: Prospect, choices: Choices) -> None:
        self._choices = choices
        self._start = prospect
        self._now = prospect  # With the drafts that have passed so far.
        self._short = prospect.workspace.short
        self._path = prospect.survey.source.resolve(prospect.shared)
        self.result = Shared()

    def create(self) -> None:
        moved = self._start.movable if self._choices.moves_claude_md else None
        if moved:
            pointer = f"@{SHARED}{newline_of(moved.text)}"
            drafts = {self._path: self._text(moved.text.removeprefix(BOM)), moved.path: pointer.encode()}
        else:
            drafts = {self._path: self._text("")}
        try:
            if moved:
                self._require_followers(moved.path, self._start.survey_with(drafts))
            else:
                drafts = self._copies_of_hidden(drafts) | drafts
            self._require_no_worse(self._start, drafts)
        except HubError as error:
            raise HubError(f"{SHARED} is not created: {error}") from None
        self._accept(drafts)
        if not moved and self._start.movable:
            self.result.remarks.append(f"{CLAUDE_MD} keeps its text, which {SHARED} does not repeat.")

    def lead_to_it(self, adapter: Adapter) -> None:
        """Raises `HubError` with the reason to add nothing."""
        now, addition = self._now, self._addition(self._now, adapter)
        if addition and adapter.stores and not _would_heed(now, adapter, addition):
            # This user may have yet to trust the folder. The line is for everyone who has.
            now = now.without_store(adapter.stores.area)
            addition = self._addition(now, adapter)
        reader, shared = now.survey.reader(adapter.runtime.id), now.survey.document_at(now.shared)
        if not (addition and reader and shared and shared.text.strip()):
            return
        try:
            self._require_fit_to_send(now.survey, reader, shared)
            real = _place_for_lines(now.survey, addition.path)
            plan = import_plan(now.survey, reader, shared, addition, now.survey_with)
            drafts = {real: plan.changes[0].after or b""}
            self._require_no_worse(now, drafts)
        except HubError as error:
            raise HubError(f"No import is added to {self._short(addition.path)}: {error}") from None
        self._accept(drafts)
        self.result.notes += plan.warnings

    def _addition(self, now: Prospect, adapter: Adapter) -> Addition | None:
        reader = now.survey.reader(adapter.runtime.id)
        if not (reader and adapter.make_load) or self._path in loaded_by(now.survey, reader):
            return None
        return adapter.make_load(now.scope, now.shared)

    def _text(self, moved: str) -> bytes:
        start, starter, notes = self._start, self._choices.starter, self.result.notes
        probed = start.survey_with({self._path: (moved + PROBE).encode()})
        document = probed.document_at(start.shared)
        facts = facts_text(start.facts, notes) if self._choices.with_facts else ""
        text, dropped = without_dead_links(starter.app_text or starter.text, start.has_file)
        notes += starter.notes
        if dropped:
            notes.append(f"{SHARED} drops its links to what is not copied: {', '.join(dropped)}.")
        if moved and not (facts or text):
            return moved.encode()
        budgets, title = document.budgets if document else [], "" if moved else _TITLE
        made = draft(SHARED, budgets, facts, without_mentions(text), (), is_index=False, title=title)
        notes += made.notes
        return appended(self._path, moved or None, made.text).after or b""

    def _require_followers(self, moved: str, after: Survey) -> None:
        before = self._start.survey
        for reader in before.readers:
            now = after.reader(*reader.id)
            if moved in loaded_by(before, reader) and not (now and self._path in loaded_by(after, now)):
                raise HubError(f"{reader.name} loads {CLAUDE_MD}, and would not get its text from {SHARED}.")

    def _copies_of_hidden(self, drafts: dict[str, bytes]) -> dict[str, bytes]:
        """A runtime that takes one file from a folder keeps the other's text through its rules folder."""
        before, copies = self._start.survey, {}
        for reader, path in losses(before, self._start.survey_with(drafts)):
            document = next((each for each in before.texts if each.real_path == path), None)
            if document and not statements(document.text) - IMPORTS:
                continue
            name = self._short(document.path if document else path)
            folder = ADAPTER_OF[reader.runtime.id].rules_folder
            copy = os.path.join(self._start.root, folder, os.path.basename(name))
            outlook = outlook_for_path(before, copy)
            advice = f" {_MOVE}." if self._start.movable else ""
            if not (folder and document and document.file and outlook.state is State.MISSING):
                raise HubError(f"it would hide {name} from {reader.name}.{advice}")
            copies[outlook.paths[0]] = document.file.data
            after = self._start.survey_with(drafts | copies)
            if outlook.paths[0] not in loaded_by(after, after.reader(*reader.id) or reader):
                raise HubError(f"it would hide {name} from {reader.name}.{advice}")
            self.result.notes.append(
                f"{SHARED} hides {name} from {reader.name}, which keeps that text through a copy, "
                f"{self._short(copy)}. The copy does not follow later edits."
                + (f" {_MOVE}, to have it in one place." if advice else "")
            )
        return copies

    def _require_fit_to_send(self, survey: Survey, reader: Reader, shared: Document) -> None:
        for finding in self._now.findings:
            if finding.rule == "secret" and survey.source.resolve(finding.path) == self._path:
                raise HubError(f"line {finding.line} of {SHARED} holds a secret. Remove that first.")
        lines, names = repeated(survey, reader, shared.path)
        if len(lines) * 2 > len(whole := statements(shared.text)):
            raise HubError(
                f"{names} repeats {'all' if lines == whole else 'most'} of {SHARED}, "
                f"so {reader.name} would get it twice. Remove it there, and onboard again."
            )

    def _require_no_worse(self, now: Prospect, drafts: dict[str, bytes]) -> None:
        if worse := first_worse(now.findings, now.with_drafts(drafts).findings):
            raise HubError(would_report(worse, self._short))

    def _accept(self, drafts: dict[str, bytes]) -> None:
        self._now = self._now.with_drafts(drafts)
        self.result.drafts |= drafts


def _would_heed(now: Prospect, adapter: Adapter, addition: Addition) -> bool:
    resolve = now.survey.source.resolve
    after = now.survey_with({resolve(addition.path): addition.text.encode()})
    reader = after.reader(adapter.runtime.id)
    return reader is not None and resolve(now.shared) in loaded_by(after, reader)


def _place_for_lines(survey: Survey, path: str) -> str:
    """The real path of a file that can be made, or added to."""
    outlook, document = outlook_for_path(survey, path), survey.document_at(path)
    if outlook.state is State.MISSING:
        return outlook.paths[0]
    if outlook.state is not State.PRESENT:
        raise HubError(outlook.reason)
    if not (document and document.file):
        raise HubError("it cannot be read.")
    if not document.file.stat.mode & 0o222:
        raise HubError("it is read-only.")
    return document.real_path
