"""Which file a name may write. The hub asks before it saves, and a machine before it applies an edit."""

import os
from collections.abc import Callable, Mapping

from memoryhub.files.errors import Problem
from memoryhub.files.paths import printable
from memoryhub.runtimes.survey import Survey
from memoryhub.runtimes.workspace import Workspace

PLACEHOLDER = b"draft"  # Stands in for a file that is not written yet, to learn whether it would be memory.


def plain_path(workspace: Workspace, name: str) -> str | None:
    """None for a name with a detour, such as `..`, or a character that cannot be shown."""
    path = workspace.path_of(name)
    return path if path and path == os.path.normpath(path) == printable(path) else None


def once_written(now: Survey, path: str, with_drafts: Callable[[Mapping[str, bytes]], Survey]) -> Survey:
    """The survey to judge a path by. A file that is not there may be made if it would then be memory."""
    document = now.documents.get(path)
    is_absent = document is None or (document.error and document.error.problem is Problem.MISSING)
    return with_drafts({path: PLACEHOLDER}) if is_absent else now
