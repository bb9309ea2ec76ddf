"""Cutting a manifest down to what decides its prompts, and what the audit needs to judge them.

Settings are picked by name, so that an API key or a model's name stays out without having to be recognised.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import yaml

from memoryhub.files.text import decode
from memoryhub.runtimes.digitorn.dialect import Block, items_of, mapping_of
from memoryhub.runtimes.digitorn.exposure import exposure_settings
from memoryhub.runtimes.digitorn.manifest import Agent, Manifest
from memoryhub.runtimes.digitorn.templates import placeholders
from memoryhub.runtimes.digitorn_go.compiling import UNFILLED
from memoryhub.runtimes.digitorn_go.expressions import parse_expression
from memoryhub.runtimes.digitorn_go.filling import as_written, is_left_alone

_APP_FIELDS = ("name", "version", "author", "description")
_SECTION_KEYS = (
    *("id", "title", "priority", "when", "builtin", "file", "files", "dir"),
    *("template", "text", "optional", "writable"),
)
_NOT_TEXT = ("priority", "optional", "writable")
_FILTER = re.compile(r"\|.*", re.DOTALL)
_MANGLED_IN_BLOCKS = re.compile("[\r\x85\u2028\u2029\ufeff]")


def settings_of(manifest: Manifest, templates: Iterable[bytes]) -> dict[str, Any]:
    """Under each setting's newest spelling, with agents from fragments inline."""
    agents = [_agent(manifest, agent) for agent in manifest.agents]
    manifest = replace(manifest, data=as_written(manifest.data), settled=manifest.choice)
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
        "agents": agents,
        "context": _top_context(manifest) if manifest.is_for_go else None,
        "tools": tools or None,
    }
    body = _plain(_without_none(body))
    app, variables = _named_values(manifest, list(_strings(body)), [decode(data) for data in templates])
    return {"app": app, **({"variables": variables} if variables else {}), **body}


def _agent(manifest: Manifest, agent: Agent) -> dict[str, Any]:
    if not manifest.is_for_go:
        fields = {key: agent.fields.get(key) for key in ("id", "role", "system_prompt")}
        return _without_none(fields | {"capabilities": manifest.skills_of(agent) or None})
    written = as_written(agent.fields)
    falls_back = not manifest.is_former and not str(agent.fields.get("system_prompt") or "").strip()
    keys = ("id", "role", "system_prompt", *(["prompt"] if falls_back and written.get("prompt") else []))
    fields = _without_none(_picked(manifest, written, keys) | {"context": _context(manifest, written)})
    # Inline, an agent from a file of its own would have its placeholders filled.
    is_unfilled = not manifest.is_former and (agent.path != manifest.path or written.get(UNFILLED))
    return fields | (
        {UNFILLED: True} if is_unfilled and not all(map(is_left_alone, _strings(fields))) else {}
    )


def _top_context(manifest: Manifest) -> dict[str, Any] | None:
    """In a bundle, having sections is what marks a Go app."""
    return _context(manifest, manifest.data) or (None if manifest.has_sections else {"sections": []})


def _context(manifest: Manifest, owner: Block) -> dict[str, Any] | None:
    context = mapping_of(owner.get("context"))
    if "sections" not in context:
        return None
    listed = [each for each in items_of(context["sections"]) if isinstance(each, Block)]
    return {"sections": [_without_none(_picked(manifest, each, _SECTION_KEYS)) for each in listed]}


def _picked(manifest: Manifest, block: Block, keys: Iterable[str]) -> dict[str, Any]:
    return {key: block.get(key) if key in _NOT_TEXT else _spelled(manifest, block, key) for key in keys}


def _spelled(manifest: Manifest, block: Block, key: str) -> Any:
    """Go takes `1.10` as it is written, so that spelling is kept where YAML would lose it."""
    value = block.get(key)
    if manifest.is_for_go and not manifest.is_former and value is not None:
        spelling = block.spellings.get(key)
        if spelling not in (None, str(value).lower() if isinstance(value, bool) else str(value)):
            return spelling
    return value


def _named_values(
    manifest: Manifest, texts: list[str], templates: list[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The app's fields and variables that some template names, directly or through another."""
    setting = manifest.variables
    is_go = manifest.is_for_go and not manifest.is_former
    declared, app_block = mapping_of(setting and setting.value), mapping_of(manifest.value("app"))

    def text_at(block: Block, key: str) -> str:
        return block.spellings.get(key, block[key]) if is_go else str(block[key])

    variables = {name: str(text_at(declared, name)) for name in declared if isinstance(name, str)}
    keys = (*_APP_FIELDS, "short_name") if is_go else _APP_FIELDS
    fields = {f"app.{key}": str(text_at(app_block, key)) for key in keys if app_block.get(key) is not None}
    values, named, queue = variables | fields, set(), [manifest.app_id, *texts, *templates]
    mentioned = set()
    while queue:
        text = queue.pop()
        for name in (*_names_in(text), *(_go_names_in(text) if is_go else ())):
            mentioned.add(name)
            if name in values and name not in named:
                named.add(name)
                queue.append(values[name])
    # The compiler insists on a name, and on the variables that a prompt's front matter requires.
    app = {"app_id": manifest.app_id, "name": manifest.app_id}
    if is_go and "app.name" in mentioned and "app.name" not in fields:
        del app["name"]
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


def _go_names_in(text: str) -> Iterator[str]:
    for piece in text.split("}}")[:-1]:
        if (expression := parse_expression(piece.partition("{{")[2])) and expression.namespace == "var":
            yield expression.key
        elif expression and expression.namespace == "app":
            yield f"app.{expression.key}"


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
