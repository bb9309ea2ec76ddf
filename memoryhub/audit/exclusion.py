"""The paths that a policy leaves unchecked, written as in `.gitignore`."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import normalize

from memoryhub.audit.hit import counted
from memoryhub.files.errors import HubError
from memoryhub.runtimes.survey import Survey
from memoryhub.runtimes.workspace import WORKSPACE_AREA

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_PREFIX = f"{WORKSPACE_AREA}/"


class Exclusion(NamedTuple):
    """Patterns for paths from a workspace's root. No store is ever excluded, since agents write there."""

    patterns: tuple[str, ...] = ()

    def covers(self, name: str) -> bool:
        """`name` is as `Workspace.name_of` gives it."""
        if not self.patterns or not name.startswith(_PREFIX):
            return False
        return _compiled(self.patterns).match_file(normalize("NFC", name.removeprefix(_PREFIX)))

    def paths_in(self, survey: Survey) -> set[str]:
        """The texts and manifests that it covers."""
        if not self.patterns:
            return set()
        paths = [document.path for document in survey.own_texts if document.file]
        paths += [reader.manifest_path for reader in survey.readers if reader.manifest_path]
        return {path for path in paths if self.covers(survey.workspace.name_of(path))}


def unchecked_by_policy(files: int) -> str:
    return f"The policy leaves {counted(files, 'file')} unchecked."


def checked(lines: Iterable[str]) -> tuple[str, ...]:
    """The patterns among them. Raises `HubError` for one that could never match as its writer meant."""
    patterns = tuple(filter(None, map(str.strip, lines)))
    for pattern in patterns:
        if problem := _problem_with(pattern):
            raise HubError(f"The excluded path “{pattern}” {problem}.")
    return patterns


def _problem_with(pattern: str) -> str:
    if {".", ".."} & set(pattern.removeprefix("!").split("/")):
        return "has “.” or “..” as a folder. Write it from the workspace’s root, as in /tests/fixtures/"
    if re.search(r"\\\w", pattern):
        return "has a backslash. Put / between folders, on Windows too"
    try:
        _compiled((pattern,))
    except ValueError:
        return "is not a pattern that .gitignore allows"
    return ""


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Most audits exclude nothing, and need not import it.

    # A Mac stores an accent apart from its letter.
    return GitIgnoreSpec.from_lines(normalize("NFC", pattern) for pattern in patterns)
