"""A review's changed files as its page draws them, with the facts about their new lines."""

from itertools import groupby
from typing import NamedTuple

from memoryhub.audit.facts import Fact, by_line
from memoryhub.audit.facts.sentences import lines_of
from memoryhub.curation.bundles.reading import Difference
from projects.reviews.reading import Reading
from projects.web.presenting import Row, text_diff

_MOST_LISTED = 20


class ChangedFile(NamedTuple):
    change: Difference
    rows: list[Row]
    facts: dict[int, list[Fact]]


class ListedLine(NamedTuple):
    path: str
    number: int
    text: str
    facts: list[Fact]
    anchor: str  # Empty if the diff does not show the line.


def changed_files(reading: Reading) -> list[ChangedFile]:
    """The file with the weightiest line comes first."""
    facts: dict[str, list[Fact]] = {}
    for fact in reading.facts:
        facts.setdefault(fact.path, []).append(fact)
    order = {path: place for place, path in enumerate(facts)}
    return [
        ChangedFile(each, text_diff(each.before or "", each.after or ""), by_line(facts.get(each.path, ())))
        for each in sorted(reading.differences, key=lambda each: order.get(each.path, len(order)))
    ]


def lines_to_check(reading: Reading, files: list[ChangedFile]) -> tuple[list[ListedLine], int]:
    """The weightiest, and how many others there are."""
    lines = [(place, list(own)) for place, own in groupby(reading.facts, key=lambda f: (f.path, f.line))]
    # As in the findings above them, which are masked even for an editor.
    texts = {f.change.path: lines_of(reading.masked(f.change.after or "")) for f in files if f.facts}
    anchors = {
        (file.change.path, row.number): f"F{place}-L{row.number}"
        for place, file in enumerate(files, 1)
        for row in file.rows
        if row.number in file.facts
    }
    listed = [
        ListedLine(
            path, number, "".join(texts[path][number - 1 : number]), own, anchors.get((path, number), "")
        )
        for (path, number), own in lines[:_MOST_LISTED]
    ]
    return listed, len(lines) - len(listed)
