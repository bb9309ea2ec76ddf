"""Rules that need every workspace at once. They read no memory file."""

import os
from collections.abc import Iterator, Sequence

from memoryhub.audit.engine import findings_of
from memoryhub.audit.finding import Finding
from memoryhub.audit.hit import Hit, listing
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.git import shared_git_folder
from memoryhub.files.source import Source, stat_or_none
from memoryhub.runtimes.survey import Reach
from memoryhub.runtimes.workspace import Workspace


def fleet_findings(source: Source, workspaces: Sequence[Workspace]) -> list[tuple[Workspace, Finding]]:
    checks = {"orphaned-store": orphaned_store, "split-store": split_store}
    return [
        (workspace, finding)
        for rule, check in checks.items()
        for workspace, hit in check(source, workspaces)
        for finding in findings_of(workspace, rule, [hit])
    ]


def orphaned_store(source: Source, workspaces: Sequence[Workspace]) -> Iterator[tuple[Workspace, Hit]]:
    for workspace in workspaces:
        place = workspace.root or workspace.named_path
        if (
            workspace.has_store
            and not (place and _may_exist(source, place))
            and _has_content(source, workspace)
        ):
            cause = f"Its workspace, {place}, is gone" if place else "No known workspace has this store's key"
            message = f"{cause}. A key hashes a path, so a project that moves starts with empty memory."
            fix = "Register its workspace. If that has moved, merge the store from its project's page."
            yield workspace, Hit(workspace.store, None, message, fix, reach=Reach.UNLOADED)


def split_store(source: Source, workspaces: Sequence[Workspace]) -> Iterator[tuple[Workspace, Hit]]:
    repositories: dict[tuple[str, str], list[Workspace]] = {}
    for workspace in workspaces:
        if workspace.root and workspace.is_git and workspace.has_store:
            repositories.setdefault((workspace.home, shared_git_folder(source, workspace.root)), []).append(
                workspace
            )
    for worktrees in repositories.values():
        filled = [w for w in worktrees if _has_content(source, w)] if len(worktrees) > 1 else []
        for workspace in filled:
            if others := [other.key for other in filled if other is not workspace]:
                message = (
                    f"Other worktrees of this repository have stores of their own ({listing(others)}), "
                    "so what an agent learns in one is unknown in the rest."
                )
                fix = "Merge them from a project's page, and set PIZZAPI_PROJECT_DIR to its worktree."
                yield workspace, Hit(workspace.store, None, message, fix)


def _may_exist(source: Source, path: str) -> bool:
    try:
        return source.stat(path).is_folder
    except Unreadable as error:
        return error.problem is not Problem.MISSING


def _has_content(source: Source, workspace: Workspace) -> bool:
    try:
        names = [entry.name for entry in source.list(workspace.store) if entry.name.endswith(".md")]
    except Unreadable:
        return False
    found = (stat_or_none(source, os.path.join(workspace.store, name)) for name in names)
    return any(file and file.is_file and file.size for file in found)
