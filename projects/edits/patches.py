"""Edits to a git workspace that are not committed yet, and so do not ship."""

from collections.abc import Iterable

from django.contrib.auth.models import User

from memoryhub.files.git import changes
from memoryhub.files.git.changes import State
from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError
from memoryhub.files.source import read_or_none
from projects.checkouts.looking import Look
from projects.checkouts.work_tree import names_in_git


def is_tracked_area(look: Look, path: str) -> bool:
    """Whether a change to this file is one to commit. Where git cannot say, it is."""
    root, names = names_in_git(look, [path])
    if not names or changes.is_nested(root, names[path]):
        return False
    try:
        return not Repository(root).ignored([names[path]])
    except GitError:
        return True


def edited_paths(look: Look) -> list[str]:
    """Workspace files that were changed here, and names that a rename left behind."""
    if not look.backend.work_tree(look):
        return []
    files = look.checkout.files.filter(name__startswith="workspace/")
    edited = files.filter(revisions__author_name__gt="") | files.filter(revisions=None)
    return [path for name in sorted({file.name for file in edited}) if (path := look.workspace.path_of(name))]


def states(look: Look, paths: Iterable[str]) -> dict[str, State]:
    """What git says of those `paths` that lie in its work tree. Raises `GitError`."""
    root, names = names_in_git(look, paths)
    found = changes.states(Repository(root), set(names.values()))
    return {path: found[name] for path, name in names.items()}


def uncommitted(look: Look, paths: Iterable[str], author: User | None = None) -> bytes:
    """A patch from the current commit to the disk. Empty if the two agree."""
    root, names = names_in_git(look, paths)
    for path in names:
        read_or_none(look.survey.source, path)  # git must not hand out what the hub refuses to read.
    name, address = (author.get_username(), author.email) if author else ("MemoryHub", "")
    return changes.patch_of(Repository(root), set(names.values()), name, address)


def pending(look: Look, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that are still to commit. Where git cannot say, that is all of them."""
    paths = list(paths)
    try:
        return [path for path, state in states(look, paths).items() if state is State.UNCOMMITTED]
    except GitError:
        return list(names_in_git(look, paths)[1])
