"""The folders in which Codex's prompt is compared: untidy and random."""

import base64
import json
import os
import random
from collections.abc import Iterator

from tests.cases.sandbox import Case
from tests.conformance.saved_as import IN_UTF_8, in_windows_1252

USER_CONFIG, CONFIG = "home/.codex/config.toml", "ws/.codex/config.toml"
SUMMARY = "home/.codex/memories/memory_summary.md"
TRUST = '[projects."@ROOT@/ws"]\ntrust_level = "trusted"\n'

_SAVED_AS = {
    **IN_UTF_8,
    "UTF-16": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "Windows-1252": in_windows_1252,
}
_ODD_SETTINGS = (
    "project_doc_max_bytes = -1",
    "project_doc_max_bytes = 5.0",
    "project_doc_max_bytes = true",
    "project_doc_max_bytes = 0x0_5",
    "project_doc_max_bytes = 9223372036854775807",
    "project_doc_max_bytes = 9223372036854775808",
    "project_doc_max_bytes = 5\nproject_doc_max_bytes = 6",
    'project_doc_fallback_filenames = "TEAM.md"',
    "project_doc_fallback_filenames = [1]",
    'project_root_markers = ".git"',
    'project_root_markers = [""]',
    'developer_instructions = ["a"]',
    'developer_instructions = " "',
    'developer_instructions = "\\e\\x41\\U0001F355"',
    'developer_instructions = """\r\na\\\r\n  b\r\nc\\\\\r\n"""""',
    "developer_instructions = '''\r\na\\\r\n\"b\"'''",
    '"developer_instructions" = "quoted key"',
    '[tui]\ndeveloper_instructions = "in a table"',
    'instructions = ""',
    'instructions = " "',
    "instructions = 1",
    'model_instructions_file = ""',
    'model_instructions_file = "."',
    'model_instructions_file = "missing/../../AGENTS.md"',
    'profile = "work"\n[profiles.work]\ndeveloper_instructions = "work"',
    '[profiles.work]\ndeveloper_instructions = "work"',
    "features = { memories = true,\n}",
    "memories = true",
    'features.memories = "yes"',
    "features.memory_tool = true",
    "features.memory_tool = false\nfeatures.memories = true",
    "features.memories = true\nmemories.use_memories = 0",
    'features.memories = true\nmemories.version = "v3"',
    'projects = "all"',
    '[projects."@ROOT@/other"]\ntrust_level = "maybe"',
    '[projects."@ROOT@/ws/app"]\ntrust_level = "untrusted"',
    '[projects."@ROOT@/ws/app"]',
    "unknown_key = 1",
    "broken =",
)
_LOUD = 'developer_instructions = "Linked."\nmodel_instructions_file = "base.md"\nfeatures.memories = true\n'
_ELSEWHERE = {
    "elsewhere/config.toml": {"text": _LOUD + TRUST},
    "elsewhere/base.md": {"text": "Base, elsewhere."},
    "elsewhere/AGENTS.md": {"text": "Instructions, elsewhere."},
    "elsewhere/memory_summary.md": {"text": "Summary, elsewhere."},
}
# Each of these places is in turn a link, a folder and so on, where Codex expects something else.
_PLACES = {
    "home/.codex/memories": "elsewhere",
    USER_CONFIG: "elsewhere/config.toml",
    "home/.codex/AGENTS.override.md": "elsewhere/AGENTS.md",
    SUMMARY: "elsewhere/memory_summary.md",
    "ws/.codex": "elsewhere",
    CONFIG: "elsewhere/config.toml",
    "ws/.codex/base.md": "elsewhere/base.md",
    "ws/app/.git": "ws/.git",
}
_WORKSPACES = ("ws", "ws", "ws", "home", "home/code/shop", "My Projects/café", 'a&b\'s "x"', "日本語/🍕")
_FALLBACKS = ("TEAM.md", "CLAUDE.md", ".rules", "agents.md", "règles.md")
_PIECES = (*"ab -#é日🍕\t\r\n\n\0\x1c\x85\xa0\u2028\u3000\ufeff", "word ", "@TEAM.md", "</INSTRUCTIONS>")
_BLANKS = ("", "\n", " \t\r\n", "\u3000\x85", "\ufeff", "\x1c")  # The last two are not blank to Codex.
_BAD_BYTES = (b"\xff", b"\xc3", b"\xe2\x82", b"\xf0\x9f\x8d", b"\xed\xa0\x80", b"\xc0\xaf", b"\x80")


def _binary(data: bytes) -> dict:
    return {"base64": base64.b64encode(data).decode()}


def untidy_cases() -> Iterator[Case]:
    def case(group: str, name: str, files: dict) -> Case:
        usual = {"ws": {"git": True}, "ws/AGENTS.md": {"text": "Root.\n"}, SUMMARY: {"text": "Summary.\n"}}
        return {"group": group, "name": name, "cwd": "ws/app", "files": usual | files}

    base_file = {"text": f'model_instructions_file = "base.md"\nfeatures.memories = true\n{TRUST}'}
    for name, save in _SAVED_AS.items():
        prose = _binary(save(" \n# Café\n\n- A “fact”.\n"))
        for path in ("home/.codex/AGENTS.md", "ws/app/AGENTS.md", "home/.codex/base.md", SUMMARY):
            files = {USER_CONFIG: base_file, "home/.codex/base.md": {"text": "Base."}, path: prose}
            yield case("untidy files", f"{path} in {name}", files)
        settings = _binary(save('# Café\ndeveloper_instructions = """\nOne.\nTwo.\n"""\n'))
        for trust in (TRUST, ""):
            title = f"{'trusted' if trust else 'untrusted'} settings in {name}"
            yield case("untidy files", title, {USER_CONFIG: {"text": trust}, CONFIG: settings})
    for text in _ODD_SETTINGS:
        yield case("untidy settings", f"the user's {text!a}", {USER_CONFIG: {"text": text}})
        yield case(
            "untidy settings", f"a project's {text!a}", {USER_CONFIG: {"text": TRUST}, CONFIG: {"text": text}}
        )
    yield from _odd_places()


def _odd_places() -> Iterator[Case]:
    usual = {
        "ws": {"git": True},
        "ws/AGENTS.md": {"text": "Root.\n"},
        "ws/app/AGENTS.md": {"text": "App.\n"},
        "ws/.codex/base.md": {"text": "The project's base."},
        "home/.codex/base.md": {"text": "The user's base."},
        "home/.codex/AGENTS.md": {"text": "Mine."},
        CONFIG: {"text": _LOUD},
        USER_CONFIG: {"text": f"features.memories = true\n{TRUST}"},
        SUMMARY: {"text": "Summary.\n"},
    }
    for place, target in _PLACES.items():
        files = {path: spec for path, spec in usual.items() if not f"{path}/".startswith(f"{place}/")}
        kinds = {
            "a link": {"symlink": f"@ROOT@/{target}"},
            "a dangling link": {"symlink": "missing"},
            "a loop": {"symlink": os.path.basename(place)},
            "a folder": {"dir": True},
            "an empty file": {"text": ""},
        }
        for kind, spec in kinds.items():
            laid_out = files | _ELSEWHERE | {place: spec}
            yield {"group": "untidy places", "name": f"{place} is {kind}", "cwd": "ws/app", "files": laid_out}


def random_cases(seed: int, count: int) -> Iterator[Case]:
    for number in range(count):
        layout = _Layout(random.Random(f"{seed} {number}"))
        yield {"group": "random", "name": str(number), "cwd": layout.cwd, "files": layout.files}


class _Layout:
    """Nested folders with instructions and settings, and a Codex home that knows some of them."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.files: dict[str, dict] = {}
        top = rng.choice(_WORKSPACES)
        self.folders = [top, f"{top}/a", f"{top}/a/é b", f"{top}/a/é b/c"]
        self.cwd = rng.choice(self.folders + self.folders[2:])
        self.usual_size = rng.choice((40, 40, 400, 20_000))
        self._add_roots()
        for folder in self.folders:
            for name, chance in (
                ("AGENTS.md", 0.7),
                ("AGENTS.override.md", 0.2),
                *((n, 0.3) for n in _FALLBACKS),
            ):
                if self._chance(chance):
                    self._add_file(f"{folder}/{name}", self.usual_size)
            if self._chance(0.4):
                self._add_settings(f"{folder}/.codex")
        self._add_home()

    def _chance(self, share: float) -> bool:
        return self.rng.random() < share

    def _add_roots(self) -> None:
        for depth, folder in enumerate(self.folders):
            if self._chance(0.15):
                self.files[f"{folder}/.hg"] = self.rng.choice(({"dir": True}, {"text": ""}))
            if not self._chance(0.12 if depth else 0.9):
                continue
            kind = self.rng.choice(("repository",) * 4 + ("worktree", "worktree", "submodule", "empty"))
            if kind == "repository":
                self.files[folder] = {"git": True}
            elif kind == "empty":
                self.files[f"{folder}/.git"] = {"dir": True}
            else:
                git_dir = f"main/.git/{'worktrees' if kind == 'worktree' else 'modules'}/w{depth}"
                self.files["main"] = {"git": True}
                self.files[f"{folder}/.git"] = {"text": f"gitdir: @ROOT@/{git_dir}\n"}
                pointers = {
                    "HEAD": "ref: refs/heads/w",
                    "commondir": "../..",
                    "gitdir": f"@ROOT@/{folder}/.git",
                }
                for name, text in pointers.items():
                    if self._chance(0.9):
                        self.files[f"{git_dir}/{name}"] = {"text": f"{text}\n"}

    def _text(self, size: int) -> str:
        pieces = self.rng.choice((_PIECES, "é日🍕", "ab \n"))
        text = "".join(self.rng.choices(pieces, k=size)).encode()[:size].decode(errors="ignore")
        return self.rng.choice(_BLANKS) + text + self.rng.choice(_BLANKS) if self._chance(0.4) else text

    def _content(self, size: int) -> dict:
        data = self._text(size).encode()
        if self._chance(0.1):
            at = self.rng.randint(0, len(data))
            data = data[:at] + self.rng.choice(_BAD_BYTES) + data[at:]
        return _binary(data)

    def _add_file(self, path: str, most_bytes: int) -> None:
        rng, name = self.rng, os.path.basename(path)
        [kind] = rng.choices(("text", "blank", "folder", "link", "odd link", "pipe"), (70, 10, 3, 8, 5, 1))
        content = self._content(rng.randint(1, most_bytes))
        if kind == "link":
            target = f"elsewhere/{len(self.files)}.md"
            self.files[target] = content
            content = {"symlink": os.path.relpath(target, os.path.dirname(path))}
        self.files[path] = {
            "blank": {"text": rng.choice(_BLANKS)},
            "folder": {"dir": True},
            "odd link": {
                "symlink": rng.choice((name, "missing", "..", "AGENTS.md", f"../{name}", "TEAM.md/x"))
            },
            "pipe": {"fifo": True},
        }.get(kind, content)

    def _add_settings(self, folder: str, trust: str = "") -> None:
        rng = self.rng
        base = rng.choice(("base.md", "../base.md", "~/base.md", f"@ROOT@/{folder}/base.md"))
        offers = (
            ("project_doc_max_bytes", 0.45, rng.choice((0, *rng.choices(range(self.usual_size * 2), k=9)))),
            (
                "project_doc_fallback_filenames",
                0.5,
                rng.sample((*_FALLBACKS, " TEAM.md ", "", "a/TEAM.md"), 3),
            ),
            (
                "project_root_markers",
                0.15,
                rng.sample((".git", ".hg", "TEAM.md", "a/.hg"), rng.randint(0, 2)),
            ),
            ("developer_instructions", 0.3, self._text(rng.choice((0, 20, 20)))),
            ("instructions", 0.12, self._text(rng.choice((0, 20, 20)))),
            ("model_instructions_file", 0.12, base),
            ("features.memories", 0.5, self._chance(0.85)),
            ("memories.use_memories", 0.1, self._chance(0.5)),
        )
        chosen = {key: value for key, chance, value in offers if self._chance(chance)}
        if "model_instructions_file" in chosen and self._chance(0.9):
            path = {"~/base.md": "home/base.md", "../base.md": f"{os.path.dirname(folder)}/base.md"}.get(
                base, f"{folder}/base.md"
            )
            self.files[path] = self._content(30)
        text = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in chosen.items())
        self.files[f"{folder}/config.toml"] = {"text": text + trust + "broken\n" * self._chance(0.02)}

    def _add_home(self) -> None:
        rng = self.rng
        for name in ("AGENTS.md", "AGENTS.override.md"):
            if self._chance(0.35):
                self._add_file(f"home/.codex/{name}", 60)
        if self._chance(0.7):
            self.files[SUMMARY] = self._content(rng.choice((0, 50, rng.randint(9_990, 10_012), 25_000)))
        trust = ""
        for depth, folder in enumerate([*self.folders, "main"]):
            if self._chance(0.65 if depth in (0, 4) else 0.2):
                key = json.dumps(f"@ROOT@/{folder}{'/' * self._chance(0.05)}", ensure_ascii=False)
                level = rng.choice(('trust_level = "trusted"',) * 8 + ('trust_level = "untrusted"', ""))
                trust += f"[projects.{key}]\n{level}\n"
        if self._chance(0.9):
            self._add_settings("home/.codex", trust)
