"""How files on the disk differ from the current commit. Names are relative to the root."""

import os
import re
from collections.abc import Collection
from email.utils import formataddr, formatdate
from enum import Enum, auto

from memoryhub.files.git import enclosing_git_root
from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError, records
from memoryhub.files.git.scratch import scratch_for
from memoryhub.files.source import Disk, stat_or_none

_SUBJECT = "Update the agents' memory"


class State(Enum):
    COMMITTED = auto()  # As the commit has it, which may be not at all.
    UNCOMMITTED = auto()
    IGNORED = auto()
    LEFT_OUT = auto()  # Of a sparse checkout.
    NESTED = auto()  # In a submodule, or another repository inside this one.


def states(repository: Repository, names: Collection[str]) -> dict[str, State]:
    """It compares whole files, and works out no difference between lines."""
    found = {name: State.NESTED for name in names if is_nested(repository.root, name)}
    found |= dict.fromkeys(repository.left_out(set(names) - found.keys()), State.LEFT_OUT)
    found |= dict.fromkeys(repository.ignored(set(names) - found.keys()), State.IGNORED)
    if rest := set(names) - found.keys():
        with scratch_for(repository) as scratch:
            differing = rest.intersection(records(scratch.diff(rest, "--name-only", "-z")))
            differing -= _untouched(repository, scratch.filtered(differing))
        found |= dict.fromkeys(differing, State.UNCOMMITTED)
    return {name: found.get(name, State.COMMITTED) for name in names}


def is_nested(root: str, name: str) -> bool:
    return enclosing_git_root(Disk(), os.path.dirname(os.path.join(root, name))) not in (root, None)


def is_as_recorded(repository: Repository, name: str) -> bool:
    """Whether a nested file is committed in a submodule that stands at the commit which this one records."""
    path = os.path.join(repository.root, name)
    inner = Repository(enclosing_git_root(Disk(), os.path.dirname(path)) or repository.root)
    if states(inner, [inside := os.path.relpath(path, inner.root)])[inside] is not State.COMMITTED:
        return False
    while inner.root != repository.root:
        outer = Repository(enclosing_git_root(Disk(), os.path.dirname(inner.root)) or repository.root)
        link = os.path.relpath(inner.root, outer.root)
        if (recorded := outer.committed([link]).get(link)) is None or recorded.id != inner.layout.head:
            return False
        inner = outer
    return True


def _untouched(repository: Repository, names: set[str]) -> set[str]:
    """Of files that only their filter could compare, those that are as git last saw and committed them."""
    staged = repository.staged(names)
    return {
        name
        for name, committed in (repository.committed(names) if names else {}).items()
        if (entry := staged.get(name))
        and (now := stat_or_none(Disk(), os.path.join(repository.root, name)))
        and (entry.id, entry.size, entry.modified_ns) == (committed.id, now.size, now.modified_ns)
    }


def patch_of(repository: Repository, names: Collection[str], author: str, address: str) -> bytes:
    """What is uncommitted among `names`, for `git am` or `git apply`. Empty if nothing is."""
    uncommitted = [name for name, state in states(repository, names).items() if state is State.UNCOMMITTED]
    if not uncommitted:
        return b""
    with scratch_for(repository) as scratch:
        for name in sorted(scratch.filtered(uncommitted)):
            _require_stored_as_written(repository, name)
        diff = scratch.diff(uncommitted, "--binary")
    return diff and _heading(author, address, has_crlf=b"\r\n" in diff).encode() + diff


def _require_stored_as_written(repository: Repository, name: str) -> None:
    """Or the patch would put plain text where the repository keeps a pointer, or ciphertext."""
    staged = repository.staged([name]).get(name)
    if staged is None or staged.size != len(repository.blob(staged.id)):
        raise GitError(
            f"git stores {name} through a filter, which MemoryHub does not run. Commit it in the workspace."
        )


def _heading(author: str, address: str, *, has_crlf: bool) -> str:
    if not re.fullmatch(r"[!-~]+@[!-~]+", address):
        address = "nobody@memoryhub.invalid"
    sender, date = f"From: {formataddr((' '.join(author.split()), address))}", f"Date: {formatdate()}"
    if has_crlf:  # `git am` strips the CRs from a mail. It takes this order for StGit's, and keeps them.
        return f"{date}\n\n{sender}\n\n{_SUBJECT}\n---\n"
    return f"From {'0' * 40} Mon Sep 17 00:00:00 2001\n{sender}\n{date}\nSubject: [PATCH] {_SUBJECT}\n\n---\n"
