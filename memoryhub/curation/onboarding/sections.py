"""Sections of CLAUDE.md and .digitorn/rules/*.md, which Digitorn does not load, offered for its memory."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memoryhub.curation.onboarding.screening import Screened, screen
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.text import as_written
from memoryhub.markdown.fences import fenced_spans, unclosed_fence
from memoryhub.runtimes.digitorn.adapter import RULES_FOLDER
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.survey import Survey

_HEADING = re.compile(r" {0,3}#{1,2}[ \t]+(\S.*)")
_MAX_SECTIONS = 100  # Of one file. A memory file has room for far fewer.


class Section(NamedTuple):
    id: str  # Such as CLAUDE.md#testing.
    file: str
    title: str
    text: str  # With its heading, and without what is held back.
    held: list[str]


def sections_of(survey: Survey) -> tuple[list[Section], list[str]]:
    """The sections on offer, and the files that could not be read."""
    sections: list[Section] = []
    problems = []
    for path in _files(survey):
        name = printable(survey.workspace.short(path))
        try:
            found = list(_split(name, screen(as_written(survey.source.read(path).data))))
        except Unreadable as error:
            if error.problem is not Problem.MISSING:
                problems.append(f"{name} {error.reason}, so its sections are not offered.")
            continue
        if len(found) > _MAX_SECTIONS:
            problems.append(f"Only the first {_MAX_SECTIONS} sections of {name} are offered.")
        sections += found[:_MAX_SECTIONS]
    return sections, problems


def _files(survey: Survey) -> Iterator[str]:
    apps = survey.readers_of(App)
    folders = [survey.workspace.root, *(app.manifest.folder for app in apps)] if apps else []
    for folder in dict.fromkeys(filter(None, folders)):
        yield os.path.join(folder, "CLAUDE.md")
        with suppress(Unreadable):
            entries = survey.source.list(rules := os.path.join(folder, RULES_FOLDER))
            yield from sorted(os.path.join(rules, e.name) for e in entries if e.name.endswith(".md"))


def headings_in(lines: list[str]) -> dict[int, str]:
    """Titles of the first two levels, by index into `lines`. A `#` in a code block is a comment."""
    fenced, found, offset = fenced_spans("\n".join(lines))[::-1], {}, 0
    for index, line in enumerate(lines):
        while fenced and fenced[-1][1] <= offset:
            fenced.pop()
        if (heading := _HEADING.match(line)) and not (fenced and fenced[-1][0] <= offset):
            found[index] = heading[1].rstrip(" \t")
        offset += len(line) + 1
    return found


def _split(name: str, screened: Screened) -> Iterator[Section]:
    lines = screened.lines
    top = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0  # Front matter.
    headings = {index: title for index, title in headings_in(lines).items() if index >= top}
    starts = sorted({top, *headings})
    # A lone first-level heading is the file's title. Each of several says what its sections are about.
    parents = [index for index in headings if not lines[index].lstrip().startswith("##")]
    parent = ""
    seen: Counter[str] = Counter()
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        has_title = start in headings and start + 1 not in screened.held
        title = headings[start] if has_title else os.path.splitext(os.path.basename(name))[0]
        if start in parents:
            parent = f"{title}: " if has_title and len(parents) > 1 else ""
        body = screened.text(start + (start in headings), end).rstrip()
        body += f"\n{fence}" if (fence := unclosed_fence(body)) else ""
        held = screened.notes(name, start, end)
        if body or held:
            slug = "-".join(re.findall(r"\w+", title.lower()))[:60] or "section"
            seen[slug] += 1
            slug += f"~{seen[slug]}" if seen[slug] > 1 else ""
            title = title if start in parents else parent + title
            yield Section(f"{name}#{slug}", name, title, f"## {title}\n\n{body}" if body else "", held)
