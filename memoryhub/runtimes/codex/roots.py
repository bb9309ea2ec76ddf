"""The three roots that Codex finds above a folder: of its instructions, its settings and its trust."""

import os
from collections.abc import Sequence

from memoryhub.files.errors import Unreadable
from memoryhub.files.git import enclosing_git_root, is_git_root
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import Source, is_file, stat_or_none

_POINTER_BYTES = 4096


def marked_root(host: Source, start: str, markers: Sequence[str], *, needs_head: bool = False) -> str | None:
    """The nearest folder with a marker. For settings, a `.git` folder counts only with its HEAD."""

    def has(folder: str, marker: str) -> bool:
        if needs_head and marker == ".git":
            return is_git_root(host, folder)
        return stat_or_none(host, os.path.normpath(os.path.join(folder, marker))) is not None

    return next((folder for folder in ancestors(start) if any(has(folder, each) for each in markers)), None)


def folders_down(root: str | None, start: str) -> list[str]:
    return [folder for folder in ancestors(start) if is_within(folder, root or start)][::-1]


def trust_root(host: Source, start: str) -> str | None:
    """The repository's root, or a linked worktree's main checkout. A submodule has none."""
    root = enclosing_git_root(host, start)
    marker = os.path.join(root or start, ".git")
    if root is None or not is_file(host, marker):
        return root
    git_dir = _pointer(host, marker, "gitdir:")
    if git_dir is None or os.path.basename(os.path.dirname(git_dir)) != "worktrees":
        return None
    shared = os.path.dirname(os.path.dirname(git_dir))
    # The repository must point back, or any folder could borrow its trust.
    for name, expected in (("gitdir", marker), ("commondir", shared)):
        found = _pointer(host, os.path.join(git_dir, name))
        if found is None or host.resolve(found) != host.resolve(expected):
            return None
    return os.path.dirname(shared)


def _pointer(host: Source, path: str, prefix: str = "") -> str | None:
    try:
        text = os.fsdecode(host.read(path, _POINTER_BYTES).data).strip()
    except Unreadable:
        return None
    if not text.startswith(prefix):
        return None
    return os.path.normpath(os.path.join(os.path.dirname(path), text.removeprefix(prefix).strip()))
