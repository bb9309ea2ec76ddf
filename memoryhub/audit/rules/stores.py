"""Rules that compare the stores of all workspaces. They read no memory file."""

import os
from collections.abc import Iterator, Sequence

from memoryhub.audit.declaring import fleet_rule
from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Hit
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.git import shared_git_folder
from memoryhub.files.source import Source, stat_or_none
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.survey import Reach
from memoryhub.runtimes.workspace import Store, Workspace


@fleet_rule("orphaned-store", Severity.NOTE, title="A store has no workspace")
def orphaned_store(source: Source, workspaces: Sequence[Workspace]) -> Iterator[tuple[Workspace, Hit]]:
    for workspace in workspaces:
        place = workspace.root or workspace.named_path
        for store in workspace.own_stores:
            if (
                store.is_specific
                and not (place and _may_exist(source, place))
                and _has_content(source, store)
            ):
                cause = (
                    f"Its workspace, {place}, is gone" if place else "No known workspace has this store's key"
                )
                message = (
                    f"{cause}. A store goes by a path, so a project that moves starts with empty memory."
                )
                fix = "Register its workspace. If that has moved, merge the store from its project's page."
                yield workspace, Hit(store.path, None, message, fix, reach=Reach.UNLOADED)


@fleet_rule("split-store", Severity.NOTE, title="Worktrees have separate stores")
def split_store(source: Source, workspaces: Sequence[Workspace]) -> Iterator[tuple[Workspace, Hit]]:
    repositories: dict[tuple[str, str], list[tuple[Workspace, Store]]] = {}
    for workspace in workspaces:
        for store in workspace.own_stores:
            if workspace.root and workspace.is_git and store.is_specific:
                repository = shared_git_folder(source, workspace.root)
                repositories.setdefault((store.home, repository), []).append((workspace, store))
    for worktrees in (each for each in repositories.values() if len(each) > 1):
        filled = [(workspace, store) for workspace, store in worktrees if _has_content(source, store)]
        for workspace, store in filled:
            # It names no other project, since whoever reads it may have no role there.
            if any(other is not workspace for other, _ in filled):
                message = (
                    "Other worktrees of this repository have stores of their own, "
                    "so what an agent learns in one is unknown in the rest."
                )
                yield workspace, Hit(store.path, None, message, STORE_KINDS[store.area].split_advice)


@fleet_rule("shared-store", Severity.WARNING, title="Unrelated workspaces share one store")
def shared_store(source: Source, workspaces: Sequence[Workspace]) -> Iterator[tuple[Workspace, Hit]]:
    sharers: dict[str, list[tuple[Workspace, Store]]] = {}
    for workspace in workspaces:
        for store in workspace.other_stores:
            if workspace.root and store.is_specific:
                sharers.setdefault(store.path, []).append((workspace, store))
    for some in (each for each in sharers.values() if len(each) > 1):
        if len({_repository_of(source, workspace) for workspace, _ in some}) == 1:
            continue
        for workspace, store in some:
            # It names no other project, since whoever reads it may have no role there.
            message = (
                f"{STORE_KINDS[store.area].runtime.name} uses this store for an unrelated workspace too, "
                "so what it learns in either goes into the prompts of both."
            )
            fix = "Rename one of the folders, or change the setting that names the store."
            yield workspace, Hit(store.path, None, message, fix)


def _repository_of(source: Source, workspace: Workspace) -> str | None:
    return (
        shared_git_folder(source, workspace.root) if workspace.root and workspace.is_git else workspace.root
    )


def _may_exist(source: Source, path: str) -> bool:
    try:
        return source.stat(path).is_folder
    except Unreadable as error:
        return error.problem is not Problem.MISSING


def _has_content(source: Source, store: Store) -> bool:
    try:
        names = [entry.name for entry in source.list(store.path) if entry.name.endswith(".md")]
    except Unreadable:
        return False
    found = (stat_or_none(source, os.path.join(store.path, name)) for name in names)
    return any(file and file.is_file and file.size for file in found)
