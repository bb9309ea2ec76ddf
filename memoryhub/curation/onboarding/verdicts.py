"""Whether each chosen agent loads the shared file, as a survey tells it."""

import os
import re
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from memoryhub.curation.onboarding.checking import loaded_by, safe
from memoryhub.curation.onboarding.choices import Choices
from memoryhub.curation.onboarding.prospect import SHARED, Prospect
from memoryhub.files.text import BOM
from memoryhub.runtimes.adapter import Reader, ReaderId
from memoryhub.runtimes.prompt import Candidate, Fate
from memoryhub.runtimes.survey import Survey

_SAYS_SOMETHING = re.compile(r"(?!#|```|~~~).*\w")


class Answer(StrEnum):
    YES = f"loads {SHARED}"
    PARTLY = f"loads part of {SHARED}"
    NO = f"does not load {SHARED}"
    UNKNOWN = f"is not known to load {SHARED}"
    OWN_FILE = "loads its own file"  # An app, which is not given notes for developers unasked.


class Verdict(NamedTuple):
    name: str
    answer: Answer
    detail: str = ""

    @property
    def sentence(self) -> str:
        return f"{self.name} {self.answer}. {self.detail}".rstrip()

    @property
    def falls_short(self) -> bool:
        return self.answer not in (Answer.YES, Answer.OWN_FILE)


def verdicts_on(prospect: Prospect, choices: Choices, left_out: Mapping[ReaderId, str]) -> list[Verdict]:
    """`prospect` counts the chosen runtimes. `left_out` says why nothing was added for a reader."""
    survey = prospect.survey
    chosen = [(adapter.runtime.name, ReaderId(adapter.runtime.id)) for adapter in choices.sharers]
    chosen += [(place.name, place.reader_id) for place in prospect.places if choices.include(place)]
    verdicts = []
    for name, reader_id in chosen:
        reader = survey.reader(*reader_id)
        answer, detail = _judge(survey, reader, prospect.shared) if reader else (Answer.UNKNOWN, "")
        if answer is not Answer.YES and reader_id in left_out:
            detail = f"{detail} {left_out[reader_id]}"
        verdicts.append(Verdict(safe(name), answer, safe(detail.strip())))
    return verdicts


def candidate_for(survey: Survey, reader: Reader, path: str) -> Candidate | None:
    """Of all the ways in which a reader comes to a file, the one that gets furthest."""
    real = survey.source.resolve(path)
    found = [each for each in reader.candidates if survey.source.resolve(each.path) == real]
    return min(found, key=lambda c: (not c.loads, not c.cut, c.fate is Fate.PASSED), default=None)


def statements(text: str) -> set[str]:
    """The lines by which two files can be said to repeat each other."""
    lines = (line.strip() for line in text.removeprefix(BOM).split("\n"))
    return {line for line in lines if _SAYS_SOMETHING.match(line)}


def repeated(survey: Survey, reader: Reader, path: str) -> tuple[set[str], str]:
    """The lines of a file that a reader also gets from other files, and those files' names."""
    document = survey.document_at(path)
    if document is None:
        return set(), ""
    others, own = loaded_by(survey, reader) - {document.real_path}, statements(document.text)
    common = {
        survey.workspace.short(other.path): lines
        for other in survey.texts
        if other.real_path in others and (lines := own & statements(other.text))
    }
    return set().union(*common.values()), ", ".join(common)


def _judge(survey: Survey, reader: Reader, shared: str) -> tuple[Answer, str]:
    if stopped := next((prompt.stopped for prompt in reader.prompts if prompt.stopped), ""):
        return Answer.NO, stopped
    candidate = candidate_for(survey, reader, shared)
    if candidate and candidate.cut:
        return _past_the_cut(candidate, candidate.cut.line)
    if candidate and candidate.loads:
        return Answer.YES, _how(survey, reader, candidate, shared)
    if reader.manifest_path:
        return _for_app(survey, reader)
    if candidate is None:
        return Answer.NO, f"Nothing leads it to {SHARED}."
    answer = Answer.UNKNOWN if candidate.fate is Fate.UNKNOWN else Answer.NO
    return answer, f"{SHARED} {candidate.reason}."


def _past_the_cut(candidate: Candidate, line: int) -> tuple[Answer, str]:
    full = next((budget for budget in candidate.budgets if budget.over), None)
    budget = f"Its budget of {full.limit:,} {full.unit} is full" if full else "Its budget is full"
    if candidate.loads:
        return Answer.PARTLY, f"{budget}, so {SHARED} is cut from line {line:,} on."
    return Answer.NO, f"{budget} before {SHARED} gets its turn."


def _how(survey: Survey, reader: Reader, candidate: Candidate, shared: str) -> str:
    short, words = survey.workspace.short, []
    if candidate.imported_at:
        words.append(f"{short(candidate.imported_at.path)} imports it.")
    elif os.path.basename(candidate.path) != SHARED:
        words.append(f"{short(candidate.path)} is the same file.")
    if candidate.fate is Fate.CONDITIONAL:
        words.append("It does so on some turns only.")
    lines, names = repeated(survey, reader, shared)
    if lines:
        count = "1 line reaches" if len(lines) == 1 else f"{len(lines):,} lines reach"
        words.append(f"{count} it twice, from {names} too. Remove the copy there.")
    words += dict.fromkeys(f"Assumed: {each}" for prompt in reader.prompts for each in prompt.assumptions)
    return " ".join(words)


def _for_app(survey: Survey, app: Reader) -> tuple[Answer, str]:
    own = [survey.workspace.short(each.path) for prompt in app.prompts for each in prompt.memory]
    if not own:
        return Answer.NO, "It loads no memory file."
    return Answer.OWN_FILE, f"That is {own[0]}. An app gets {SHARED} only if its manifest names it."
