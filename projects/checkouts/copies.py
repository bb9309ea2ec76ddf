"""Where the hub keeps its copy of a remote, and what a page reads there beyond the stored snapshot."""

import os
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from django.conf import settings

from memoryhub.files.errors import HubError, Problem, Unreadable
from memoryhub.files.git.copy import Copy
from memoryhub.files.git.past import KnownPast
from memoryhub.files.git.server import Server
from memoryhub.files.git.tree import Tree
from memoryhub.files.references import Reference, Removal
from memoryhub.files.source import MAX_MEMORY_BYTES, Entries, File, Source, Stat
from memoryhub.sync.snapshot import Layout, Message, Snapshot
from projects.models import Forge, Remote

T = TypeVar("T")
_PAGE_SECONDS = 10


def copy_of(remote: Remote) -> Copy:
    return Copy(_folder_of(remote), _server_of(remote, settings.FETCH_TIMEOUT_SECONDS))


def _folder_of(remote: Remote) -> Path:
    return Path(settings.DATA_DIR, "repositories", remote.key)


def _server_of(remote: Remote, seconds: float) -> Server:
    address = remote.address
    if remote.token or address.scheme not in ("https", "http"):
        return Server(address, seconds, remote.username, remote.token)
    forge = Forge.hosting(address)
    return Server(address, seconds, token=forge.token if forge else "")


@lru_cache(maxsize=2)  # The editor asks again at each pause in typing.
def _tree(folder: Path, server: Server, commit: str, root: str) -> Tree:
    return Tree(Copy(folder, server), commit, root)


class Removed(Message):
    """What a fetch learned from the branch's history, so that a page need start no git."""

    removed: list[tuple[Reference, Removal]] = []


class BranchLayout(Removed, Layout):
    """As it is stored. Read as a plain `Layout`, it is the snapshot's."""


class Branch:
    """A remote's commit. The snapshot answers a survey, and the copy the rest, as for a draft's import."""

    def __init__(self, remote: Remote, snapshot: Snapshot) -> None:
        self.remote = remote
        self._snapshot = snapshot
        self._failure = ""  # So that a server that is away is waited for once.

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        return self._answer(path, lambda source: source.read(path, limit, partial=partial))

    def list(self, path: str) -> Entries:
        return self._answer(path, lambda source: source.list(path))

    def stat(self, path: str) -> Stat:
        return self._answer(path, lambda source: source.stat(path))

    def resolve(self, path: str) -> str:
        """The snapshot knows only the links that it met."""
        if self._snapshot.knows(path):
            return self._snapshot.resolve(path)
        try:
            return self._from_copy(path, lambda source: source.resolve(path))
        except Unreadable:  # Any other question about it fails too, so nothing is written there.
            return os.path.normpath(path)

    @cached_property
    def past(self) -> KnownPast:
        return KnownPast(dict(Removed.model_validate_json(self.remote.layout).removed))

    def _answer(self, path: str, ask: Callable[[Source], T]) -> T:
        try:
            return ask(self._snapshot)
        except Unreadable as error:
            if error.problem is not Problem.NOT_SENT:
                raise
        return self._from_copy(path, ask)

    def _from_copy(self, path: str, ask: Callable[[Source], T]) -> T:
        if not self._failure:
            try:
                return ask(self._copy)
            except Unreadable:
                raise
            except HubError as error:
                self._failure = f"it is not fetched yet. {error}".rstrip(".")
        raise Unreadable(path, Problem.FAILED, self._failure)

    @cached_property
    def _copy(self) -> Tree:
        server = _server_of(self.remote, min(_PAGE_SECONDS, settings.FETCH_TIMEOUT_SECONDS))
        return _tree(_folder_of(self.remote), server, self.remote.commit, self._snapshot.layout.root or "/")
