"""Turning texts and prompts into the rows that templates draw."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from memoryhub.files.line_diff import diff_lines, lines_of
from memoryhub.files.paths import printable
from memoryhub.files.text import as_written, for_editor
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.prompt import Candidate, Cut, Origin, Prompt, Segment
from memoryhub.runtimes.survey import Document
from projects.checkouts.looking import Look
from projects.rendering import render, visible_html

MAX_ROWS = 5000  # A browser slows to a crawl well before a 2 MiB file's worth of rows.


class Row(NamedTuple):
    kind: str  # "", "lost", "added", "removed" or "gap".
    number: int | None
    html: SafeString
    old_number: int | None = None


def visible(text: str) -> SafeString:
    return SafeString(visible_html(text))


def _capped(rows: Iterable[tuple[str, int | None, str, int | None]]) -> Iterator[Row]:
    for count, (kind, number, text, old_number) in enumerate(rows):
        if count == MAX_ROWS:
            yield Row("gap", None, visible(f"Only the first {MAX_ROWS:,} lines are shown."))
            return
        yield Row(kind, number, visible(text.removesuffix("\r")), old_number)


def rows_of(lines: Iterable[tuple[str, int | None, str, int | None]]) -> list[Row]:
    return list(_capped(lines))


def numbered(text: str, first: int = 1, lost_from: int | None = None, stop: int = sys.maxsize) -> list[Row]:
    lines, lost = enumerate(lines_of(text), first), range(lost_from or stop, stop)
    return rows_of(("lost" if n in lost else "", n, line, None) for n, line in lines)


def diff(before: bytes | None, after: bytes | None) -> list[Row]:
    return text_diff(as_written(before or b""), as_written(after or b""))


def text_diff(before: str, after: str) -> list[Row]:
    return rows_of(diff_lines(before, after))


def file_url(look: Look, path: str, view: str = "file") -> str | None:
    document = (look.actual or look).survey.document_at(path)
    if document is None or printable(document.path) != document.path:
        return None
    return reverse(view, args=[look.checkout.ref, look.workspace.name_of(document.path)])


def reader_url(look: Look, reader: Reader) -> str:
    if reader.manifest_path is None:
        return reverse("prompt", args=[look.checkout.ref, reader.runtime.id])
    return reverse("app", args=[look.checkout.ref, printable(look.workspace.short(reader.manifest_path))])


class Rendering(NamedTuple):
    loaded: SafeString
    lost: SafeString
    cut: Cut | None
    cut_by: str
    plain: bool
    resumed: str = ""  # What loads again after a cut in the middle.


def rendering(look: Look, document: Document) -> Rendering:
    """The document as Markdown, in parts if a cap cuts it."""
    folder = os.path.dirname(document.path)
    siblings = (path for path in look.survey.documents if os.path.dirname(path) == folder)
    topics = {os.path.basename(path): url for path in siblings if (url := file_url(look, path))}
    reader, cut = document.cuts[0] if document.cuts else (None, None)
    loaded = render(document.text[: cut.offset] if cut else document.text, topics)
    lost = render(cut.lost, topics) if cut else None
    resumed = render(document.text[cut.end :], topics) if cut and cut.resumes else None
    return Rendering(
        mark_safe(loaded.html),
        mark_safe(lost.html if lost else ""),
        cut,
        reader.name if reader else "",
        any(part and part.plain for part in (loaded, lost, resumed)),
        mark_safe(resumed.html if resumed else ""),
    )


def editor_line(text: str, offset: int) -> int:
    """The line of an offset in the editor, where a lone CR ends a line too."""
    return for_editor(text[:offset]).count("\n") + 1


class Part(NamedTuple):
    origin: Origin
    html: SafeString
    label: str
    fills_lines: bool  # It can be drawn as a block without adding a line break that is not there.


def parts(look: Look, segments: Sequence[Segment]) -> list[Part]:
    result = []
    for index, segment in enumerate(segments):
        label = printable(look.workspace.short(segment.path)) if segment.path else ""
        if segment.line and segment.origin is Origin.FILE:
            last = segment.line + segment.text.rstrip("\n").count("\n")
            label += f", lines {segment.line}–{last}" if last > segment.line else f", line {last}"
        starts = index == 0 or segments[index - 1].text.endswith("\n")
        ends = index + 1 == len(segments) or segments[index + 1].text.startswith("\n")
        ends = ends or segment.text.endswith("\n")
        result.append(Part(segment.origin, visible(segment.text), label, bool(label) and starts and ends))
    return result


class Place(NamedTuple):
    candidate: Candidate
    short: str
    url: str | None
    lost_rows: list[Row]


class Preview(NamedTuple):
    reader: Reader
    prompt: Prompt
    url: str
    parts: list[Part]
    before: list[Part]
    after: list[Part]
    places: list[Place]
    size: int
    hooks: Sequence[str] = ()  # Where the project sets each that feeds the prompt.

    @property
    def doubts(self) -> list[str]:
        """Without the reason why the runtime does not start, which has a notice of its own."""
        return [unknown for unknown in self.prompt.unknowns if unknown != self.prompt.stopped]


def _same_prompt(look: Look, reader: Reader, prompt: Prompt) -> Prompt | None:
    readers = (other for other in look.survey.readers if other.id == reader.id)
    return next((other for twin in readers for other in twin.prompts if other.agent == prompt.agent), None)


def preview(look: Look, reader: Reader, prompt: Prompt) -> Preview:
    if look.unmasked and (real := _same_prompt(look.unmasked, reader, prompt)) and real.whole != prompt.whole:
        prompt = replace(
            prompt, unknowns=(*prompt.unknowns, "Secrets and environment values are masked for viewers.")
        )
    places = [
        Place(
            candidate,
            printable(
                look.workspace.short(candidate.path) if os.path.isabs(candidate.path) else candidate.path
            ),
            file_url(look, candidate.path),
            numbered(cut.lost.rstrip(), cut.line, cut.line) if (cut := candidate.cut) else [],
        )
        for candidate in prompt.candidates
    ]
    hooks = (flaw.where for flaw in reader.flaws if flaw.kind is FlawKind.HOOK)
    return Preview(
        reader,
        prompt,
        reader_url(look, reader),
        parts(look, prompt.segments),
        parts(look, prompt.before),
        parts(look, prompt.after),
        places,
        len(prompt.text.encode("utf-8", "replace")),
        list(dict.fromkeys(printable(f"{look.workspace.short(at.path)}:{at.line or 1}") for at in hooks)),
    )
