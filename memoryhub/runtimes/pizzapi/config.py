"""PizzaPi's settings: the user's own, overridden key by key by the workspace's, with no trust check."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any

from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import ancestors
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source
from memoryhub.files.text import BOM, decode, line_at
from memoryhub.runtimes.prompt import Location

PROMPT_KEYS = ("systemPrompt", "appendSystemPrompt")


@dataclass(frozen=True)
class Config:
    path: str
    values: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    error: Unreadable | None = None

    @property
    def crashes_sessions(self) -> bool:
        return self.text.strip(" \t\r\n") == "null"

    def where(self, key: str) -> Location:
        found = [match.start() for match in re.finditer(rf'"{key}"\s*:', self.text)]
        return Location(self.path, line_at(self.text, found[0]) if found else None)

    def provider_overrides(self) -> dict[str, dict[str, Any]]:
        """Settings that win while a session uses one provider."""
        providers = self.values.get("providerSettings")
        return {
            name: settings["overrides"]
            for name, settings in (providers.items() if isinstance(providers, dict) else ())
            if isinstance(settings, dict) and isinstance(settings.get("overrides"), dict)
        }


def prompt_text(value: object) -> str:
    """A prompt setting as JavaScript prints it: the runtime never checks that it is a string."""
    pieces, pending = [], [value] if value or value == {} else []
    while pending:
        match pending.pop():
            case [*items] if items:
                pending += reversed(items)
            case None | []:
                pieces.append("")
            case dict():
                pieces.append("[object Object]")
            case str(text):
                pieces.append(text)
            case scalar:
                pieces.append(json.dumps(scalar).removesuffix(".0"))
    return ",".join(pieces)


def read_config(source: Source, path: str, *, allow_bom: bool = False) -> Config:
    try:
        text = decode(source.read(path, MAX_MANIFEST_BYTES).data)
    except Unreadable as error:
        return Config(path, error=None if error.problem.stops_every_reader else error)
    text = text.removeprefix(BOM) if allow_bom else text
    try:
        values = json.loads(text, parse_constant=int)  # JSON has no NaN, and int() refuses it.
    except (ValueError, RecursionError):
        values = None  # The runtime takes broken JSON, and a BOM, for an empty file.
    return Config(path, values if isinstance(values, dict) else {}, text)


def is_trusted(host: Source, agent_dir: str, root: str) -> bool:
    decisions = read_config(host, os.path.join(agent_dir, "trust.json"), allow_bom=True).values
    nearest = (decisions[path] for path in ancestors(root) if isinstance(decisions.get(path), bool))
    return next(nearest, False)


def why_ignored(config: Config) -> str:
    """Empty unless PizzaPi takes for blank a config that is not."""
    if config.values or not config.text.strip(BOM + " \t\r\n{}"):
        return ""
    if "\0" in config.text:
        return "is not UTF-8"
    return "starts with a byte order mark" if config.text.startswith(BOM) else "is not a valid JSON object"
