"""A difference as titles, sentences and diffs, for the reports that people read."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from memoryhub.audit.facts import NOT_A_VERDICT
from memoryhub.audit.finding import Finding, Severity
from memoryhub.audit.hit import counted, listing
from memoryhub.curation.prompt_diff.difference import (
    Difference,
    FileChange,
    Loading,
    LoadingChange,
    Patch,
    PromptChange,
    Status,
)

_NO_READERS = "Nothing in the repository shows which agents are in use, so no prompt was compared."
_DISGUISED = "Lines that look the same differ in a masked secret, or in their line endings."
_NOW = {
    Loading.ALWAYS: "starts loading",
    Loading.SOME_TURNS: "now loads on some turns",
    Loading.ON_DEMAND: "now loads on demand",
    Loading.UNKNOWN: "may now load",
    Loading.NEVER: "stops loading",
}


class Entry(NamedTuple):
    title: str
    sentences: list[str]
    diff: tuple[str, ...] = ()


class Section(NamedTuple):
    title: str
    entries: list[Entry]


def summary(difference: Difference) -> str:
    changed = sum(bool(change.patch.lines) for change in difference.prompts)
    later = len(difference.prompts) - changed
    if changed:
        parts = [f"{counted(changed, 'prompt')} change{'s' * (changed == 1)}."]
    elif not difference.compared:
        parts = [_NO_READERS]
    elif not difference.is_empty:
        parts = ["The compared agents start with the same text."]
    elif difference.unknowns:
        parts = ["No change was found, but the comparison is not exact."]
    else:
        parts = ["No prompt changes."]
    parts += [f"Something else changes for {counted(later, 'agent')}."] * bool(later)
    if files := len(difference.files):
        parts.append(f"{counted(files, 'other file')} for agents change{'s' * (files == 1)}.")
    levels = Counter(finding.severity for finding in difference.findings)
    tally = listing(counted(levels[level], f"new {level}") for level in Severity if levels[level])
    parts.append(f"{tally or 'No new findings'}.")
    if lines := len({(fact.path, fact.line) for fact in difference.facts}):
        parts.append(f"{counted(lines, 'new line')} to check.")
    return " ".join(parts)


def remarks(difference: Difference) -> list[str]:
    compared = [f"Compared: {listing(difference.compared, most=8)}."] if difference.compared else []
    doubts = [f"Not exact: {unknown}" for unknown in difference.unknowns]
    has_new_lines = any(
        change.patch.gained for each in (difference.prompts, difference.files) for change in each
    )
    return [*difference.notes, *compared, *doubts, *[NOT_A_VERDICT] * has_new_lines]


def sections(difference: Difference) -> list[Section]:
    every = [
        Section("New findings", list(map(_finding, difference.findings))),
        Section("New lines to check", list(_facts(difference))),
        Section("Prompts", list(_prompts(difference))),
        Section("Other files", list(map(_file, difference.files))),
    ]
    return [section for section in every if section.entries]


def title_of(change: PromptChange) -> str:
    if change.manifest:
        return f"App {change.reader} ({change.manifest})" + (
            f", agent {change.agent}" if change.agent else ""
        )
    return change.reader + (f", started in {change.folder}/" if change.folder else "")


def _finding(finding: Finding) -> Entry:
    place = finding.path + (f":{finding.line}" if finding.line else "")
    decoded = [f"It reads: {finding.decoded}"] if finding.decoded else []
    title = f"{finding.severity.capitalize()} in {place} ({finding.rule})"
    return Entry(title, [finding.message, *decoded, f"Fix: {finding.fix}"])


def _facts(difference: Difference) -> Iterator[Entry]:
    for (path, line), own in groupby(difference.facts, key=lambda fact: (fact.path, fact.line)):
        facts = list(own)
        quotes = tuple(dict.fromkeys(f"+{fact.quote}" for fact in facts))
        yield Entry(f"Check {path}:{line}", [fact.sentence for fact in facts], quotes)


def _prompts(difference: Difference) -> Iterator[Entry]:
    shown: dict[tuple[str, ...], str] = {}
    for change in difference.prompts:
        title, diff = title_of(change), change.patch.lines
        sentences = [*change.notes, *map(_loading, change.files), *_cuts(change), *_disguise(change.patch)]
        sentences += [f"Not exact: {unknown}" for unknown in change.unknowns]
        sentences += [f"Assumed: {assumption}" for assumption in change.assumptions]
        if (changed := tuple(line for line in diff if line[0] in "+-")) in shown:
            sentences.append(f"The same lines change as for {shown[changed]}.")
            diff = ()
        elif changed:
            shown[changed] = title
        status = [] if change.status is Status.CHANGED else [str(change.status)]
        outcome = ", ".join([*status, *_counts(change.patch)]) or "the same text at the start"
        yield Entry(f"{title}: {outcome}", sentences, diff)


def _file(change: FileChange) -> Entry:
    outcome = ", ".join([change.status, *_counts(change.patch)])
    return Entry(f"{change.path}: {outcome}", [*change.notes, *_disguise(change.patch)], change.patch.lines)


def _counts(patch: Patch) -> list[str]:
    counts = (("gains", patch.gained), ("loses", patch.lost))
    return [f"{verb} {counted(number, 'line')}" for verb, number in counts if number]


def _disguise(patch: Patch) -> list[str]:
    return [_DISGUISED] if patch.is_disguised else []


def _loading(file: LoadingChange) -> str:
    verb = "loads under another condition" if file.before is file.after else _NOW[file.after]
    if file.after is Loading.NEVER and file.before is Loading.ON_DEMAND:
        verb += " on demand"
    if file.after is Loading.ON_DEMAND and file.before is not file.after and file.reason.startswith("loads "):
        return f"{file.path} now {file.reason}."
    return f"{file.path} {verb}" + ("." if file.after is Loading.ALWAYS else f": it {file.reason}.")


def _cuts(change: PromptChange) -> Iterator[str]:
    for path, group in groupby(change.past_cut, key=lambda line: line.path):
        first, *rest = group
        lines = f"{counted(len(rest) + 1, 'line')} of {path} {'are' if rest else 'is'}"
        yield f"{lines} pushed past the cut, from line {first.line}."
