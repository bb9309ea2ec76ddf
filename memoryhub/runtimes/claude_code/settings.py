"""One of Claude Code's settings files, and the switches in it that shape a prompt."""

import json
import os
import re
import unicodedata
from codecs import BOM_UTF16_LE
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import Source
from memoryhub.files.text import BOM, JS_SPACE, decode, line_at
from memoryhub.runtimes.claude_code.schema import wrong_setting
from memoryhub.runtimes.prompt import Location

AGENTS_PLUGIN = "agents-md@builtin"
NO_MEMORY, NO_FILES = "CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_DISABLE_CLAUDE_MDS"
PROMPT_HOOKS = ("SessionStart", "UserPromptSubmit")
INSTRUCTION_FILES = ("pluginConfigs", AGENTS_PLUGIN, "options", "instructionFiles")
DIRECTORY = "autoMemoryDirectory"
APPROVAL = "hasClaudeMdExternalIncludesApproved"
MOST_STATE_BYTES = 256 * 1024 * 1024

_READ_RULE = re.compile(r"Read(?:\((.+)\))?", re.DOTALL)
_SWITCH_WORDS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


@dataclass(frozen=True)
class Settings:
    path: str
    text: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)  # Empty if the file is void.
    is_malformed: bool = False  # It is no JSON object.
    wrong_key: str | None = None
    error: Unreadable | None = None  # The runtime may read it, but MemoryHub cannot.

    @property
    def fault_line(self) -> int | None:
        """Where it stops being JSON."""
        try:
            json.loads(self.text.removeprefix(BOM))
        except (ValueError, RecursionError) as error:
            return getattr(error, "lineno", None)
        return None

    def get(self, *keys: str) -> Any:
        return dig(self.values, *keys)

    def where(self, key: str) -> Location:
        found = re.search(rf'"{re.escape(key)}"\s*:', self.text)
        return Location(self.path, line_at(self.text, found.start()) if found else None)

    def switch(self, name: str) -> bool | None:
        """A variable under `env`. None for a value that is neither on nor off."""
        value = self.get("env", name)
        return _SWITCH_WORDS.get(str(value).strip().lower()) if isinstance(value, str | int) else None

    @property
    def denied_reads(self) -> list[str]:
        """The pattern of each `Read` rule under `deny`. That of a bare one is `*`."""
        rules = (rule for rule in self.get("permissions", "deny") or () if isinstance(rule, str))
        return [found[1] or "*" for found in map(_READ_RULE.fullmatch, rules) if found]

    @property
    def prompt_hooks(self) -> list[str]:
        """The events on which a hook of this file adds its output to the prompt."""
        groups = {event: self.get("hooks", event) for event in PROMPT_HOOKS}
        return [
            event
            for event, some in groups.items()
            if isinstance(some, list) and any(dig(group, "hooks") for group in some)
        ]


def dig(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def read_settings(source: Source, path: str) -> Settings:
    try:
        data = source.read(path).data
    except Unreadable as error:
        is_absent = error.problem.stops_every_reader or error.problem is Problem.NOT_REGULAR
        return Settings(path, error=None if is_absent else error)
    # Unlike its other files, the runtime reads settings as Windows PowerShell saves them.
    text = data.decode("utf-16-le", "replace") if data.startswith(BOM_UTF16_LE) else decode(data)
    values = parsed(text) if text.strip(JS_SPACE) else {}
    if not isinstance(values, dict):
        return Settings(path, text, is_malformed=True)
    wrong = wrong_setting(values)
    return Settings(path, text, wrong_key=wrong) if wrong else Settings(path, text, values)


def parsed(text: str) -> object:
    """None for anything that is not JSON."""

    def refuse(constant: str) -> NoReturn:
        raise ValueError(constant)

    try:
        return json.loads(text.removeprefix(BOM), parse_constant=refuse)
    except (ValueError, RecursionError):
        return None


def approved_roots(source: Source, state_file: str) -> list[str]:
    """Those that may import from outside. Raises `Unreadable`. A large file is parsed only if it has any."""
    data = source.read(state_file, MOST_STATE_BYTES).data
    if not re.search(rf'{APPROVAL}"\s*:\s*true'.encode(), data):
        return []
    projects = dig(parsed(decode(data)), "projects")
    roots = projects if isinstance(projects, dict) else ()
    return [root for root in roots if dig(projects, root, APPROVAL) is True]


def memory_folder(written: str, user_folder: str) -> str | None:
    """Where `autoMemoryDirectory` leads. None for a value that the runtime passes over."""
    if written.startswith("~/"):
        below = os.path.normpath(written[2:].lstrip("/") or ".")
        written = "" if below.partition("/")[0] in (".", "..") else os.path.join(user_folder, below)
    folder = unicodedata.normalize("NFC", os.path.normpath(written))
    is_usable = folder.startswith("/") and not folder.startswith("//") and len(folder) > 2
    return folder if is_usable and not re.search("[\0\ud800-\udfff]", folder) else None
