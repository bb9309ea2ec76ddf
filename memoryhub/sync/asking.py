"""What a hub may ask of a machine's disk, beyond the machine's own survey and audit."""

import os
from contextlib import suppress
from dataclasses import replace

from memoryhub.curation.bundles.bundle import TOP
from memoryhub.curation.bundles.freezing import freeze
from memoryhub.files import git
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import HubError
from memoryhub.files.paths import ancestors, is_within
from memoryhub.files.source import Source, stat_or_none
from memoryhub.runtimes.registry import RUNTIMES, SUPPOSABLE
from memoryhub.runtimes.survey import Survey, survey
from memoryhub.runtimes.workspace import Workspace

MOST_STARTS = 100  # Each costs a survey. For any deeper, a hub says what it does not know.


def counting_all(workspace: Workspace) -> Workspace:
    return replace(workspace, counted=tuple(RUNTIMES))


def ask_as_a_hub_may(disk: Source, surveyed: Survey, bounds: Bounds) -> list[Survey]:
    """A hub previews subfolders, judges stores and freezes apps. Returns the surveys of the subfolders."""
    workspace = counting_all(surveyed.workspace)
    for path in filter(None, (workspace.named_path, *workspace.roots)):
        stat_or_none(disk, path)
    if workspace.root and workspace.is_git:
        git.shared_git_folder(disk, workspace.root)
    _freeze_apps(surveyed)
    sessions_only = replace(workspace, searched_for=SUPPOSABLE)
    starts = start_folders(workspace)
    for start in starts:
        stat_or_none(disk, start)
    return [survey(disk, sessions_only, bounds, start=start) for start in starts]


def _freeze_apps(surveyed: Survey) -> None:
    root = surveyed.workspace.root
    for reader in surveyed.readers:
        if root and reader.manifest_path:
            with suppress(HubError):
                manifest = surveyed.workspace.short(reader.manifest_path)
                freeze(surveyed.source, root, manifest, {root: TOP}, None, reader.runtime.id)


def start_folders(workspace: Workspace) -> list[str]:
    """The subfolders that hold agents' files, and those above them. Nobody starts in a dot folder."""
    root = workspace.root or "/"
    folders = {
        folder
        for path in workspace.files
        for folder in ancestors(os.path.dirname(path))
        if folder != root and is_within(folder, root) and "/." not in folder.removeprefix(root.rstrip("/"))
    }
    return sorted(folders, key=lambda folder: (folder.count("/"), folder))[:MOST_STARTS]
