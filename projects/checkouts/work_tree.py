"""A checkout's files, as git names them."""

import os
from collections.abc import Iterable

from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError
from memoryhub.files.paths import is_within
from projects.checkouts.looking import Look


def names_in_git(look: Look, paths: Iterable[str]) -> tuple[str, dict[str, str]]:
    """The work tree, and the name in it of each path that leads there. Both are empty if there is none."""
    root = look.backend.work_tree(look)
    if not root:
        return "", {}
    reals = {path: look.survey.source.resolve(path) for path in paths}
    return root, {p: os.path.relpath(r, root) for p, r in reals.items() if r != root and is_within(r, root)}


def left_out_by_git(look: Look, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are absent because git keeps them off the disk, as a sparse checkout does.

    It starts git if any of them is absent, so ask once for all, and outside a transaction.
    """
    root, names = names_in_git(look, paths)
    try:
        left_out = Repository(root).left_out(set(names.values()))
    except GitError:  # Then a deletion must not go unseen.
        return set()
    return {path for path, name in names.items() if name in left_out}
