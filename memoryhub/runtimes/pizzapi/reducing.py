"""Cutting PizzaPi's settings down to what shapes a prompt. They hold API keys, and name other projects."""

import json
import os
import re
from collections.abc import Collection
from typing import Any

from memoryhub.files.paths import ancestors
from memoryhub.files.source import Source
from memoryhub.files.text import BOM
from memoryhub.runtimes.pizzapi.config import PROMPT_KEYS, Config, prompt_text, read_config, why_ignored
from memoryhub.runtimes.pizzapi.context import CONFIG_FILE
from memoryhub.runtimes.workspace import KEYED_AREA, Workspace

_PLAIN_SETTINGS = ("sendAgentsMd", "builtinSystemPrompt")
_JSON_SCALAR = re.compile(r'"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*')
_NOT_SENT = "not sent"


def reduced(source: Source, workspace: Workspace, names: Collection[str], real: str) -> bytes | None:
    """None for a file that is not one of PizzaPi's settings."""
    if workspace.store_in(KEYED_AREA) is None:
        return None
    if os.path.join(workspace.home, "config.json") in names:
        return personal(read_config(source, real))
    if workspace.root and any(os.path.basename(name) == "trust.json" for name in names):
        return trust(read_config(source, real, allow_bom=True), workspace.root)
    if workspace.root and os.path.join(workspace.root, CONFIG_FILE) in names:
        return of_workspace(read_config(source, real))
    return None


def personal(config: Config) -> bytes:
    if config.crashes_sessions:
        return b"null"
    values = config.values
    kept: dict[str, Any] = {key: False for key in _PLAIN_SETTINGS if values.get(key) is False}
    kept |= {key: _without_its_words(values[key]) for key in PROMPT_KEYS if key in values}
    if isinstance(values.get("agentDir"), str):
        kept["agentDir"] = values["agentDir"]
    if providers := config.provider_overrides():
        kept["providerSettings"] = {name: {"overrides": {}} for name in providers}
    return json.dumps(kept).encode()


def _without_its_words(prompt: object) -> object:
    """Its type, and whether it is empty, still decide what it displaces."""
    if not prompt:
        return prompt
    return (_NOT_SENT if prompt_text(prompt) else "") if isinstance(prompt, str | list) else True


def trust(config: Config, root: str) -> bytes:
    decided = [path for path in ancestors(root) if isinstance(config.values.get(path), bool)]
    return json.dumps({path: config.values[path] for path in decided}).encode()


def of_workspace(config: Config) -> bytes:
    """What shapes a prompt stays on its line, which findings name. Other strings and numbers are emptied."""
    if config.crashes_sessions:
        return b"null"
    if why_ignored(config):  # Only enough of it to fail in the same way.
        return (BOM * config.text.startswith(BOM) + "\0" * ("\0" in config.text) + _NOT_SENT).encode()
    providers = config.provider_overrides()
    keys = (*PROMPT_KEYS, *_PLAIN_SETTINGS, "agentDir")
    kept: set[object] = {*keys, "providerSettings", "overrides", *providers}
    pending = [settings.get(key) for settings in (config.values, *providers.values()) for key in keys]
    while pending:  # A list in a prompt's place reaches the model too.
        if isinstance(value := pending.pop(), list):
            pending += value
        elif not isinstance(value, dict | bool):
            kept.add(value)
    text = config.text if config.values else "{}"
    return _JSON_SCALAR.sub(lambda found: found[0] if json.loads(found[0]) in kept else '""', text).encode()
