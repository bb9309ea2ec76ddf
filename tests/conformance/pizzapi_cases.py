"""The folders in which PizzaPi's prompt is compared: recorded, untidy and random."""

import base64
import json
import random
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from tests.cases.sandbox import load_cases
from tests.conformance.saved_as import IN_UTF_8, in_windows_1252

# In every made-up text, so that none of it can hide behind a placeholder of the preview.
MARK = "zqz"
INDEX = "@STORE@/MEMORY.md"
CONFIG = "@WS@/.pizzapi/config.json"
OWN_CONFIG = "home/.pizzapi/config.json"
MOVED_AGENT_DIRS = {"~/agent": "home/agent", "agent": "@WS@/agent", "~/.pizzapi/in": "home/.pizzapi/in"}

_CONTEXT_NAMES = ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD", "agents.md")
_LOOSE_NAMES = ("a.md", "B.md", "10.md", "9.md", ".dot.md", "é.md", "🍕.md", "\uff5e.md", "a b.md", "c.MD")
_LOOSE_NAMES += ("AGENTS.md", "agents.md", "my-agents.md", "sub/a.md", "d.md/x", "e.txt", "f.md ", 'g&<".md')
_FOLDERS = (
    "ws",
    "home/.pizzapi/work/ws",
    "My Projects/café app",
    unicodedata.normalize("NFD", "Été/résumé"),
    " ws ",
    "日本語/🍕",
    'a&b\'s "x"',
)
_PIECES = (
    *"ab -#é日🍕\t\r\0\x1c\x85\xa0\u2028\u3000\ufeff\u202e",
    "word ",
    "$&",
    "@AGENTS.md",
    "</project-memory>",
)
_BAD_BYTES = (b"\xff", b"\xc3", b"\xe2\x82", b"\xf0\x9f\x8d", b"\xed\xa0\x80", b"\xc0\xaf", b"\x80")
_SAVED_AS = {
    **IN_UTF_8,
    "UTF-16 LE": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "Windows-1252": in_windows_1252,
    "stray spaces": lambda text: (" \n\t" + text.replace("\n", "  \n") + " \n\n").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
}


class Case(NamedTuple):
    group: str
    name: str
    files: dict[str, bytes | dict]  # Bytes, or a spec as in the recorded cases. @WS@ is the workspace.
    workspace: str = "ws"


def recorded_cases() -> Iterator[Case]:
    for case in load_cases("pizzapi", "inject"):
        spec = case["index"]
        data = spec and (base64.b64decode(spec["base64"]) if "base64" in spec else spec["text"].encode())
        yield Case("recorded indexes", case["name"], {} if data is None else {INDEX: data})


def _note(label: str) -> str:
    return f"# {MARK} {label}\n\n- Café “quotes” cost 5 €\n"


def _notes(*paths: str) -> dict[str, bytes]:
    return {path: _note(str(number)).encode() for number, path in enumerate(paths)}


def _json(**settings: object) -> bytes:
    return json.dumps(settings).encode()


def untidy_cases() -> Iterator[Case]:
    context = ("AGENTS.md", "@WS@/CLAUDE.md", "@WS@/.agents/a.md", "@WS@/.pizzapi/rules/a.md")
    context += ("home/.pizzapi/AGENTS.md", "home/.pizzapi/rules/a.md")
    trusted = {"home/.pizzapi/trust.json": {"text": '{"@ROOT@": true}'}}
    settings = {"appendSystemPrompt": _note("setting"), "sendAgentsMd": False}
    config = json.dumps(settings, indent=1, ensure_ascii=False)
    for name, save in _SAVED_AS.items():
        yield Case("untidy indexes", name, {INDEX: save(_note("index") * 70)})
        files = {
            path: save(_note("text")) for path in (*context, "@WS@/.pizzapi/SYSTEM.md", "@WS@/extra.txt")
        }
        yield Case("untidy context", name, files | trusted | {CONFIG: _json(appendSystemPrompt="extra.txt")})
        yield Case("untidy config", name, _notes(*context) | {CONFIG: save(config)})
    for name in ("memory.md", "MEMORY.MD", "MEMORY.md ", "MEMORY.md.txt", "MEMORY.md/inside"):
        yield Case("untidy indexes", f"named {name!r}", _notes(f"@STORE@/{name}"))
    for name in ("agents.md", "Agents.md", "AGENTS.MD", "Claude.md", "CLAUDE.MD", "AGENTS.md ", " AGENTS.md"):
        folders = ("", "@WS@/", "@WS@/.agents/", "@WS@/.pizzapi/rules/", "home/.pizzapi/")
        yield Case("untidy context", f"named {name!r}", _notes(*(folder + name for folder in folders)))
    odd_folders = _notes("@WS@/.Agents/a.md", "@WS@/.pizzapi/Rules/a.md", "@WS@/.PizzaPi/rules/a.md")
    yield Case("untidy context", "folders in other case", odd_folders)
    for name, text in {
        "comment": '// Ours\n{"sendAgentsMd": false}',
        "trailing comma": '{"sendAgentsMd": false,}',
        "repeated key": '{"sendAgentsMd": true, "sendAgentsMd": false}',
        "key in other case": '{"SendAgentsMD": false}',
        "key with a space": '{"sendAgentsMd ": false}',
        "quoted false": '{"sendAgentsMd": "false", "builtinSystemPrompt": "false"}',
        "zero for false": '{"sendAgentsMd": 0, "builtinSystemPrompt": 0}',
        "path with a space": '{"appendSystemPrompt": "CLAUDE.md "}',
        "blank prompts": '{"systemPrompt": " ", "appendSystemPrompt": " \\n"}',
        "prompt as a list": '{"systemPrompt": ["zqz one", "two"]}',
        "addition as a list": '{"appendSystemPrompt": ["zqz one", "two"]}',
        "prompts as other values": '{"systemPrompt": [["zqz", null], 1.0, true], "appendSystemPrompt": {}}',
        "numbers": '{"systemPrompt": 7, "appendSystemPrompt": 2.5, "builtinSystemPrompt": false}',
        "true for a prompt": '{"systemPrompt": true, "appendSystemPrompt": true}',
        "object for a prompt": '{"systemPrompt": {"text": "zqz"}}',
        "empty lists": '{"systemPrompt": [], "appendSystemPrompt": []}',
        "empty": "",
        "list": "[]",
        "null": "null",
    }.items():
        yield Case("untidy config", name, _notes(*context) | {CONFIG: text.encode()})
    other_case = {"@WS@/.pizzapi/Config.json": config.encode()}
    yield Case("untidy config", "named 'Config.json'", _notes(*context) | other_case)
    for name in ("BOM", "CRLF", "UTF-16 LE"):
        own = {OWN_CONFIG: _SAVED_AS[name](config)}
        yield Case("untidy config", f"the user's own, {name}", _notes(*context) | own)
    yield Case("untidy config", "the user's own, null", {OWN_CONFIG: b"null\n"})
    for name, start in {"plain": "", "bom": "\ufeff"}.items():
        trust = {"home/.pizzapi/trust.json": {"text": start + '{"@ROOT@": true}\r\n'}}
        yield Case("untidy config", f"trust.json, {name}", _notes("@WS@/.pizzapi/SYSTEM.md") | trust)
    for folder in _FOLDERS[1:]:
        files = _notes(INDEX, *context, "@WS@/mes règles.txt") | {
            CONFIG: _json(appendSystemPrompt="mes règles.txt")
        }
        yield Case("untidy folders", repr(folder), files, folder)
        yield Case("untidy folders", f"{folder!r} in git", files | {"@WS@": {"git": True}}, folder)


def random_cases(seed: int, count: int) -> Iterator[Case]:
    """Each case has an index near a cap, context files and settings, since a session takes a second."""
    for number in range(count):
        rng = random.Random(f"{seed}/{number}")
        files = {INDEX: _random_index(rng)} | _random_context(rng) | _random_settings(rng)
        yield Case("random", f"{seed}/{number}", files, rng.choice(_FOLDERS))


def _random_line(rng: random.Random) -> bytes:
    line = "".join(rng.choices(_PIECES, k=rng.randrange(12))).encode()
    return line + (rng.choice(_BAD_BYTES) if rng.random() < 0.05 else b"")


def _random_index(rng: random.Random) -> bytes:
    # The caps are spelled out: cases that followed MemoryHub's constants would follow a wrong one too.
    at_byte_cap = rng.random() < 0.6
    count = rng.choice((1, 30, 199, 200, 201)) if at_byte_cap else rng.randint(197, 203)
    newline = rng.choice((b"\n", b"\n", b"\r\n"))
    data = newline.join(_random_line(rng) for _ in range(count))
    if at_byte_cap:
        last = rng.choice("xé日🍕 \u3000").encode() * rng.randint(1, 4)
        room = 25_600 + rng.randint(-2, 6) - len(data.decode("utf-8", "replace").encode()) - len(last)
        data += b"x" * room + last
    return data + rng.choice((b"", newline))


def _random_context(rng: random.Random) -> dict[str, bytes | dict]:
    paths = ["@WS@/.pizzapi/SYSTEM.md", "@WS@/extra.txt", "@WS@/CLAUDE.local.md", "@WS@/below/AGENTS.md"]
    for folder in ("", "@WS@/", "home/.pizzapi/", *(f"{moved}/" for moved in MOVED_AGENT_DIRS.values())):
        paths += [folder + name for name in (*rng.sample(_CONTEXT_NAMES, 3), "SYSTEM.md")]
    for folder in ("@WS@/.agents", "@WS@/.pizzapi/rules", "home/.pizzapi/rules"):
        paths += [f"{folder}/{name}" for name in rng.sample(_LOOSE_NAMES, 5)]
    files: dict[str, bytes | dict] = {"linked.md": _note("linked").encode()}
    for number, path in enumerate(paths):
        saved = rng.choice(list(_SAVED_AS.values()))(_note(str(number))) + _random_line(rng)
        odd = (b"", b" \n", {"symlink": "@ROOT@/linked.md"}, {"symlink": "nowhere"}, {"dir": True})
        if rng.random() < 0.5:
            files[path] = rng.choice(odd) if rng.random() < 0.2 else saved
    if rng.random() < 0.5:
        files["home/.pizzapi/trust.json"] = {"text": json.dumps({"@ROOT@": rng.random() < 0.8})}
    return files | ({"@WS@": {"git": True}} if rng.random() < 0.3 else {})


def _random_settings(rng: random.Random) -> dict[str, bytes]:
    files = {}
    for path in (CONFIG, OWN_CONFIG):
        text = _note("setting")
        paths = ("extra.txt", "./extra.txt", f"{MARK}.txt") if path == CONFIG else ()
        choices = {
            "systemPrompt": (text, "", None, *paths[:1]),
            "appendSystemPrompt": (text, f" {text}\n", "", None, *paths),
            "builtinSystemPrompt": (False, False, True, None),
            "sendAgentsMd": (False, False, True, None),
            "agentDir": (*MOVED_AGENT_DIRS, ""),
        }
        if rng.random() < 0.7:
            files[path] = _json(
                **{key: rng.choice(some) for key, some in choices.items() if rng.random() < 0.35}
            )
    return files
