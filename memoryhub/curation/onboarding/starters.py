"""The text that new memory begins with: built in, the team's own, or another project's."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate

from memoryhub.curation.onboarding.facts import is_fact
from memoryhub.curation.onboarding.screening import Screened, screen
from memoryhub.curation.onboarding.sections import headings_in
from memoryhub.files.errors import HubError
from memoryhub.markdown import outline
from memoryhub.markdown.fences import Fenced
from memoryhub.markdown.links import links_in
from memoryhub.markdown.pieces import INDEX_TITLE
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.pizzapi.stores import INDEX_HEADER
from memoryhub.runtimes.survey import Document, Survey

FACTS_TITLE = "This repository"
LEARNED_TITLE = outline.LEARNED_TITLE
NOTES_HEADING = "## Notes"  # For text that has none of its own.
_HEADING_MARK = re.compile("#{1,6} ")


@dataclass(frozen=True)
class Starter:
    """Its text has been screened already."""

    name: str
    text: str = ""
    app_text: str = ""  # For Digitorn, where it differs.
    topics: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # What was held back.


_HABITS = """\
## Working habits

- Read the code around a change first, and follow its conventions.
- Run the project's tests and linter before calling a change done.
- Ask before deleting data, rewriting history or adding a dependency.
- Keep memory to lasting facts, one line each. Name where a credential is kept, never its value."""

DEFAULT = "minimal"
BUILT_IN = {
    DEFAULT: Starter("Minimal: only the facts"),
    "habits": Starter("Four working habits", _HABITS),
}


def from_text(name: str, text: str) -> Starter:
    screened = screen(text)
    # Both runtimes' memory has this title already.
    text = _safe_text(screened).removeprefix(INDEX_HEADER.strip() + "\n").strip("\n").rstrip()
    return Starter(name, text, notes=tuple(screened.notes(f"the starter {name}")))


def from_project(survey: Survey) -> Starter:
    """Its index with the topics that it links to, and its Digitorn memory. Recaps stay behind."""
    key = survey.workspace.key
    notes: list[str] = []

    def screened(document: Document) -> str:
        result = screen(document.written_text)
        notes.extend(result.notes(f"{survey.workspace.short(document.path)} of {key}"))
        return _safe_text(result)

    written = [document for document in survey.texts if document.written_text.strip()]
    index = next((d for d in written if d.kind is Kind.INDEX), None)
    for_apps = [d for d in written if d.kind is Kind.DIGITORN or (d.kind is Kind.PINNED and d.loads)]
    app_file = min(for_apps, key=lambda d: (not d.loads, d.kind is not Kind.DIGITORN, d.path), default=None)
    if not (index or app_file):
        raise HubError(f"{key} has no memory to start from.")
    text, app_text = (_reusable(screened(each)) if each else "" for each in (index, app_file))
    linked = {link.topic for link in links_in(text)}
    topics = {
        name: body
        for document in written
        if document.kind is Kind.TOPIC and (name := os.path.basename(document.path)) in linked
        if (body := screened(document))
    }
    return Starter(key, text or app_text, app_text, topics, tuple(notes))


def _safe_text(screened: Screened) -> str:
    """A heading that is held back leaves a plain one, or its entries would fall to the heading before it."""
    lines, held = list(screened.lines), dict(screened.held)
    fenced = Fenced("\n".join(lines))
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    for number in screened.held:
        is_code = starts[number - 1] in fenced
        if (mark := _HEADING_MARK.match(lines[number - 1])) and not is_code:
            lines[number - 1] = mark[0] + NOTES_HEADING.lstrip("# ")
            del held[number]
    return Screened(lines, held).text()


def _reusable(text: str) -> str:
    """Without the headings that onboarding adds, and without facts that were another repository's."""
    lines = text.split("\n")
    headings = headings_in(lines)
    kept: list[str] = []
    title, open_heading, is_adrift = "", "", False
    for index, line in enumerate(lines):
        title = headings.get(index, title)
        if index in headings:
            is_adrift = title in (INDEX_TITLE, FACTS_TITLE, LEARNED_TITLE)
            if is_adrift:
                continue
            open_heading = line
        elif title == FACTS_TITLE and is_fact(line):
            continue
        elif is_adrift and line.strip():
            # Its heading is gone, and the one before that is about something else.
            if open_heading not in ("", NOTES_HEADING):
                mark = "#" if open_heading.lstrip().startswith("# ") else "##"
                open_heading = mark + NOTES_HEADING.lstrip("#")
                kept = ["\n".join(kept).rstrip(), "", open_heading, ""]
            is_adrift = False
        kept.append(line)
    return "\n".join(kept).strip("\n").rstrip()
