"""The rule on merge conflicts that were saved unresolved."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from memoryhub.audit.declaring import rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit
from memoryhub.audit.passages import FileText
from memoryhub.files.text import BOM
from memoryhub.markdown.fences import fenced_spans
from memoryhub.runtimes.survey import Survey

# Git's markers are seven long, or longer where an attribute says so.
_MARKER = re.compile(
    rf"^{BOM}?(?P<marker>(?:<{{7,}}+|>{{7,}}+)(?= |\r?$)|={{7,}}+(?=[ \t]*\r?$))", re.MULTILINE
)
_EDIT_FORMAT = (" SEARCH\n", " SEARCH\r\n")  # Aider and Cline write their edits with the same markers.


@rule("conflict-markers", Severity.WARNING, title="An unresolved merge conflict is in the text", enough=1000)
def conflict_markers(survey: Survey) -> Iterator[Hit]:
    for document in survey.texts:
        if "<<<<<<<" not in document.written_text:
            continue
        passage = FileText(document)
        for start, end in _outside_examples(passage.text):
            place = passage.place(start, end)
            first, last = passage.position(start)[0], passage.position(end)[0]
            yield Hit(
                place.path,
                place.line,
                f"A merge conflict starts here and ends on line {last}, so both sides are in the text. "
                f"{place.fate}",
                "Keep what is right of each side, and delete the three marker lines.",
                "\n".join(passage.masked(line) for line in range(first, last + 1)),
                place.reach,
                place.readers,
            )


def _conflicts(text: str) -> Iterator[tuple[int, int]]:
    """All three markers, in order and of one length. A row of `=` alone underlines a heading."""
    opening, is_divided = None, False
    for found in _MARKER.finditer(text):
        marker = found["marker"]
        if marker[0] == "<":
            is_edit_format = text.startswith(_EDIT_FORMAT, found.end())
            opening, is_divided = None if is_edit_format else found, False
        elif opening and len(marker) == len(opening["marker"]):
            if marker[0] == "=":
                is_divided = True
            elif is_divided:
                yield opening.start("marker"), found.end()
                opening = None


def _outside_examples(text: str) -> Iterator[tuple[int, int]]:
    """An example lies wholly in one closed code block. A conflict may well cut across a fence."""
    blocks = [(start, end) for start, end in fenced_spans(text + "\n") if end <= len(text)]
    starts = [start for start, _ in blocks]
    for start, end in _conflicts(text):
        around = bisect_right(starts, start) - 1
        if around < 0 or blocks[around][1] < end:
            yield start, end
