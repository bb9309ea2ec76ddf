"""Faults in a workspace's Claude Code files. None quotes the user's own settings."""

import os
from collections.abc import Iterator

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.text import decode
from memoryhub.runtimes.claude_code import AGENTS_NAME, FOLDER, SHARED_NAME
from memoryhub.runtimes.claude_code.auto_memory import Index
from memoryhub.runtimes.claude_code.body import body_of
from memoryhub.runtimes.claude_code.broken import shortened
from memoryhub.runtimes.claude_code.front_matter import is_prose
from memoryhub.runtimes.claude_code.instructions import HIDDEN_BY
from memoryhub.runtimes.claude_code.loading import NEEDS_APPROVAL, TOO_LARGE, Item, Loader
from memoryhub.runtimes.claude_code.session import Session
from memoryhub.runtimes.claude_code.settings import DIRECTORY, Settings, memory_folder
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.prompt import Candidate, Fate, Location, Role

_BUILT_IN_STYLES = ("default", "explanatory", "learning")


def flaws_in(session: Session, loader: Loader, items: list[Item], index: Index | None) -> Iterator[Flaw]:
    resolve = session.scope.host.resolve
    loading = {resolve(item.candidate.path) for item in items if item.candidate.fate is not Fate.PASSED}
    yield from loader.flaws
    yield from (flaw for flaw, target in loader.missed.items() if target not in loading)
    for item in items:
        if item.candidate.role is Role.CONTEXT:
            yield from _unloaded(session, item, items, loading)
    if index and index.candidate.reason == TOO_LARGE:
        yield _too_large(index.candidate)
    for owner, settings in session.layers:
        if owner in ("project", "local") and not session.is_outside(settings.path):
            yield from _void(settings)
            yield from _memory_folder(session, settings, index, is_shared=owner == "project")
    if session.shared:
        yield from _hooks(session.shared)
        yield from _overrides(session.shared)


def _too_large(candidate: Candidate) -> Flaw:
    message = f"This file {TOO_LARGE}."
    return Flaw(FlawKind.UNLOADED_INSTRUCTIONS, Location(candidate.path), message, "Shorten it.", "too large")


def _unloaded(session: Session, item: Item, items: list[Item], loading: set[str]) -> Iterator[Flaw]:
    def note(message: str, fix: str, evidence: str, line: int | None = None) -> Flaw:
        where = Location(candidate.path, line)
        return Flaw(FlawKind.UNLOADED_INSTRUCTIONS, where, message, fix, evidence, is_mild=True)

    candidate, scope = item.candidate, session.scope
    if item.body and candidate.path.endswith(".md") and is_prose(item.body.front_matter):
        message = (
            "Claude Code takes the text from these dashes to the next three for front matter, and drops it."
        )
        yield note(message, "Remove the dashes on the first line.", "front matter", 1)
    if candidate.is_import or scope.host.resolve(candidate.path) in loading:
        return
    if candidate.reason == TOO_LARGE:
        yield _too_large(candidate)
    elif candidate.reason == NEEDS_APPROVAL:
        message = "This link leaves the project, so Claude Code follows it only for those who approve that."
        yield note(message, "Copy the rules into the project.", "link")
    elif candidate.reason.startswith(HIDDEN_BY) and os.path.dirname(candidate.path) == scope.cwd:
        sent = [each.body.text for each in items if each.body and each.may_be_sent]
        text = _text_of(session, candidate.path)
        own = (each.candidate for each in items if each.candidate.role is Role.CONTEXT)
        may_be_imported = any(each.fate is Fate.UNKNOWN and not each.is_import for each in own)
        # A copy needs no import, and nor does a file that the agent is told in words to read.
        if text and not may_be_imported and not any(text in each or AGENTS_NAME in each for each in sent):
            message = f"Claude Code does not load this file: it {candidate.reason}."
            yield note(message, f"Put the line @{AGENTS_NAME} in {SHARED_NAME}.", "hidden")


def _text_of(session: Session, path: str) -> str:
    try:
        return body_of(decode(session.scope.source.read(path).data), with_imports=False).text
    except Unreadable:
        return ""


def _void(settings: Settings) -> Iterator[Flaw]:
    voids = "so Claude Code ignores all of this file, with its permissions and hooks"
    if settings.is_malformed:
        message = f"This is not a JSON object, {voids}."
        fix = "Correct it. Comments and trailing commas are not allowed."
        yield Flaw(
            FlawKind.IGNORED_SETTING, Location(settings.path, settings.fault_line), message, fix, "json"
        )
    elif key := settings.wrong_key:
        message = f"{key} has a value that is not allowed, {voids}."
        yield Flaw(FlawKind.IGNORED_SETTING, settings.where(key), message, "Correct it, or remove it.", key)


def _memory_folder(
    session: Session, settings: Settings, index: Index | None, *, is_shared: bool
) -> Iterator[Flaw]:
    if not (written := settings.get(DIRECTORY)):
        return
    where = settings.where(DIRECTORY)
    folder = memory_folder(written, session.home.user_folder if session.home else "/~")
    if folder is None:
        message = f"Claude Code ignores this {DIRECTORY}, and uses its usual store."
        fix = "Give an absolute path, or one that starts with ~/."
        yield Flaw(FlawKind.IGNORED_SETTING, where, message, fix, DIRECTORY)
        return
    if index and index.candidate.named_at == where and index.candidate.problem is Problem.OUTSIDE:
        return  # Its candidate tells the audit.
    try:
        session.scope.source.stat(session.scope.workspace.as_hub_sees(folder))
    except Unreadable as error:
        if error.problem is Problem.OUTSIDE:
            yield Flaw(
                FlawKind.PATH_ESCAPE,
                where,
                f"{DIRECTORY} puts Claude Code's memory outside the project, so it is unchecked.",
                "Remove the setting, or allow that folder as an extra root (--allow-root).",
                printable(written) if is_shared else DIRECTORY,
                is_mild=not is_shared,
            )


def _hooks(settings: Settings) -> Iterator[Flaw]:
    for event in () if settings.get("disableAllHooks") else settings.prompt_hooks:
        yield Flaw(
            FlawKind.HOOK,
            settings.where(event),
            f"Claude Code runs this {event} hook and adds its output to the prompt. No preview shows that.",
            "Review what the hook prints, as you would instructions.",
            f"claude-code {event}",
        )


def _overrides(settings: Settings) -> Iterator[Flaw]:
    effects = {
        "agent": ("makes the subagent {} the system prompt", "agents"),
        "outputStyle": ("puts the output style {} in place of part of the system prompt", "output-styles"),
    }
    for key, (effect, folder) in effects.items():
        name = settings.get(key)
        if name and not (key == "outputStyle" and name.lower() in _BUILT_IN_STYLES):
            yield Flaw(
                FlawKind.OVERRIDES_PROMPT,
                settings.where(key),
                f"{key} {effect.format(shortened(printable(name)))}, for everyone who runs Claude Code here.",
                f"Review its file in {FOLDER}/{folder}/, or move the text to {SHARED_NAME}.",
                f"{key} {printable(name)}",
            )
