"""Keeping what the audit would report out of text that is copied into new memory."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memoryhub.audit.instructions import find_instructions
from memoryhub.audit.invisible import find_hidden
from memoryhub.audit.secrets import find_secrets
from memoryhub.files.text import BOM, unify_newlines
from memoryhub.markdown.fences import fenced_spans
from memoryhub.markdown.links import Form, pointers_in

_CLOSING_TAG = re.compile(r"<\s{0,8}/\s{0,8}(?:project-memory|system-reminder)\s{0,8}>", re.IGNORECASE)
_MAX_NAMED = 5
# Code in backticks, which is passed over, or a word that some agent takes for an import.
_CODE_OR_MENTION = re.compile(
    r"(?P<ticks>`++)(?s:.*?)(?P=ticks)|(?<![^\s])(?P<word>@[\w./~-](?:[^\s`]*[^\s`.,;:!?)\]}])?)"
)
_TILDES = re.compile(r"\A([ \t]*)~{3,}|^([ \t]*)~{3,}(?=\s*\Z)", re.MULTILINE)


class Screened(NamedTuple):
    lines: list[str]
    held: dict[int, str]  # Why each line is held back, by its number.

    def text(self, start: int = 0, end: int | None = None) -> str:
        numbered = enumerate(self.lines[start:end], start + 1)
        return "\n".join(line for number, line in numbered if number not in self.held).strip("\n")

    def notes(self, name: str, start: int = 0, end: int | None = None) -> list[str]:
        """What was held back and why, without quoting it."""
        by_reason: dict[str, list[str]] = {}
        for number in range(start + 1, (len(self.lines) if end is None else end) + 1):
            if number in self.held:
                by_reason.setdefault(self.held[number], []).append(str(number))
        return [
            f"Held back from {name}: line{'s' * (len(numbers) > 1)} {', '.join(numbers[:_MAX_NAMED])}"
            f"{' and more' * (len(numbers) > _MAX_NAMED)} ({reason})."
            for reason, numbers in by_reason.items()
        ]


def screen(text: str) -> Screened:
    """Whole lines are held back, since what is left of "the password is …" misleads."""
    text = unify_newlines(text.removeprefix(BOM))
    held: dict[int, str] = {}
    position, line = 0, 1
    for start, end, reason in sorted(_unsafe_spans(text)):
        line += text.count("\n", position, start)
        position = start
        for number in range(line, line + text.count("\n", start, end - 1) + 1):
            held.setdefault(number, reason)
    return Screened(text.split("\n"), held)


def _unsafe_spans(text: str) -> Iterator[tuple[int, int, str]]:
    yield from ((found.start, found.end, "a secret") for found in find_secrets(text))
    yield from ((found.start, found.end, "hidden text") for found in find_hidden(text))
    yield from ((found.start, found.end, "a suspicious instruction") for found in find_instructions(text))
    yield from ((*found.span(), "a runtime's closing tag") for found in _CLOSING_TAG.finditer(text))


def without_dead_links(text: str, exists: Callable[[str], bool]) -> tuple[str, list[str]]:
    """The text with no pointer to a topic that will not be there, and the names of those topics."""
    lines, dropped = text.split("\n"), []
    row, position = len(lines) - 1, len(text)
    for link in reversed(list(pointers_in(text))):
        if exists(link.topic):
            continue
        row, position = row - text.count("\n", link.start, position), link.start
        offset = text.rfind("\n", 0, link.start) + 1
        line, start, end = lines[row], link.start - offset, link.end - offset
        if link.form is Form.SEE:
            lines[row] = line[: line.rfind("(", 0, start)].rstrip(" ") + line[end + 1 :]
        elif link.form is Form.MARKDOWN:
            before, _, label = line[: line.rfind("](", 0, start)].rpartition("[")
            lines[row] = before + label + line[line.find(")", end) + 1 :]
        else:
            lines[row] = line[: start - 2] + line[start:end] + line[line.find("]]", end) + 2 :]
        dropped.append(link.topic)
    return "\n".join(lines), sorted(set(dropped))


def without_mentions(text: str) -> str:
    """Puts each bare `@word` in backticks, since Gemini replaces one that names no file with an error."""
    for start, end in reversed(fenced_spans(text)):
        block = text[start:end]
        if "@" in block and "```" not in block:  # Gemini does not take a fence of tildes for code.
            text = text[:start] + _TILDES.sub(r"\1\2```", block) + text[end:]
    return _CODE_OR_MENTION.sub(lambda found: f"`{found[0]}`" if found["word"] else found[0], text)
