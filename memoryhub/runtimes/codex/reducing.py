"""Cutting Codex's settings down to what shapes a prompt. They hold keys, and name other projects."""

import os
import re
from collections.abc import Collection
from typing import Any

from memoryhub.files.paths import is_within
from memoryhub.files.source import Source
from memoryhub.runtimes.codex import CONFIG, PROJECT_CONFIG, roots
from memoryhub.runtimes.codex.config import NOT_SENT, PROFILE, PROJECTS, TEXT_KEYS, WRONG, Config, read_config
from memoryhub.runtimes.codex.homes import SYSTEM_FOLDER, home_of
from memoryhub.runtimes.codex.toml import quoted
from memoryhub.runtimes.workspace import Workspace

_WORKTREE_POINTER = r"/worktrees/[^/]+/(gitdir|commondir)\Z"


def reduced(source: Source, workspace: Workspace, names: Collection[str], real: str) -> bytes | None:
    """None for a file that is not one of Codex's settings."""
    root, home = workspace.root, home_of(workspace)
    if root and re.search(_WORKTREE_POINTER, real) and roots.trust_root(source, root):
        return source.read(real).data  # One path each, which shows whose trust this worktree has.
    personal = {os.path.join(folder, CONFIG) for folder in (SYSTEM_FOLDER, home) if folder}
    of_folders = [name for name in names if name.endswith(f"/{PROJECT_CONFIG}")]
    if personal.isdisjoint(names) and not of_folders:
        return None
    is_own = personal.isdisjoint(names) and all(root and is_within(name, root) for name in of_folders)
    config = read_config(source, real, is_own=is_own)
    if config is None:
        return None
    if config.fault:  # Only enough of it to fail in the same way.
        return b"\n" * ((config.fault.line or 1) - 1) + (b"not sent" if config.fault.needs_trust else b"\xff")
    return _written(config, _kept(source, workspace, config)).encode()


def _kept(source: Source, workspace: Workspace, config: Config) -> dict[str, Any]:
    kept: dict[str, Any] = {}
    for key, value in config.values.items():
        group, _, name = key.rpartition(".")
        if key == PROJECTS and value is not WRONG:
            levels = {
                folder: level for folder, level in value.items() if _concerns(source, workspace, folder)
            }
            kept[key] = {folder: {"trust_level": level} if level else {} for folder, level in levels.items()}
        elif key == PROFILE or (key in TEXT_KEYS and config.valid(key) and not config.is_own):
            kept[key] = NOT_SENT
        elif group:
            kept[group] = kept[group] | {name: value}
        else:
            kept[key] = value
    return kept


def _concerns(source: Source, workspace: Workspace, folder: str) -> bool:
    root = workspace.root
    if root is None:
        return False
    if is_within(folder, root):
        return True
    # Custom markers can put a root above the workspace, so the folders around it count too.
    return is_within(root, folder) or folder == roots.trust_root(source, root)


def _written(config: Config, kept: dict[str, Any]) -> str:
    """Each of a workspace's settings stays on its line, which findings name."""
    text = ""
    for key in sorted(kept, key=lambda key: config.where(key).line or 0):
        statement = config.statements.get(key)
        text += "\n" * (statement.line - 1 - text.count("\n") if statement else 0)
        is_prose = key in TEXT_KEYS and isinstance(kept[key], str)
        text += f"{statement.text if statement and is_prose else f'{key} = {_value(kept[key])}'}\n"
    return text


def _value(value: object) -> str:
    match value:
        case str():
            return quoted(value)
        case bool() | int():
            return str(value).lower()
        case list():
            return f"[{', '.join(map(_value, value))}]"
        case dict():
            return f"{{{', '.join(f'{quoted(key)} = {_value(each)}' for key, each in value.items())}}}"
    return "nan"  # No setting takes it.
