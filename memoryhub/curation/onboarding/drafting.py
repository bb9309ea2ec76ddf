"""Writing one new memory file's text, with room left for what agents will add."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memoryhub.curation.onboarding.facts import Facts
from memoryhub.curation.onboarding.screening import screen
from memoryhub.curation.onboarding.sections import Section
from memoryhub.curation.onboarding.starters import FACTS_TITLE, LEARNED_TITLE, NOTES_HEADING
from memoryhub.markdown.fences import fenced_spans
from memoryhub.runtimes.pizzapi.stores import INDEX_HEADER
from memoryhub.runtimes.prompt import Budget

PROBE = "x\n"  # Laid over a place to learn who would load it, and under which caps.
_MEASURES: dict[str, Callable[[str], int]] = {
    "lines": lambda text: text.count("\n"),
    "bytes": lambda text: len(text.encode()),
    "characters": len,
}


class Draft(NamedTuple):
    text: str
    notes: list[str]


def facts_text(facts: Facts, notes: list[str]) -> str:
    screened = screen("\n".join(fact.line for fact in facts.found))
    notes += [*facts.problems, *screened.notes("the repository's facts")]
    return screened.text()


def draft(
    name: str,
    budgets: Sequence[Budget],
    facts: str,
    starter: str,
    sections: Sequence[Section],
    *,
    is_index: bool,
    title: str = "",
) -> Draft:
    """`budgets` are those of the file while it holds `PROBE`."""
    # Digitorn adds a title of its own. The last heading keeps appended entries out of the one before it.
    head = [INDEX_HEADER.strip()] if is_index else [title] if title else []
    head += [f"## {FACTS_TITLE}\n\n{facts}"] if facts else []
    tail = [f"## {LEARNED_TITLE}"]

    def joined(*parts: str) -> str:
        body = [part for part in parts if part]
        if body and not body[0].startswith(("# ", "## ")):  # A lower heading would belong to the facts.
            return "\n\n".join([*head, NOTES_HEADING, *body, *tail]) + "\n"
        return "\n\n".join([*head, *body, *tail]) + "\n"

    def fits(*parts: str) -> bool:
        text = joined(*parts)
        return not any(
            each._replace(used=each.used + _MEASURES[each.unit](text) - _MEASURES[each.unit](PROBE)).near
            for each in budgets
        )

    notes = []
    kept = [_longest_start(starter, fits)]
    if lost := sum(bool(line.strip()) for line in starter[len(kept[0]) :].split("\n")):
        notes.append(f"{name} has no room for the starter's last {lost:,} line{'s' * (lost > 1)}.")
    for section in sections:
        if fits(*kept, section.text):
            kept.append(section.text)
        else:
            size = f"{len(section.text):,} characters"
            notes.append(f"{name} has no room for “{section.title}” of {section.file} ({size}).")
    return Draft(joined(*kept), notes)


def _longest_start(text: str, fits: Callable[[str], bool]) -> str:
    """Whole lines, and never half of a code block."""
    if fits(text):
        return text
    end = 0
    while (further := text.find("\n", end + 1)) != -1 and fits(text[:further]):
        end = further
    end = next((start for start, stop in fenced_spans(text) if start < end < stop), end)
    return text[:end].rstrip()
