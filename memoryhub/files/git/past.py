"""What a repository once had and now lacks, for each kind of source that can tell."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from memoryhub.files.aliased import Aliased
from memoryhub.files.confined import Confined
from memoryhub.files.errors import HubError, Problem, Unreadable
from memoryhub.files.git import shared_git_folder
from memoryhub.files.git.head import watch_head
from memoryhub.files.git.removals import Removals
from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError
from memoryhub.files.git.tree import Tree
from memoryhub.files.overlay import Overlay
from memoryhub.files.recording import Recording, are_settled
from memoryhub.files.references import (
    DEFINED_IN,
    UNKNOWN_COMMANDS,
    Commands,
    Named,
    Reference,
    Removal,
    commands_in,
)
from memoryhub.files.source import Disk, Source, stat_or_none

Answers = dict[Reference, Removal | None]


class Past(Protocol):
    def may_lack(self, reference: Reference) -> bool:
        """A quick test that asks no history. Only those that pass it are worth `removals`."""

    def removals(self, references: Collection[Reference]) -> Mapping[Reference, Removal]:
        """Nothing where git cannot say."""


class KnownPast:
    """Answers that were stored earlier. A source offers one as its `past`."""

    def __init__(self, known: Mapping[Reference, Removal]) -> None:
        self._known = known

    def may_lack(self, reference: Reference) -> bool:
        return reference in self._known

    def removals(self, references: Collection[Reference]) -> Mapping[Reference, Removal]:
        return {reference: self._known[reference] for reference in references}


def past_of(source: Source, root: str) -> Past | None:
    """Git is asked only under a source that is this disk, or a commit. A snapshot's paths are not ours."""
    inner, recording = source, None
    while isinstance(inner, Confined | Aliased | Overlay | Recording):
        recording = recording or (inner if isinstance(inner, Recording) else None)
        inner = inner.inner
    if isinstance(inner, Tree):
        return TreePast(inner) if inner.root == root else None
    if isinstance(inner, Disk):
        recording, head = recording or Recording(inner), watch_head(root)
        if head.may_have_commits:
            return _DiskPast(source, root, recording, head.stamps)
        recording.add_stamps(head.stamps)
    return getattr(inner, "past", None)


class _RootFiles:
    """The commands that the files at a repository's root define now."""

    def __init__(self, source: Source, root: str) -> None:
        self._source = source
        self._root = root
        self._commands: dict[Named, list[Commands]] = {}

    def may_run(self, reference: Reference) -> bool:
        if (kind := reference.kind) not in self._commands:
            self._commands[kind] = [self._commands_in(kind, name) for name in DEFINED_IN[kind]]
        return any(each.may_run(reference.name) for each in self._commands[kind])

    def _commands_in(self, kind: Named, name: str) -> Commands:
        try:
            return commands_in(kind, self._source.read(os.path.join(self._root, name)).data)
        except Unreadable as error:
            return Commands() if error.problem is Problem.MISSING else UNKNOWN_COMMANDS


class TreePast:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._root_files = _RootFiles(tree, tree.root)

    def may_lack(self, reference: Reference) -> bool:
        if reference.kind is not Named.PATH:
            return not self._root_files.may_run(reference)
        return not any(stat_or_none(self._tree, f"{self._tree.root}/{path}") for path in reference.paths)

    def removals(self, references: Collection[Reference]) -> Mapping[Reference, Removal]:
        try:
            return Removals(self._tree).of(references)
        except GitError:
            return {}


class _DiskPast:
    """It adds to the survey's stamps whatever could change its answers."""

    def __init__(self, source: Source, root: str, recording: Recording, head: dict[str, str]) -> None:
        self._root = root
        self._recording = recording
        self._head = head
        self._root_files = _RootFiles(source, root)

    def may_lack(self, reference: Reference) -> bool:
        self._recording.add_stamps(self._head)
        if reference.kind is not Named.PATH:
            return not self._root_files.may_run(reference)
        # Not stamped, or every edit of a file that a note names would index the project again.
        return not any(os.path.lexists(os.path.join(self._root, path)) for path in reference.paths)

    def removals(self, references: Collection[Reference]) -> Mapping[Reference, Removal]:
        depth = Recording(Disk())
        stat_or_none(depth, os.path.join(shared_git_folder(Disk(), self._root), "shallow"))
        self._recording.add_stamps(depth.stamps)
        stamps = self._head | depth.stamps
        answers = _answers_at(self._root, frozenset(stamps.items())) if are_settled(stamps) else {}
        if new := [reference for reference in references if reference not in answers]:
            found: Mapping[Reference, Removal] = {}
            with suppress(HubError):
                repository = Repository(self._root)
                found = Removals(Tree(repository, repository.layout.head, self._root)).of(new)
            answers |= {reference: found.get(reference) for reference in new}
        removed = {each: removal for each in references if (removal := answers[each])}
        return {each: removal for each, removal in removed.items() if not self._is_back(each)}

    def _is_back(self, reference: Reference) -> bool:
        """Asked through the recording, so that a path that returns without a commit is noticed."""
        paths = reference.paths if reference.kind is Named.PATH else []
        return any(stat_or_none(self._recording, os.path.join(self._root, path)) for path in paths)


@lru_cache(maxsize=256)
def _answers_at(root: str, stamps: frozenset[tuple[str, str]]) -> Answers:
    """Filled in by its callers. A hub audits a project at each edit, and its history moves less often."""
    return {}
