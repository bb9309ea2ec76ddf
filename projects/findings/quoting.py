"""The masked lines that are shown with a finding."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from memoryhub.audit.finding import Finding as Reported
from memoryhub.audit.secrets import MASK
from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import MAX_MANIFEST_BYTES
from memoryhub.files.text import as_written
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.survey import Survey

_WIDTH = 240
_LEAD = 80  # What is shown of a long line before the match.
# The line of a fault in these may be any line, or all of the file, with keys that no rule knows.
_SETTINGS = ("/settings.json", "/hooks.json", "/config.toml")


def excerpts(survey: Survey, hide: Callable[[str], str]) -> Callable[[Reported], list[list[int | str]]]:
    """Gives a finding's line and its neighbours, with their numbers. Each file is masked whole, and once."""

    @cache
    def lines_of(path: str) -> tuple[list[str], list[str]]:
        """As written, and masked."""
        text = ""
        with suppress(Unreadable):
            document = survey.document_at(path)
            text = (
                document.written_text
                if document
                else as_written(survey.source.read(path, MAX_MANIFEST_BYTES).data)
            )
        return text.split("\n"), hide(text).removesuffix("\n").split("\n") if text else []

    def excerpt(finding: Reported) -> list[list[int | str]]:
        if not finding.line or (finding.rule in set(FlawKind) and finding.path.endswith(_SETTINGS)):
            return []
        written, masked = lines_of(finding.path)
        # The next line of a manifest or a config may hold a credential that no rule knows.
        around = 1 if survey.document_at(finding.path) else 0
        rows: list[list[int | str]] = []
        for number in range(max(1, finding.line - around), min(finding.line + around, len(masked)) + 1):
            line = masked[number - 1].removesuffix("\r")
            quote = (finding.secret or finding.quote).partition("\n")[0]
            at = _place_of(quote, written[number - 1], line) if number == finding.line else 0
            rows.append([number, printable(_window(line, at))])
        return rows

    return excerpt


def _place_of(quote: str, written: str, masked: str) -> int:
    """Where a match begins in its masked line. One that is masked is known by the text before it."""
    if (at := masked.find(quote)) != -1 or (at := written.find(quote)) == -1:
        return max(at, 0)
    for length in (_LEAD, 20, 5, 0):
        before = written[max(at - length, 0) : at]
        if (found := masked.find(before + MASK)) != -1:
            return found + len(before)
    return 0


def _window(line: str, at: int) -> str:
    start = max(0, min(at - _LEAD, len(line) - _WIDTH))
    return "…" * (start > 0) + line[start : start + _WIDTH] + "…" * (start + _WIDTH < len(line))
