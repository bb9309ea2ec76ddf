"""Cutting a manifest down to what decides its prompts, and what the audit needs to judge them.

Settings are picked by name, so that an API key or a model's name stays out without having to be recognised.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from memoryhub.files.text import decode
from memoryhub.runtimes.digitorn.exposure import exposure_settings
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.templates import placeholders

_APP_FIELDS = ("name", "version", "author", "description")
_SECTION_KEYS = (
    *("id", "title", "priority", "when", "builtin", "file", "files", "dir"),
    *("template", "text", "optional", "writable"),
)
_FILTER = re.compile(r"\|.*", re.DOTALL)
_MANGLED_IN_BLOCKS = re.compile("[\r\x85\u2028\u2029\ufeff]")


def settings_of(manifest: Manifest, templates: Iterable[bytes]) -> dict[str, Any]:
    """Under each setting's newest spelling, with agents from fragments inline."""
    triggers, tools = exposure_settings(manifest)
    entry = manifest.runtime("entry_agent")
    memory = manifest.runtime("project_memory")
    runtime = {
        "entry_agent": entry and entry.value,
        "workdir": (manifest.workdir and manifest.workdir.value) or None,
        "workdir_mode": None if manifest.workdir_mode.value == "auto" else manifest.workdir_mode.value,
        "project_memory": memory.value if memory and memory.value != "auto" else None,
        "triggers": triggers or None,
    }
    body = {
        "runtime": _without_none(runtime) or None,
        "agents": [_agent(manifest, agent) for agent in manifest.agents],
        "context": _context(manifest.data) if manifest.is_for_go else None,
        "tools": tools or None,
    }
    body = _plain(_without_none(body))
    app, variables = _named_values(manifest, list(_strings(body)), [decode(data) for data in templates])
    return {"app": app, **({"variables": variables} if variables else {}), **body}


def _agent(manifest: Manifest, agent: Agent) -> dict[str, Any]:
    fields = {key: agent.fields.get(key) for key in ("id", "role", "system_prompt")}
    if manifest.is_for_go:
        return _without_none(fields | {"context": _context(agent.fields)})
    return _without_none(fields | {"capabilities": manifest.skills_of(agent) or None})


def _context(owner: dict[Any, Any]) -> dict[str, Any] | None:
    context = owner.get("context")
    if not isinstance(context, dict) or "sections" not in context:
        return None
    listed = context["sections"] or []
    return {"sections": [_without_none({key: each.get(key) for key in _SECTION_KEYS}) for each in listed]}


def _named_values(
    manifest: Manifest, texts: list[str], templates: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The app's fields and variables that some template names, directly or through another."""
    setting = manifest.variables
    declared = setting.value if setting and isinstance(setting.value, dict) else {}
    variables = {name: str(value) for name, value in declared.items() if isinstance(name, str)}
    fields = {f"app.{key}": str(found.value) for key in _APP_FIELDS if (found := manifest.get(f"app.{key}"))}
    fields = {name: value for name, value in fields.items() if manifest.value(name) is not None}
    values, named, queue = variables | fields, set(), [manifest.app_id, *texts, *templates]
    while queue:
        for name in _names_in(queue.pop()):
            if name in values and name not in named:
                named.add(name)
                queue.append(values[name])
    # The compiler insists on a name, and on the variables that a prompt's front matter requires.
    app = {"app_id": manifest.app_id, "name": manifest.app_id}
    app |= {name.removeprefix("app."): value for name, value in fields.items() if name in named}
    front = "".join(text.partition("\n---")[0] for text in templates if "variables_required" in text)
    required = set(re.findall(r"[\w.-]+", front))
    kept = sorted(variables.keys() & (named | required))
    return app, {name: variables[name] if name in named else "" for name in kept}


def _names_in(text: str) -> Iterator[str]:
    for start, end in placeholders(text):
        for choice in _FILTER.sub("", text[start + 2 : end - 2]).split("??"):
            yield choice.strip()
            yield re.split(r"[.\[]", choice)[0].strip()


def _without_none(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _plain(value: Any) -> Any:
    """As JSON can hold it. The adapters read a date or the like as its text too."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, int | float) else str(value)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


class _Dumper(yaml.SafeDumper):
    pass


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # A block keeps a prompt's lines, so that a diff shows the one that changed.
    style = '"' if _MANGLED_IN_BLOCKS.search(text) else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _represent_text)


def as_yaml(settings: dict[str, Any]) -> bytes:
    return yaml.dump(
        settings, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=sys.maxsize
    ).encode()
