"""Where a text's fenced code blocks are."""

import re
from bisect import bisect_right
from functools import cached_property

from memoryhub.files.literals import lines_with

_FENCE_MARKS = ("```", "~~~")


_FENCE = re.compile(r"^[ \t]*+(`{3,}+(?!.*`)|~{3,})(.*)", re.MULTILINE)


def fenced_spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    opening = None
    for line in lines_with(text, _FENCE_MARKS, 0, len(text)):
        if not (fence := _FENCE.match(text, *line)):
            continue
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]) and not fence[2].strip():
            spans.append((opening.start(), fence.end()))
            opening = None
    return [*spans, (opening.start(), len(text))] if opening else spans


class Fenced:
    """The offsets of a text that lie in a code block. The text is read at the first question."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __contains__(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1

    @cached_property
    def _edges(self) -> list[int]:
        return [edge for span in fenced_spans(self._text) for edge in span]


def unclosed_fence(text: str) -> str:
    """The mark that would close a code block that runs to the end of the text, if there is one."""
    spans = fenced_spans(text + "\n")
    opening = _FENCE.match(text, spans[-1][0]) if spans and spans[-1][1] > len(text) else None
    return opening[1] if opening else ""
