"""The index that a session gets from its store, and those that subagents get from theirs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import is_file, stat_or_none
from memoryhub.files.text import decode
from memoryhub.runtimes.claude_code import FOLDER, RUNTIME
from memoryhub.runtimes.claude_code.body import body_of, verbatim
from memoryhub.runtimes.claude_code.front_matter import fields_in
from memoryhub.runtimes.claude_code.loading import BLANK, MOST_BYTES, TOO_LARGE
from memoryhub.runtimes.claude_code.memory import INDEX, capped, quoted_segments
from memoryhub.runtimes.claude_code.session import Session
from memoryhub.runtimes.claude_code.settings import DIRECTORY, NO_FILES, NO_MEMORY, memory_folder
from memoryhub.runtimes.claude_code.stores import store_for
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Role, Segment
from memoryhub.runtimes.sessions import Gathering, unread_segment

_NOT_COMMITTED = "settings.local.json is assumed not to be committed. If it is, its memory folder is blocked."
_SUBAGENT_FOLDERS = {"project": "agent-memory", "local": "agent-memory-local"}


class Index(NamedTuple):
    candidate: Candidate
    segments: tuple[Segment, ...] = ()
    truncated: bool = False


def why_off(session: Session) -> str:
    if session.switch(NO_FILES):
        return f"is turned off by {NO_FILES}"
    if (switch := session.switch(NO_MEMORY)) is not None:
        return f"is turned off by {NO_MEMORY}" if switch else ""
    return "is turned off by autoMemoryEnabled" if session.get("autoMemoryEnabled") is False else ""


def index_of(session: Session) -> Index | None:
    """None where no home is known."""
    scope, layer = session.scope, session.deciding(DIRECTORY)
    store = scope.workspace.store_in(RUNTIME.id)
    if not (store and session.home):
        return None
    chosen = layer and memory_folder(layer.settings.get(DIRECTORY), session.home.user_folder)
    usual = store_for(session.home.path, session.root) if session.root else store.path
    folder = scope.workspace.as_hub_sees(chosen) if chosen and session.root else usual
    is_store = scope.host.resolve(folder) == scope.host.resolve(store.path)
    path = os.path.join(folder, INDEX)
    owner = layer.owner if layer and chosen else ""
    named_at = layer.settings.where(DIRECTORY) if layer and owner == "project" else None
    role = Role.MEMORY if is_store or named_at or not session.is_outside(folder) else Role.PERSONAL
    off = why_off(session)
    # Started in the home folder, the runtime takes the user's settings for the project's too.
    is_projects = owner in ("project", "local") or (owner == "user" and session.is_home(scope.cwd or "/"))
    if is_projects and session.blocks_outside_reads and not off:
        if owner == "local" and session.checkout:
            session.assumptions.append(_NOT_COMMITTED)
        else:
            off = "is in a folder that the project chose, which the settings block"
    found = stat_or_none(scope.source if named_at else scope.host, path)
    if found is None and (off or role is Role.PERSONAL):
        return Index(Candidate(path, Fate.PASSED, Problem.MISSING.value, role, Problem.MISSING, named_at))
    if off or (found and found.size > MOST_BYTES):
        return Index(Candidate(path, Fate.PASSED, off or TOO_LARGE, role, named_at=named_at))
    return _loaded(session, os.path.join(store.path, INDEX) if is_store else path, role, named_at)


def shown_path(session: Session, path: str) -> str:
    """The runtime spells its home as it was given, which may be a link."""
    store, home = session.scope.workspace.store_in(RUNTIME.id), session.home
    if store and home and path == os.path.join(store.path, INDEX) and not store.is_common:
        return home.path + path.removeprefix(store.home)
    return session.scope.workspace.as_agents_see(path)


def _loaded(session: Session, path: str, role: Role, named_at: Location | None) -> Index:
    file = Gathering(session.scope, unknowns=session.unknowns).read(path, role, named_at)
    if isinstance(file, Candidate):
        return Index(file, (unread_segment(file),) if file.fate is Fate.UNKNOWN else ())
    body = body_of(decode(file.data), with_imports=False)
    if not body.is_exact:
        session.unknowns.append(
            f"{printable(path)} has markup so intricate that MemoryHub may misjudge its comments."
        )
    fitted = capped(body.text)
    index = Candidate(
        path, Fate.LOADED, "is the index", role, None, named_at, fitted.cut_in(body), fitted.budgets
    )
    segments = tuple(quoted_segments(path, body, fitted))
    index = (
        replace(index, stripped=body.stripped) if segments else replace(index, fate=Fate.PASSED, reason=BLANK)
    )
    return Index(index, segments, bool(fitted.warning))


def subagent_indexes(session: Session) -> Iterator[Candidate]:
    scope, cwd = session.scope, session.scope.cwd
    if cwd is None or session.is_home(cwd):
        return
    found = [
        (kind, name, path)
        for kind, folder in _SUBAGENT_FOLDERS.items()
        for name in _names_in(session, os.path.join(cwd, FOLDER, folder))
        if is_file(scope.host, path := os.path.join(cwd, FOLDER, folder, name, INDEX))
    ]
    declared = set(_declared_memory(session, os.path.join(cwd, FOLDER, "agents"))) if found else set()
    for kind, name, path in found:
        # The user's own subagents, and a plugin's, are not in the project.
        proviso = "" if (kind, name) in declared else f", if that has memory: {kind}"
        condition = f"loads when the subagent {printable(name)} runs{proviso}"
        file = Gathering(scope).read(path, Role.CONTEXT)
        if off := why_off(session):
            yield Candidate(path, Fate.PASSED, off, Role.CONTEXT)
        elif isinstance(file, Candidate):
            yield replace(file, fate=Fate.LATER)
        else:
            body = verbatim(decode(file.data))
            yield Candidate(path, Fate.LATER, condition, Role.CONTEXT, cut=capped(body.text).cut_in(body))


def _names_in(session: Session, folder: str) -> list[str]:
    try:
        return sorted(entry.name for entry in session.scope.source.list(folder))
    except Unreadable:
        return []


def _declared_memory(session: Session, folder: str) -> Iterator[tuple[str, str]]:
    """The kind of memory that each of the project's subagents asks for, and its name."""
    for path in session.scope.workspace.files:
        if path.startswith(f"{folder}/") and path.endswith(".md"):
            with suppress(Unreadable):
                text = decode(session.scope.source.read(path).data)
                fields = fields_in(body_of(text, with_imports=False).front_matter) or {}
                yield from zip(fields.get("memory", ()), fields.get("name", ()), strict=False)
