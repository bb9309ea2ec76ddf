"""Edits to a git workspace that are not committed yet, and so do not ship."""

from collections.abc import Iterable
from contextlib import suppress

from memoryhub.files import git
from memoryhub.files.errors import HubError
from memoryhub.files.paths import is_within
from memoryhub.files.source import read_or_none
from projects.checkouts.looking import Look


def is_tracked_area(look: Look, path: str) -> bool:
    root = look.backend.work_tree(look)
    return bool(root and is_within(look.survey.source.resolve(path), root))


def edited_paths(look: Look) -> list[str]:
    """Workspace files that were changed here, and names that a rename left behind."""
    if not look.backend.work_tree(look):
        return []
    files = look.checkout.files.filter(name__startswith="workspace/")
    edited = files.filter(revisions__author_name__gt="") | files.filter(revisions=None)
    return [path for name in sorted({file.name for file in edited}) if (path := look.workspace.path_of(name))]


def uncommitted(look: Look, paths: Iterable[str]) -> bytes:
    """A patch from the current commit to the disk. Empty if the two agree."""
    return b"".join(_patch(look, path) for path in paths if is_tracked_area(look, path))


def pending(look: Look, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that differ from the current commit. Where git cannot say, that is all of them."""
    differing = []
    for path in paths:
        with suppress(HubError):
            if not uncommitted(look, [path]):
                continue
        differing.append(path)
    return differing


def _patch(look: Look, path: str) -> bytes:
    source = look.survey.source
    relative = look.workspace.short(source.resolve(path))
    now = read_or_none(source, path)
    return git.patch(relative, git.committed(look.workspace.root or "", relative), now)
