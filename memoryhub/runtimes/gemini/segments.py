"""Gemini's trimming and wrapping, on segments that keep their lines."""

import re

from memoryhub.files.text import JS_SPACE
from memoryhub.runtimes.prompt import Segment, joined, right_stripped, wrapper

_GAP = re.compile("\n{3,}")
_MOST_SPLITS = 2000  # Of one segment. Past these the text is still exact, but its line numbers drift.


def part_of(segment: Segment, start: int, end: int | None = None) -> Segment:
    line = segment.line and segment.line + segment.text.count("\n", 0, start)
    return segment._replace(text=segment.text[start:end], line=line)


def trimmed(segments: list[Segment]) -> list[Segment]:
    for index, segment in enumerate(segments):
        if rest := segment.text.lstrip(JS_SPACE):
            first = part_of(segment, len(segment.text) - len(rest))
            return right_stripped([first, *segments[index + 1 :]], JS_SPACE)
    return []


def framed(label: str, inside: list[Segment]) -> list[Segment]:
    return [wrapper(f"--- {label} ---\n"), *inside, wrapper(f"\n--- End of {label} ---")]


def tagged(name: str, *parts: list[Segment]) -> list[Segment]:
    inside = joined(filter(None, parts), "\n")
    return [wrapper(f"<{name}>\n"), *inside, wrapper(f"\n</{name}>")] if inside else []


def collapsed(segments: list[Segment]) -> list[Segment]:
    """With at most two line feeds in a row."""
    result: list[Segment] = []
    ending = 0  # How many the text so far ends with.
    for segment in segments:
        leading = len(segment.text) - len(segment.text.lstrip("\n"))
        for piece in _split_at_gaps(part_of(segment, max(ending + leading - 2, 0))):
            result.append(piece)
            body = piece.text.rstrip("\n")
            ending = (0 if body else ending) + len(piece.text) - len(body)
    return result


def _split_at_gaps(segment: Segment) -> list[Segment]:
    text, line, start = segment.text, segment.line, 0
    pieces: list[Segment] = []
    while len(pieces) < _MOST_SPLITS and (gap := _GAP.search(text, start)):
        pieces.append(segment._replace(text=text[start : gap.start() + 2], line=line))
        line = line and line + text.count("\n", start, gap.end())
        start = gap.end()
    if start < len(text):
        pieces.append(segment._replace(text=_GAP.sub("\n\n", text[start:]), line=line))
    return pieces
