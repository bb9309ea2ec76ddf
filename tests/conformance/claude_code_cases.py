"""The folders in which Claude Code's prompt is compared: untidy and random."""

import base64
import json
import os
import random
import re
from collections.abc import Iterator

from tests.cases.sandbox import Case
from tests.conformance import claude_code_texts as texts
from tests.conformance.saved_as import IN_UTF_8, in_windows_1252

INDEX = "home/.claude/projects/@ROOTSLUG@-ws/memory/MEMORY.md"

_SAVED_AS = {
    **IN_UTF_8,
    "UTF-16": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "Windows-1252": in_windows_1252,
}
_MOST_BYTES = 4 * 1024 * 1024
_ODD_SETTINGS = (
    {"model": None},
    {"includeCoAuthoredBy": "false"},
    {"enableAllProjectMcpServers": None},
    {"enabledMcpjsonServers": "one"},
    {"cleanupPeriodDays": 0},
    {"cleanupPeriodDays": 30.0},
    {"statusLine": {"command": "true"}},
    {"attribution": False},
    {"hooks": {"Stop": "odd"}},
    {"env": {"COUNT": 7}},
    {"permissions": {"allow": "Bash"}},
    {"permissions": {"allow": [7, "odd("]}},
    {"permissions": {"defaultMode": "delegate"}},
    {"noSuchSetting": 1},
)
_NAMES = (
    *(("CLAUDE.md", 0.3), (".claude/CLAUDE.md", 0.12), ("CLAUDE.local.md", 0.12), ("AGENTS.md", 0.5)),
    *((".claude/AGENTS.md", 0.12), (".claude/rules/a.md", 0.3), (".claude/rules/more/b.md", 0.2)),
    *(("notes.md", 0.6), ("docs/guide.md", 0.4), (".env", 0.1), ("data.mdx", 0.1)),
)
_EXCLUDES = ("**/CLAUDE.md", "**/a/**", "**/rules/**", "**/{notes,guide}.md", "@ROOT@/ws/*.md", "CLAUDE.md")
_DENIALS = ("./notes.md", "docs/**", "CLAUDE.md", "/AGENTS.md", "**/rules/*", "/@ROOT@/ws/a/**", "*.local.md")
_MODES = ("claude-md-or-agents-md", "claude-md", "managed-only", *("claude-md-and-agents-md",) * 5)


def _binary(data: bytes) -> dict:
    return {"base64": base64.b64encode(data).decode()}


def untidy_cases() -> Iterator[Case]:
    prose = "---\ntitle: x\n---\n# Café\n\n<!-- A note. -->\n\n- A “fact”: @notes.md\n"
    for name, save in _SAVED_AS.items():
        files = {
            **{path: _binary(save(prose)) for path in ("ws/CLAUDE.md", INDEX)},
            "ws/notes.md": _binary(save("One.\nTwo.\n")),
            "ws/CLAUDE.local.md": {"text": "Local.\n"},
            "ws/.claude/rules/scoped.md": _binary(save('---\npaths:\n  - "src/**"\n---\nScoped.\n')),
            "ws/.claude/settings.json": _binary(save('{\n"claudeMdExcludes": ["**/*.local.md", "é"]\n}\n')),
        }
        yield {"group": "untidy files", "name": name, "files": files}
    for settings in _ODD_SETTINGS:
        text = json.dumps({"claudeMdExcludes": ["**/CLAUDE.md"], **settings})
        files = {
            "ws/CLAUDE.md": {"text": "Loads if those are void.\n"},
            "ws/.claude/settings.json": {"text": text},
        }
        yield {"group": "untidy settings", "name": json.dumps(settings), "files": files}
    for size in (_MOST_BYTES, _MOST_BYTES + 1):
        text = {"text": "Long.".ljust(size, "\n")}
        files = {"ws/CLAUDE.md": text, "ws/AGENTS.md": {"text": "Shared.\n"}, INDEX: text}
        yield {"group": "untidy files", "name": f"{size} bytes", "files": files}


def random_cases(seed: int, count: int) -> Iterator[Case]:
    for number in range(count):
        rng = random.Random(f"{seed} {number}")
        if number % 3 == 0:
            yield {"group": "random Markdown", "name": str(number), "files": _markdown_files(rng)}
        else:
            layout = _Layout(rng)
            yield {"group": "random folders", "name": str(number), "cwd": layout.cwd, "files": layout.files}


def _markdown_files(rng: random.Random) -> dict:
    """Each mention names a file of its own, so the prompt shows which ones were taken for imports."""
    files = {INDEX: {"text": texts.memory_index(rng)}}

    def next_import() -> str:
        name = f"i{len(files)}.md"
        files[f"ws/{name}"] = {"text": name}
        return name

    for number in range(20):
        files[f"ws/t{number}.md"] = {"text": texts.markdown(rng, next_import, 12)}
    return files | {"ws/CLAUDE.md": {"text": "\n".join(f"@t{number}.md" for number in range(20))}}


class _Layout:
    """Nested folders whose files import and link to one another, with settings at each level."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.files: dict[str, dict] = {}
        top = rng.choice(("ws", "ws", "ws", "home", "home/code/shop", "My Projects/café", "日本語/🍕"))
        self.folders = [top, f"{top}/a", f"{top}/a/b"]
        self.cwd = rng.choice(self.folders)
        sparseness = rng.choice((1, 1, 0.4))
        self.paths = [
            f"{folder}/{name}"
            for folder in self.folders
            for name, chance in _NAMES
            if self._chance(chance * sparseness)
        ]
        personal = ("home/.claude/CLAUDE.md", "home/.claude/rules/own.md", "home/mine.md", "outside/x.md")
        self.paths += [path for path in personal if self._chance(0.4) and path not in self.paths]
        self._add_roots()
        for path in self.paths:
            self._add_file(path)
        self._add_settings("home/.claude/settings.json", 0.6)
        for folder in self.folders:
            self._add_settings(f"{folder}/.claude/settings.json", 0.25)
            self._add_settings(f"{folder}/.claude/settings.local.json", 0.15)
        self._add_memory()

    def _chance(self, share: float) -> bool:
        return self.rng.random() < share

    def _add_roots(self) -> None:
        for depth, folder in enumerate(self.folders):
            if not self._chance(0.2 if depth else 0.8):
                continue
            if depth and self.folders[0] in self.files and self._chance(0.6):
                git_dir = f"{self.folders[0]}/.git/worktrees/w{depth}"
                self.files[f"{folder}/.git"] = {"text": f"gitdir: @ROOT@/{git_dir}\n"}
                pointers = {
                    "HEAD": "ref: refs/heads/w",
                    "commondir": "../..",
                    "gitdir": f"@ROOT@/{folder}/.git",
                }
                self.files |= {f"{git_dir}/{name}": {"text": f"{text}\n"} for name, text in pointers.items()}
            else:
                self.files[folder] = {"git": True}

    def _way_to_another(self, path: str) -> str:
        return os.path.relpath(self.rng.choice([*self.paths, "missing.md"]), os.path.dirname(path))

    def _add_file(self, path: str) -> None:
        rng = self.rng
        [kind] = rng.choices(
            ("text", "same text", "blank", "comment", "folder", "link"), (70, 8, 4, 3, 2, 12)
        )
        imports = [self._way_to_another(path).replace(" ", "\\ ") for _ in range(rng.choice((0, 0, 1, 2, 3)))]
        imports += ["~/mine.md"] * self._chance(0.1)
        text = texts.scope(rng) * self._chance(0.4 if "/rules/" in path else 0.1) + f"Text of {path}\n"
        self.files[path] = {
            "text": {"text": text + "".join(f"\n@{each}\n" for each in imports)},
            "same text": {"text": rng.choice(("Same.", "Same.\n\n", "<!-- c -->\nSame."))},
            "blank": {"text": rng.choice(("", " \n"))},
            "comment": {"text": "<!-- Nothing else. -->\n"},
            "folder": {"dir": True},
            "link": {"symlink": self._way_to_another(path)},
        }[kind]

    def _has_chain_of_links(self) -> bool:
        links = {path: spec["symlink"] for path, spec in self.files.items() if "symlink" in spec}
        return any(os.path.normpath(f"{path}/../{target}") in links for path, target in links.items())

    def _add_settings(self, path: str, chance: float) -> None:
        rng = self.rng
        # MemoryHub sees only the two ends of a chain of links, and Claude Code tries a rule on each step.
        permissions = {"deny": [] if self._has_chain_of_links() else [f"Read({rng.choice(_DENIALS)})"]}
        offers = (
            ("claudeMdExcludes", 0.25, rng.sample(_EXCLUDES, rng.randint(1, 2))),
            ("permissions", 0.3, rng.choice((permissions, {"blockReadsOutsideWorkingDirectories": True}))),
            (
                "pluginConfigs",
                0.5,
                {"agents-md@builtin": {"options": {"instructionFiles": rng.choice(_MODES)}}},
            ),
            ("enabledPlugins", 0.08, {"agents-md@builtin": self._chance(0.5)}),
            ("autoMemoryEnabled", 0.15, rng.choice((True, False, "no"))),
            ("autoMemoryDirectory", 0.2, rng.choice(("~/notes", f"@ROOT@/{self.cwd}/kept", "kept", ""))),
            ("env", 0.08, {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": rng.choice(("0", "1", "true", ""))}),
        )
        if self._chance(chance):
            chosen = {key: value for key, share, value in offers if self._chance(share)}
            self.files[path] = {"text": json.dumps(chosen, ensure_ascii=False) + "," * self._chance(0.04)}

    def _add_memory(self) -> None:
        # One dash for each UTF-16 unit.
        slugs = (re.sub("[^A-Za-z0-9]", "-", folder.replace("🍕", "--")) for folder in self.folders)
        stores = [f"home/.claude/projects/@ROOTSLUG@-{slug}/memory" for slug in slugs]
        for store in (*stores, "home/notes", f"{self.cwd}/kept"):
            if self._chance(0.8):
                self.files[f"{store}/MEMORY.md"] = {"text": f"- Kept in {store}\n"}
        approved = {"hasClaudeMdExternalIncludesApproved": True}
        projects = {f"@ROOT@/{folder}": approved for folder in self.folders if self._chance(0.3)}
        self.files["home/.claude.json"] = {"text": json.dumps({"projects": projects}, ensure_ascii=False)}
