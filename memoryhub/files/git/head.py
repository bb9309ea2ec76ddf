"""The commit that a clone is on, and the stamps that tell when to ask git again."""

import os
from contextlib import suppress
from typing import NamedTuple

from memoryhub.files.errors import Unreadable
from memoryhub.files.git import own_git_folder, shared_git_folder
from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError
from memoryhub.files.recording import Recording
from memoryhub.files.source import Disk, Glance, is_folder, stat_or_none

_HEAD_BYTES = 4096


class Position(NamedTuple):
    head: str  # Empty before the first commit, and if git cannot say.
    stamps: dict[str, str]  # For `recording.has_changed`.


class Watched(NamedTuple):
    stamps: dict[str, str]
    may_have_commits: bool


def watch_head(root: str) -> Watched:
    """The stamps change when the clone gets another commit. It starts no process."""
    disk = Glance()
    watched = Recording(disk)
    own = shared = os.path.join(root, ".git")
    if not is_folder(disk, own):
        own, shared = own_git_folder(disk, root), shared_git_folder(disk, root)
    ref = ""
    with suppress(Unreadable):
        ref = os.fsdecode(watched.read(os.path.join(own, "HEAD"), _HEAD_BYTES).data).strip()
    # git moves a branch by writing its file, which it may then pack, or else by adding a table.
    paths = [path for folder in {own, shared} if is_folder(disk, path := os.path.join(folder, "reftable"))]
    if is_on_branch := ref.startswith("ref: refs/") and ".." not in ref and ref.isprintable():
        paths += [os.path.join(shared, name) for name in (ref.removeprefix("ref: "), "packed-refs")]
    found = [stat_or_none(watched, path) for path in paths]
    return Watched(watched.stamps, any(found) or not is_on_branch)


def position_of(root: str) -> Position:
    """The stamps are taken before git is asked, so that no commit falls between the two."""
    stamps = watch_head(root).stamps
    try:
        return Position(Repository(root).layout.head, stamps)
    except GitError:
        return Position("", stamps)


def remote_stamps(root: str) -> dict[str, str]:
    """They change when a remote is added, or given another address."""
    watched = Recording(Disk())
    stat_or_none(watched, os.path.join(shared_git_folder(Disk(), root), "config"))
    return watched.stamps
