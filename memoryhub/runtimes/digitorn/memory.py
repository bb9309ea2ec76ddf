"""Where an app looks for its memory, and what the cap leaves of it."""

import os
import re
from enum import StrEnum
from typing import NamedTuple

from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import join
from memoryhub.files.source import Source, stat_or_none
from memoryhub.files.text import decode, line_at, unify_newlines
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.digitorn import MEMORY_FILE
from memoryhub.runtimes.digitorn.manifest import Manifest
from memoryhub.runtimes.digitorn.templates import DAEMON_FOLDER, Expander
from memoryhub.runtimes.prompt import Budget, Candidate, Cut, Fate, Location, Origin, Segment, text_of

MAX_CHARACTERS = 4000
APPS_FOLDER = ".digitorn/apps"


class Basis(StrEnum):
    """What decides the memory root."""

    MANIFEST = "the manifest's folder"
    WORKDIR = "the workdir setting"
    DAEMON = "the folder where the daemon was started"
    ENVIRONMENT = "a value from the daemon's environment"
    CHAT = "the folder where a chat is opened"


class Root(NamedTuple):
    path: str | None  # None when it is not known.
    basis: Basis
    where: Location | None = None
    workdir: str = ""  # The setting, expanded.


class Memory(NamedTuple):
    segments: list[Segment]
    candidates: list[Candidate]
    unknowns: tuple[str, ...] = ()


def memory_root(manifest: Manifest, expander: Expander, given: Given) -> tuple[Root, tuple[str, ...]]:
    """The root, and what had to be assumed to find it."""
    setting = manifest.workdir
    workdir = text_of(expander.expand(setting.value, setting.where)) if setting else ""
    assumed = expander.take_unknowns()
    if manifest.workdir_mode.value == "none":
        return Root(given.daemon_cwd, Basis.DAEMON, manifest.workdir_mode.where, workdir), ()
    if setting is None or not workdir:
        return Root(manifest.folder, Basis.MANIFEST), assumed
    from_daemon = any(name in setting.value.replace(" ", "") for name in DAEMON_FOLDER)
    if assumed and "{{" in workdir and not workdir.startswith(DAEMON_FOLDER):
        return Root(None, Basis.ENVIRONMENT, setting.where, workdir), assumed
    if os.path.isabs(workdir):
        basis = Basis.DAEMON if from_daemon and "PWD" not in given.env else Basis.WORKDIR
        return Root(join(workdir), basis, setting.where, workdir), assumed
    path = join(given.daemon_cwd, workdir) if given.daemon_cwd else None
    return Root(path, Basis.DAEMON, setting.where, workdir), assumed


def search_order(manifest: Manifest) -> list[tuple[str, Location | None]]:
    """Each path to try, relative to the root, with the setting that steers it."""
    setting = manifest.memory_setting
    if setting.value != "auto":
        return [(setting.value, setting.where)] if setting.value else []
    app_id = manifest.get("app.app_id")
    steers = app_id is not None and ("/" in manifest.app_id or manifest.app_id == "..")
    own = os.path.join(APPS_FOLDER, manifest.app_id, MEMORY_FILE)
    return [(own, app_id.where if app_id and steers else None), (MEMORY_FILE, None)]


def load_memory(source: Source, manifest: Manifest, root: Root) -> Memory:
    segments: list[Segment] = []
    candidates: list[Candidate] = []
    unknowns = []
    for relative, named_at in search_order(manifest):
        if root.path is None and not os.path.isabs(relative):
            unknowns.append(f"Memory comes from {root.basis}, which is not known.")
            reason = f"is looked for under {root.basis}"
            candidates.append(Candidate(relative, Fate.UNKNOWN, reason, named_at=named_at))
            continue
        path = join(root.path or "/", relative)
        if segments or unknowns:
            there = stat_or_none(source, path) is not None
            winner = (
                "the app's own file comes first"
                if segments
                else "it loads only if the app's own file does not"
            )
            fate = Fate.UNKNOWN if unknowns and there else Fate.PASSED
            candidates.append(Candidate(path, fate, f"is shadowed: {winner}" if there else "is not needed"))
            continue
        candidate, segments = _read(source, path, named_at)
        candidates.append(candidate)
        if candidate.fate is Fate.UNKNOWN:
            unknowns.append(f"{path} {candidate.reason}.")
    return Memory(segments, candidates, tuple(dict.fromkeys(unknowns)))


def budget_of(text: str) -> Budget:
    return Budget(len(unify_newlines(text).strip()), MAX_CHARACTERS, "characters")


def _read(source: Source, path: str, named_at: Location | None) -> tuple[Candidate, list[Segment]]:
    try:
        on_disk = decode(source.read(path).data)
    except Unreadable as error:
        return Candidate.unread(error, named_at=named_at), []
    text = unify_newlines(on_disk).strip()
    if not text:
        return Candidate(path, Fate.PASSED, "is blank", named_at=named_at), []
    start = len(on_disk) - len(on_disk.lstrip())
    segments = [Segment(text, Origin.FILE, path, line_at(on_disk, start))]
    cut = None
    if len(text) > MAX_CHARACTERS:
        end = text.rfind("\n", 0, MAX_CHARACTERS)
        end = MAX_CHARACTERS if end == -1 else end
        marker = f"\n\n[truncated - full file has {len(text):,} chars]"
        segments = [segments[0]._replace(text=text[:end].rstrip()), Segment(marker, Origin.MARKER)]
        # A CRLF is one character to the runtime and two in the file.
        kept = re.compile(rf"(?:\r\n|.){{{end}}}", re.DOTALL).match(on_disk, start)
        cut = Cut.at(on_disk, kept.end() if kept else start)
    reason = "is pinned" if named_at and not path.endswith(MEMORY_FILE) else "is the first that is not blank"
    return Candidate(
        path, Fate.LOADED, reason, named_at=named_at, cut=cut, budgets=(budget_of(text),)
    ), segments
