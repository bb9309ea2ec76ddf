"""A runtime's sessions in a checkout: whether or not it is in use, and wherever they start."""

import os
from typing import NamedTuple

from memoryhub.files.errors import HubError, Problem, Unreadable
from memoryhub.files.paths import ancestors, is_within, printable
from memoryhub.files.source import stat_or_none
from memoryhub.runtimes.adapter import Kind, Reader
from memoryhub.runtimes.registry import RUNTIMES, SUPPOSABLE
from projects.checkouts.looking import Look

_LONGEST_PATH = 4096


class BadStart(HubError):
    pass


class Session(NamedTuple):
    look: Look  # The one that has the reader.
    reader: Reader | None
    is_in_use: bool
    start: str = ""  # Relative to the workspace. Empty for its root.


def session(look: Look, runtime: str, typed_start: str = "") -> Session:
    """Raises `BadStart`."""
    reader, folder = look.survey.reader(runtime), _start_folder(look, typed_start)
    if folder and runtime not in SUPPOSABLE:
        raise BadStart(f"MemoryHub previews {RUNTIMES[runtime].name} only from the workspace's root.")
    if runtime not in SUPPOSABLE or (reader and not folder):
        return Session(look, reader, reader is not None)
    supposed = look.supposing([runtime], folder)
    start = printable(look.workspace.short(folder)) if folder else ""
    return Session(supposed, supposed.survey.reader(runtime), reader is not None, start)


def idle_runtimes(look: Look) -> list[str]:
    """The ids of those that were checked, are not in use, and can say what they would load."""
    return [each for each in SUPPOSABLE if each in look.survey.runtimes and not look.survey.reader(each)]


def folders_with_instructions(look: Look) -> list[str]:
    """Relative to the workspace: the subfolders in which it makes a difference to start."""
    root = look.workspace.root
    documents = look.survey.documents.values()
    found = {document.path for document in documents if document.kind is Kind.INSTRUCTIONS}
    folders = set()
    for path in found.intersection(look.workspace.files):
        if root and is_within(path, root) and printable(path) == path:
            # Nobody starts in a folder such as `.claude`, whose files belong to the one around it.
            folders.add(f"/{os.path.dirname(look.workspace.short(path))}".partition("/.")[0][1:])
    return sorted(folders - {""}, key=lambda folder: (folder.count("/"), folder))


def _start_folder(look: Look, typed: str) -> str | None:
    """Its real path. None for the workspace's root."""
    root, source, shown = look.workspace.root, look.survey.source, printable(typed)
    if os.path.normpath(typed) in (".", "/"):
        return None
    if root is None:
        raise BadStart("This project's workspace is not read, so a session cannot start in a folder of it.")
    if shown != typed or len(typed) > _LONGEST_PATH:
        raise BadStart("No folder has such a name.")
    real = source.resolve(look.workspace.as_hub_sees(os.path.normpath(os.path.join(root, typed))))
    if not is_within(real, root) or not source.contains(real):
        raise BadStart(f"{shown} is outside the workspace. Give a folder inside it, relative to its root.")
    try:
        if not source.stat(real).is_folder:
            raise BadStart(f"{shown} is not a folder.")
    except Unreadable as error:
        if error.problem is Problem.MISSING:
            raise BadStart(f"The workspace has no folder {shown}.") from None
        if error.problem is not Problem.NOT_SENT:
            raise BadStart(f"{shown} {error.reason}.") from None
        if not any(is_within(os.path.dirname(path), real) for path in look.workspace.files):
            raise BadStart(
                f"What loads in {shown} is unknown: its machine has sent nothing about such a folder."
            ) from None
    # Another repository has stores of its own, and other people may be allowed to see it.
    for folder in ancestors(real):
        if folder != root and is_within(folder, root) and stat_or_none(source, os.path.join(folder, ".git")):
            raise BadStart(f"{shown} is in another repository, which is a project of its own.")
    return None if real == root else real
