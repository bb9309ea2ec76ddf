"""A set of changes to files, worked out in full so that it can be shown before it is applied."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

from memoryhub.files.errors import HubError
from memoryhub.files.text import BOM
from memoryhub.runtimes.survey import Survey


class Change(NamedTuple):
    path: str
    before: bytes | None  # None for a file that does not exist.
    after: bytes | None


class Aim(NamedTuple):
    """Text that a plan means to get into a prompt."""

    path: str
    text: str


@dataclass(frozen=True)
class Plan:
    title: str
    # In the order to write them: text reaches its new place before it leaves its old one.
    changes: tuple[Change, ...]
    warnings: tuple[str, ...] = ()
    aims: tuple[Aim, ...] = ()

    @property
    def drafts(self) -> dict[str, bytes | None]:
        """For an `Overlay`."""
        return {change.path: change.after for change in self.changes}

    @property
    def digest(self) -> str:
        """Lets a form apply only the plan that it showed."""
        return hashlib.sha256(ascii(self.changes).encode()).hexdigest()


def editable_text(survey: Survey, path: str) -> str | None:
    """The text that a plan starts from; None if there is no such file."""
    document = survey.document_at(path)
    if document is None:
        return None
    if document.locked_reason:
        raise HubError(f"{path} cannot be changed. {document.locked_reason}")
    if document.encoding:
        raise HubError(f"{path} is not UTF-8. Convert it first.")
    return document.text


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def appended(path: str, text: str | None, more: str) -> Change:
    """Add lines to a file in its own line endings. Only a list goes on without a blank line."""
    start, newline = text or "", newline_of(text or more)
    if start.strip(BOM) and not start.endswith("\n"):
        start += newline
    last_line = start.removesuffix(newline).rpartition("\n")[2].removeprefix(BOM)
    if last_line.strip() and not (last_line.startswith(("- ", "  ")) and more.startswith("- ")):
        start += newline
    after = start + more.replace("\r\n", "\n").replace("\n", newline)
    return Change(path, None if text is None else text.encode(), after.encode())
