"""Stores of Claude Code, Codex and Gemini in a world's home, as those programs leave them."""

import json
import re

from tests.world import write

AGENTS = {"claude-code": "Claude Code", "codex": "Codex", "gemini": "Gemini"}


def _filled(store, files):
    for name, text in files.items():
        write(store / name, text)
    return store


def claude_store(world, project, files):
    folder = world.home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project.root))
    write(folder / "session.jsonl", json.dumps({"type": "user", "cwd": str(project.root)}) + "\n")
    return _filled(folder / "memory", files)


def gemini_store(world, project, files):
    folder = world.home / ".gemini/tmp" / project.root.name
    write(folder / ".project_root", str(project.root))
    write(world.home / ".gemini/trustedFolders.json", json.dumps({str(world.code): "TRUST_FOLDER"}))
    return _filled(folder / "memory", files)


def codex_store(world, files):
    """One for all projects."""
    write(world.home / ".codex/config.toml", "[features]\nmemories = true\n")
    return _filled(world.home / ".codex/memories", files)


OWN_STORES = {"claude-code": claude_store, "gemini": gemini_store}
