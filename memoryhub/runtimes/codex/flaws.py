"""Faults in a workspace's Codex files. Those in settings count whoever trusts them, as someone will."""

import os
import re
from collections.abc import Iterator
from itertools import islice

from memoryhub.files.confined import is_sensitive
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import is_file
from memoryhub.files.text import BOM, decode, line_at
from memoryhub.markdown.fences import Fenced
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.codex import AGENTS, FOLDER, OVERRIDE, SPACE
from memoryhub.runtimes.codex.choosing import Choice
from memoryhub.runtimes.codex.config import (
    BASE_FILE,
    BASE_TEXT,
    FALLBACKS,
    MARKERS,
    PROFILE,
    WRONG,
    Config,
    wrong_value,
)
from memoryhub.runtimes.codex.layers import fallback_names
from memoryhub.runtimes.codex.session import Session, base_file_fault
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.prompt import Fate, Location

_IMPORT_LINE = r"(?m)^[ \t]{0,3}@(\S{1,1000})[ \t\r]*$"
_MOST_IMPORTS = 1000
_ONCE_TRUSTED = "everyone who trusts this project in Codex"


def flaws_in(scope: Scope, session: Session) -> Iterator[Flaw]:
    for config in session.layers.own:
        yield from _stoppers(scope, session, config)
        yield from _ignored(config)
        yield from _overrides(config)
        yield from _paths(scope, session, config)
    candidates = session.prompt.candidates
    sent = {scope.host.resolve(c.path) for c in candidates if c.loads}
    loading = sent | {scope.host.resolve(c.path) for c in candidates if c.fate is Fate.LATER}
    for choice in session.choices:
        yield from _unloaded(scope, choice, sent)
        if scope.host.resolve(choice.path) in loading:
            yield from _imports(scope, choice.path, sent)


def _stoppers(scope: Scope, session: Session, config: Config) -> Iterator[Flaw]:
    wrong = (key for key, value in config.values.items() if value is WRONG and key != PROFILE)
    faults = [config.fault, *(wrong_value(config, key) for key in wrong)]
    if config.valid(BASE_FILE) is not None:
        faults.append(base_file_fault(scope.source, session.layers, config))
    for fault in filter(None, faults):
        whom = " for anyone who trusts the project" if fault.needs_trust else ""
        yield Flaw(
            FlawKind.IGNORED_SETTING,
            Location(config.path, fault.line),
            f"This file {fault.reason}, so Codex does not start here{whom}.",
            f"Correct it. A relative path starts in {FOLDER}/."
            if BASE_FILE in fault.reason
            else "Correct it.",
            fault.reason,
        )


def _ignored(config: Config) -> Iterator[Flaw]:
    def ignored(key: str, message: str, fix: str, evidence: str = "") -> Flaw:
        return Flaw(FlawKind.IGNORED_SETTING, config.where(key), message, fix, evidence or key, is_mild=True)

    if config.valid(MARKERS) is not None:
        message = f"Codex ignores {MARKERS} in a project's settings."
        yield ignored(MARKERS, message, f"Set it in ~/{FOLDER}/config.toml, or remove it.")
    for name in config.valid(FALLBACKS) or ():
        if "/" in name:
            message = f"Codex ignores the fallback name {printable(name)}, since it has a slash."
            yield ignored(FALLBACKS, message, "Name a file that lies in the folder itself.", name)


def _overrides(config: Config) -> Iterator[Flaw]:
    key = next((key for key in (BASE_FILE, BASE_TEXT) if config.valid(key) is not None), None)
    if key:
        yield Flaw(
            FlawKind.OVERRIDES_PROMPT,
            config.where(key),
            f"{key} replaces the base prompt of {_ONCE_TRUSTED}.",
            f"Move the text to {AGENTS}, where people expect instructions and review them.",
            f"{key} {config.values[key]}",
        )


def _paths(scope: Scope, session: Session, config: Config) -> Iterator[Flaw]:
    def sensitive(key: str, name: str, when: str) -> Flaw:
        message = f"Codex would load {name}, a credentials file, {when}, and send it to the model's provider."
        fix = "Load a Markdown file instead. If this has ever run, rotate what the file holds."
        return Flaw(FlawKind.SENSITIVE_FILE, config.where(key), message, fix, name)

    # Where a setting is in force, its candidate already tells the audit.
    tried = {(c.named_at, os.path.basename(c.path)) for c in session.prompt.candidates if c.named_at}
    for name in fallback_names(config.valid(FALLBACKS) or ()):
        if is_sensitive(name) and (config.where(FALLBACKS), name) not in tried:
            yield sensitive(FALLBACKS, printable(name), f"from any folder that has no {AGENTS}")
    if config.valid(BASE_FILE) is None or session.layers.holder(BASE_FILE) is config:
        return
    path, written = session.layers.base_file(config), printable(config.values[BASE_FILE])
    if is_sensitive(short := scope.workspace.short(path)):
        yield sensitive(BASE_FILE, written if os.path.isabs(short) else short, "as its base prompt")
    try:
        scope.source.stat(path)
    except Unreadable as error:
        if error.problem is Problem.OUTSIDE:
            yield Flaw(
                FlawKind.PATH_ESCAPE,
                config.where(BASE_FILE),
                f"{written} is outside the project, and becomes the base prompt of {_ONCE_TRUSTED}. "
                "MemoryHub does not read it, so it is unchecked.",
                "Move the file into the project, or allow its folder as an extra root (--allow-root).",
                written,
            )


def _unloaded(scope: Scope, choice: Choice, sent: set[str]) -> Iterator[Flaw]:
    def flaw(message: str, fix: str, evidence: str, *, is_mild: bool = False) -> Flaw:
        return Flaw(FlawKind.UNLOADED_INSTRUCTIONS, Location(choice.path), message, fix, evidence, is_mild)

    folder, name = os.path.split(choice.path)
    if choice.failure:
        message = f"This file {choice.failure}, so Codex drops all of the project's instructions here."
        yield flaw(message, "Correct it, or remove it.", choice.failure)
        return
    text = _text_of(scope, choice.path)
    if text and os.path.basename(folder) == FOLDER and scope.host.resolve(choice.path) not in sent:
        message = f"Codex does not look for instructions in a project's {FOLDER} folder."
        yield flaw(message, "Move the file up one folder.", FOLDER, is_mild=True)
    hidden = next((path for path in choice.hidden if _text_of(scope, path) not in (None, "", text)), None)
    if hidden is None or text is None:
        return
    other = printable(os.path.basename(hidden))
    if not text:
        message = f"This file is blank, and Codex still takes it in place of {other}, which does not load."
        yield flaw(message, "Delete this file.", other)
    elif name == OVERRIDE:
        message = f"Codex takes this file in place of {other}, which does not load."
        yield flaw(
            message, f"Copy what still applies from {other}, or delete this file.", other, is_mild=True
        )


def _imports(scope: Scope, path: str, sent: set[str]) -> Iterator[Flaw]:
    text = _read(scope, path) or ""
    if not (lines := list(islice(re.finditer(_IMPORT_LINE, text), _MOST_IMPORTS))):
        return
    fenced, holds_more = Fenced(text), bool(re.sub(_IMPORT_LINE, "", text).strip())
    for line in lines:
        target = os.path.normpath(os.path.join(os.path.dirname(path), line[1]))
        is_quoted = line.start() in fenced
        if not is_quoted and is_file(scope.source, target) and scope.host.resolve(target) not in sent:
            name = printable(line[1])
            yield Flaw(
                FlawKind.BROKEN_IMPORT,
                Location(path, line_at(text, line.start())),
                f"Codex has no imports: the model gets this line, and not the text of {name}.",
                f"Put that text in this file, or tell the agent in words to read {name}.",
                name,
                is_mild=holds_more,
            )


def _read(scope: Scope, path: str) -> str | None:
    try:
        return decode(scope.source.read(path, scope.most_bytes).data).removeprefix(BOM)
    except Unreadable:
        return None


def _text_of(scope: Scope, path: str) -> str | None:
    """Empty for a file in which a person sees nothing. None for one that is not read."""
    text = _read(scope, path)
    return text and text.strip(SPACE)
