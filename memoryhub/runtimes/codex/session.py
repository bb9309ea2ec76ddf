"""The prompt of one Codex session: up to four blocks, among the vendor's own."""

from dataclasses import replace
from typing import NamedTuple

from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import Source
from memoryhub.files.text import decode
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.codex.choosing import Choice
from memoryhub.runtimes.codex.config import BASE_FILE, BASE_TEXT, DEVELOPER_TEXT, NOT_SENT, Config, Fault
from memoryhub.runtimes.codex.instructions import Instructions
from memoryhub.runtimes.codex.layers import Layers
from memoryhub.runtimes.codex.memories import summary_block
from memoryhub.runtimes.codex.parts import Parts, is_blank
from memoryhub.runtimes.prompt import (
    Candidate,
    Fate,
    Origin,
    Prompt,
    Role,
    Segment,
    Trap,
    joined,
    placeholder,
    wrapper,
)
from memoryhub.runtimes.sessions import unread_segment

_BASE_PROMPT = (placeholder("Codex's base prompt, about 18 KB"), wrapper("\n\n"))
_AFTER = (
    wrapper("\n\n"),
    placeholder("Codex's notes on memory, skills, permissions and tools, which it sends among these blocks"),
)
_ASSUMED_TRUST = "The project is trusted in Codex, so its .codex/config.toml applies. No Codex home says so."
_SILENT_CUT = Trap(
    "The model is not told that instructions were cut",
    "Codex cuts at project_doc_max_bytes, even inside a word, and warns only in the terminal.",
)
_NEEDS_TRUST = Trap(
    "The project's .codex/config.toml does not apply",
    "Codex heeds it only once the user has trusted the project. The prompt may then differ.",
)


class Session(NamedTuple):
    prompt: Prompt
    layers: Layers
    choices: list[Choice]


def start(scope: Scope) -> Session:
    layers, parts = Layers(scope), Parts(scope)
    parts.unknowns += layers.unknowns
    parts.candidates += [Candidate.unread(each.error, Role.CONTEXT) for each in layers.own if each.error]
    instructions = Instructions(parts, layers)
    blocks = [_base(parts, layers), _setting(parts, layers, DEVELOPER_TEXT), summary_block(parts, layers)]
    blocks.append(instructions.block())
    if scope.cwd is None:
        parts.unknowns.append("The instructions and settings of the workspace are not readable.")
    if any(candidate.cut and candidate.role is not Role.MEMORY for candidate in parts.candidates):
        parts.traps.append(_SILENT_CUT)
    if any(config.values for config in layers.untrusted):
        parts.traps.append(_NEEDS_TRUST)
    prompt = Prompt(
        tuple(joined(filter(None, blocks), "\n\n")),
        tuple(parts.candidates),
        truncated=parts.truncated,
        unknowns=tuple(parts.unknowns),
        traps=tuple(parts.traps),
        before=() if layers.holder(BASE_FILE) or layers.holder(BASE_TEXT) else _BASE_PROMPT,
        after=_AFTER,
        files=tuple(parts.files),
        assumptions=(_ASSUMED_TRUST,) if layers.assumes_trust else (),
    )
    if refusal := layers.refusal or _refused_base(scope, layers):
        prompt = _stopped(prompt, *refusal)
    return Session(prompt, layers, instructions.choices)


def base_file_fault(source: Source, layers: Layers, config: Config) -> Fault | None:
    """What keeps Codex from taking the file that a config names for its base prompt."""
    try:
        data = source.read(layers.base_file(config)).data
        data.decode()
        reason = "is blank" if is_blank(data) else ""
    except Unreadable as error:
        reason = error.reason if error.problem.stops_every_reader else ""
    except UnicodeDecodeError:
        reason = "is not UTF-8"
    return Fault(f"names a {BASE_FILE} that {reason}", config.where(BASE_FILE).line) if reason else None


def _refused_base(scope: Scope, layers: Layers) -> tuple[Config, Fault] | None:
    config = layers.holder(BASE_FILE)
    fault = base_file_fault(scope.source, layers, config) if config else None
    return (config, fault) if config and fault else None


def _stopped(prompt: Prompt, config: Config, fault: Fault) -> Prompt:
    """The candidates stay as they would be once it starts, so that the audit still checks the files."""
    line = f" (line {fault.line})" if fault.line else ""
    stopped = f"Codex does not start: {printable(config.path)} {fault.reason}{line}."
    return replace(prompt, stopped=stopped, unknowns=(stopped, *prompt.unknowns))


def _base(parts: Parts, layers: Layers) -> list[Segment]:
    config = layers.holder(BASE_FILE)
    if config is None or config.valid(BASE_FILE) is None:
        return _setting(parts, layers, BASE_TEXT)
    path, named_at = layers.base_file(config), layers.named_at(BASE_FILE)
    role = Role.CONTEXT if config.is_own else Role.PERSONAL
    file = parts.read(path, role, named_at)
    if isinstance(file, Candidate):
        return [unread_segment(file)] if file.fate is Fate.UNKNOWN else []
    parts.candidates.append(Candidate(path, Fate.LOADED, "replaces the base prompt", role, None, named_at))
    return parts.trimmed(path, decode(file.data))


def _setting(parts: Parts, layers: Layers, key: str) -> list[Segment]:
    config, value = layers.holder(key), layers.get(key)
    if not (config and value):
        return []
    if config.is_own or (value != NOT_SENT and _may_show(parts.scope, config.path)):
        return [Segment(value, Origin.APP, *config.where(key))]
    parts.unknowns.append(f"The user's own settings set {key}, which MemoryHub does not show.")
    return [placeholder(f"{key} from the user's own settings")]


def _may_show(scope: Scope, path: str) -> bool:
    """A workspace that happens to hold the user's settings, as the home folder does, gives no leave."""
    if scope.source is scope.host:
        return True
    root = scope.workspace.root
    if root and is_within(scope.host.resolve(path), root):
        return False
    try:
        scope.source.stat(path)
    except Unreadable:
        return False
    return True
