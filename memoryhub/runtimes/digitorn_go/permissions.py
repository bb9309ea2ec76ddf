"""The permissions that a chat's folder adds to an app's policy."""

import json
import os
import re
from collections.abc import Collection

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source
from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.dialect import items_of, mapping_of, parse
from memoryhub.runtimes.digitorn.go_policy import SETTINGS_FILE, Entry, Permissions
from memoryhub.runtimes.workspace import Workspace

_LISTS = {"allow": "grant", "approve": "approve", "deny": "deny"}
_QUALIFIER = re.compile(r"(?<=.)[(:].*", re.DOTALL)  # The runtime drops it, so the whole tool is meant.


def permissions_in(source: Source, workdir: str) -> Permissions:
    listed = _read(source, os.path.join(workdir, SETTINGS_FILE))
    return {_LISTS[name]: [_entry(tool) for tool in tools] for name, tools in listed.items()}


def reduced(source: Source, workspace: Workspace, names: Collection[str], real: str) -> bytes | None:
    """For a sync: the tools' names, without the commands and paths that follow them."""
    if not any(name.endswith(f"/{SETTINGS_FILE}") for name in names):
        return None
    return json.dumps({"permissions": _read(source, real)}).encode()


def _read(source: Source, path: str) -> dict[str, list[str]]:
    try:
        content = parse(path, source.read(path, MAX_MANIFEST_BYTES).data)
    except (Unreadable, Rejected):  # The runtime, too, goes on without it.
        return {}
    block = mapping_of(mapping_of(content).get("permissions"))
    return {
        name: [_QUALIFIER.sub("", str(each).strip()) for each in items_of(block.get(name))] for name in _LISTS
    }


def _entry(name: str) -> Entry:
    module, _, tool = name.rpartition(".")
    return Entry(module, (tool,)) if module else Entry(name)
