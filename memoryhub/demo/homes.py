"""The demo's homes of Claude Code, Codex and Gemini, as those programs would have left them."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from memoryhub.demo import laptop
from memoryhub.demo.project import Project
from memoryhub.runtimes.registry import STORE_KINDS

# By the area of their stores. They lie beside PizzaPi's, which makes all four one person's.
HOMES = {"claude-code": "home/.claude", "codex": "home/.codex", "gemini": "home/.gemini"}
# Claude Code's memory of the project that the laptop has a clone of, with facts that both people learned.
_ALSO_ON_THE_LAPTOP = {
    "MEMORY.md": """\
- [Testing notifications](notifications.md): they need a real phone
- Always run `yarn verify`, and try every screen on both platforms.
""",
    "notifications.md": """\
---
name: Testing notifications
description: Where push notifications can be tried
type: project
---
Push notifications reach only a real phone, not the simulator.

**Why:** the simulator has no device token, so the call succeeds and nothing arrives.
""",
}


def home_files(work: Path, projects: Sequence[Project]) -> dict[str, str]:
    """By their paths in the demo's folder. `work` is where the projects will lie."""
    roots = {str(work / (project.moved_to or project.name)): project for project in projects}
    by_area = {
        "claude-code": _claude_code(work, roots),
        "codex": _codex(roots),
        "gemini": _gemini(work, roots),
    }
    return {f"{HOMES[area]}/{name}": text for area, files in by_area.items() for name, text in files.items()}


def _claude_code(work: Path, roots: dict[str, Project]) -> dict[str, str]:
    # Claude Code looks in every folder above a project, and the demo's usually lie under a real home.
    above = [re.sub(r"[^\w/.-]", "?", str(folder).rstrip("/")) for folder in work.parents]
    names = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")
    files = {
        "settings.json": _json({"claudeMdExcludes": [f"{each}/{name}" for each in above for name in names]})
    }
    name_for = STORE_KINDS["claude-code"].name_for
    assert name_for
    for root, project in roots.items():
        files |= {
            f"projects/{name_for(root)}/memory/{name}": text for name, text in _claude_store(project).items()
        }
    return files


def _claude_store(project: Project) -> Mapping[str, str]:
    return _ALSO_ON_THE_LAPTOP if project.name == laptop.PROJECT.name else project.claude_store


def _codex(roots: dict[str, Project]) -> dict[str, str]:
    # A JSON string is a TOML string too.
    tables = (
        f'[projects.{json.dumps(root, ensure_ascii=False)}]\ntrust_level = "trusted"\n' for root in roots
    )
    return {"config.toml": "\n".join(tables)}


def _gemini(work: Path, roots: dict[str, Project]) -> dict[str, str]:
    used = {root: project for root, project in roots.items() if project.gemini_store}
    files = {
        "trustedFolders.json": _json({str(work): "TRUST_FOLDER"}),
        "projects.json": _json({"projects": {root: project.name for root, project in used.items()}}),
    }
    for root, project in used.items():
        files[f"tmp/{project.name}/.project_root"] = root
        files |= {f"tmp/{project.name}/memory/{name}": text for name, text in project.gemini_store.items()}
    return files


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
