"""Claude Code's sessions in a workspace: their prompt, and the files of their store."""

import json
import os
from dataclasses import dataclass, replace

from memoryhub.files.paths import is_within
from memoryhub.runtimes.adapter import Kind, Listed, Reader, Scope
from memoryhub.runtimes.claude_code import RULES_FOLDER, RUNTIME, auto_memory
from memoryhub.runtimes.claude_code.auto_memory import Index
from memoryhub.runtimes.claude_code.disguises import with_headings_marked
from memoryhub.runtimes.claude_code.flaws import flaws_in
from memoryhub.runtimes.claude_code.instructions import Instructions
from memoryhub.runtimes.claude_code.loading import CLOSING_TAG, Item
from memoryhub.runtimes.claude_code.session import Session
from memoryhub.runtimes.claude_code.settings import DIRECTORY, Settings
from memoryhub.runtimes.claude_code.stores import STORES
from memoryhub.runtimes.claude_code.traps import traps_in
from memoryhub.runtimes.prompt import (
    Candidate,
    Fate,
    Origin,
    Prompt,
    Segment,
    SentFile,
    joined,
    placeholder,
    text_of,
    wrapper,
)
from memoryhub.runtimes.sessions import unread_segment

_OPENING_TAG = "<system-reminder>\n"
_MEMORY_OPENING = f"{_OPENING_TAG}Auto-memory is shown below.\n\n"
_MEMORY_LABEL = "user's auto-memory, persists across conversations"
_QUOTING = 'Each line\'s leading "> " was added here: leave it out of edits to the file.\n\n'
_SYSTEM = (placeholder("Claude Code's own system prompt"), wrapper("\n\n"))
_INTRODUCTION = (
    wrapper(_OPENING_TAG),
    placeholder("Claude Code's introduction to the instructions"),
    wrapper("\n\n"),
)
_REST = placeholder(
    "the date, the skills and subagents, the output of any hooks, and the user's first message"
)


@dataclass(frozen=True, kw_only=True)
class Sessions(Reader):
    shared: Settings | None  # The repository's own.

    @property
    def settings_files(self) -> list[Settings]:
        return [self.shared] if self.shared and self.shared.text else []

    def as_written(self, path: str) -> str:
        return (self.shared and self.shared.get(DIRECTORY) if path.endswith(STORES.index) else None) or path


def sessions_in(scope: Scope) -> tuple[Sessions, list[Listed]]:
    session = Session(scope)
    instructions = Instructions(session)
    items, index = instructions.items(), auto_memory.index_of(session)
    prompt = _prompt(session, items, index)
    in_store = _store_files(session, index)
    sessions = Sessions(
        runtime=RUNTIME,
        name=RUNTIME.name,
        prompts=(prompt,),
        on_demand=tuple(file.path for file in in_store if file.kind is Kind.TOPIC and not file.idle_reason),
        flaws=tuple(dict.fromkeys(flaws_in(session, instructions.loader, items, index))),
        shared=session.shared,
    )
    root, paths = scope.workspace.root, (item.candidate.path for item in items)
    rules = [Listed(p, Kind.RULES) for p in paths if root and is_within(p, root) and f"/{RULES_FOLDER}/" in p]
    return sessions, [*in_store, *rules]


def _store_files(session: Session, index: Index | None) -> list[Listed]:
    """Those of the usual store, and of a folder in the project that a setting chooses in its place."""
    scope = session.scope
    store = scope.workspace.store_in(STORES.area)
    if not (store and index):
        return []
    files, used = STORES.files_in(scope.source, store.path), os.path.dirname(index.candidate.path)
    off = auto_memory.why_off(session)
    if not off and used == store.path:
        return files
    idle = (
        f"For Claude Code, it {off}." if off else "Claude Code uses another folder for this session's memory."
    )
    is_own = not off and scope.workspace.root and is_within(used, scope.workspace.root)
    return [
        *(f._replace(idle_reason=idle) for f in files),
        *(STORES.files_in(scope.source, used) if is_own else ()),
    ]


def _prompt(session: Session, items: list[Item], index: Index | None) -> Prompt:
    seen = session.scope.workspace.as_agents_see
    sent = [(seen(item.candidate.path), item.label.value, _text(item)) for item in items if item.may_be_sent]
    segments = joined(([_header(path, label), *text] for path, label, text in sent), "\n\n")
    before = (*_SYSTEM, *(_INTRODUCTION if sent else ()))
    if index and index.segments:
        path = auto_memory.shown_path(session, index.candidate.path)
        segments += [wrapper(f"\n{CLOSING_TAG}{_MEMORY_OPENING}")] if sent else []
        before += () if sent else (wrapper(_MEMORY_OPENING),)
        segments += [_header(path, _MEMORY_LABEL), wrapper(_QUOTING), *index.segments]
        sent.append((path, _MEMORY_LABEL, list(index.segments)))
    candidates = list(map(_with_stripped_lines, items)) + ([index.candidate] if index else [])
    candidates += auto_memory.subagent_indexes(session)
    if session.scope.cwd is None:
        session.unknowns.append("The workspace is not readable, so its files and settings are not known.")
    return Prompt(
        tuple(segments),
        tuple(dict.fromkeys(candidates)),
        truncated=bool(index and index.truncated),
        unknowns=tuple(dict.fromkeys(session.unknowns)),
        assumptions=tuple(session.assumptions),
        traps=tuple(traps_in(session, items)),
        before=before,
        after=(*([wrapper(f"\n{CLOSING_TAG}")] if sent else []), _REST),
        files=tuple(SentFile(path, text_of(text)) for path, _, text in sent),
    )


def _with_stripped_lines(item: Item) -> Candidate:
    stripped = item.body and item.body.stripped
    return replace(item.candidate, stripped=stripped) if stripped else item.candidate


def _header(path: str, label: str) -> Segment:
    shown = json.dumps(path, ensure_ascii=False) if "\n" in path else path
    return wrapper(f"Contents of {shown} ({label}):\n\n")


def _text(item: Item) -> list[Segment]:
    if item.body is None or item.candidate.fate is Fate.UNKNOWN:
        return [unread_segment(item.candidate)]
    path = item.candidate.path
    return [Segment(with_headings_marked(text), Origin.FILE, path, line) for text, line in item.body.parts]
