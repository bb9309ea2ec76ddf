"""Cases in the form of tests/cases/digitorn.json, without expectations: the release supplies those."""

import base64
import json
from collections.abc import Iterator
from itertools import product
from random import Random

import yaml

from tests.cases.sandbox import Case
from tests.conformance.saved_as import IN_UTF_8, in_windows_1252

BRAIN = {"provider": "ollama", "model": "m"}
MANIFEST = """\
# Café's helper
app:
  app_id: demo
  name: Démo
runtime:
  project_memory: auto
agents:
  - id: main
    brain: {provider: ollama, model: m}
    system_prompt: |
      You are {{app.name}}.

      {{prompt.style}}
"""
FILES = {
    "app.yaml": MANIFEST,
    ".digitorn.md": "# Notes\n\n- The café’s till closes at 18:00.\n",
    "prompts/style.md": "---\ntitle: Style\n---\n\nBe brief, à la carte.\n",
    "agents/second.yaml": "id: second\nbrain: {provider: ollama, model: m}\nsystem_prompt: >\n  Olé\n  now\n",
}
SAVED_AS = {
    **IN_UTF_8,
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 BE without a BOM": lambda text: text.encode("utf-16-be"),
    "Windows-1252": in_windows_1252,
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "trailing tabs": lambda text: text.replace("\n", "\t\n").encode(),
    "blank lines around": lambda text: f"\n \n{text}\n \n".encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "indented": lambda text: "".join(f"  {line}" for line in text.splitlines(True)).encode(),
    "tabs for spaces": lambda text: text.replace("  ", "\t").encode(),
    "no-break spaces": lambda text: text.replace(": ", ":\xa0").encode(),
    "spaces before colons": lambda text: text.replace(":", " :").encode(),
    "Ctrl-Z at the end": lambda text: f"{text}\x1a".encode(),
}
FOLDERS = ("ws", "My Projects/café", "cafe\u0301 (copy) ", "项目 #2")
RETYPED = (
    *(("auto", new) for new in ("Auto", "AUTO", "' auto'", "'auto '", "“auto”", "False", "Off", "NULL")),
    *(("auto", new) for new in (".Digitorn.md", ".\\.digitorn.md", "./.digitorn.md", "auto # default")),
    *(("project_memory", new) for new in ("Project_Memory", "project-memory", "'project_memory '")),
    *(("project_memory: auto", f"workdir_mode: {new}") for new in ("None", "'none '", "none")),
    *(("prompt.style", new) for new in (" prompt.style ", "prompt. style", "Prompt.style", "prompt.Style")),
    *(("demo", new) for new in ("Demo", "'demo '", "démo app")),
    *((key, key.title()) for key in ("app:", "runtime:", "agents:", "name:", "system_prompt", "id: main")),
    ("system_prompt", "system-prompt"),
    ("system_prompt", "prompt"),
    ("id: main", "id: ' main'"),
    ("id: main", "id: Main Agent"),
    ("id: main", "id: '{{app.id}}'"),
    ("id: main", "id: ''"),
    ("demo", "''"),
    ("app.name", "_app_name"),
    *(("runtime:", f"{block}\nruntime:") for block in ("dev:", "dev: {Include: {}}", "dev: {variables: }")),
    *(("runtime:", f"{block}\nruntime:") for block in ("dependencies:", "dependencies: {Variables: {}}")),
    *(("runtime:", f"{block}\nruntime:") for block in ("execution:", "include:", "include: {agents: }")),
    ("    brain:", "    context: {sections: []}\n    brain:"),
    ("    brain:", "    instructions: {Capabilities: [a]}\n    brain:"),
    ("    brain:", "    capabilities:\n    brain:"),
    ("  name:", "  version: 1.0\n  name:"),
    ("  name:", "  Version: '1'\n  name:"),
)


def _spec(content: str | bytes | dict) -> dict:
    if isinstance(content, bytes):
        return {"base64": base64.b64encode(content).decode()}
    return {"text": content} if isinstance(content, str) else content


def _case(name: str, files: dict, folder: str = "ws") -> Case:
    placed = {f"{folder}/{path}": _spec(content) for path, content in files.items()}
    return {"name": name, "files": placed, "manifest": f"{folder}/app.yaml"}


def untidy_cases() -> Iterator[Case]:
    for (path, text), (way, save) in product(FILES.items(), SAVED_AS.items()):
        yield _case(f"{path} saved with {way}", FILES | {path: save(text)})
    for way, save in SAVED_AS.items():
        long = FILES[".digitorn.md"] * 100
        yield _case(f"memory over the cap saved with {way}", FILES | {".digitorn.md": save(long)})
    for path in list(FILES)[1:]:
        stem, _, ending = path.rpartition(".")
        for renamed in (path.upper(), path.title(), f"{stem}.{ending.upper()}", f"{path} ", f"{path}.txt"):
            files = {renamed if name == path else name: text for name, text in FILES.items()}
            yield _case(f"{path} named {renamed!r}", files)
    for stray in ("._second.yaml", ".hidden.yaml", "second.yaml~", "second copy.yaml", "empty.yaml"):
        content = {"._": b"\0\5\x16\7", "em": ""}.get(stray[:2], FILES["agents/second.yaml"])
        yield _case(f"a stray agents/{stray}", FILES | {f"agents/{stray}": content})
    for folder in FOLDERS:
        yield _case(f"in {folder!r}", FILES, folder)
        text = MANIFEST.replace("project_memory: auto", f"workdir: '@ROOT@/{folder}'")
        yield _case(f"workdir {folder!r}", FILES | {"app.yaml": text}, folder)
    for old, new in RETYPED:
        yield _case(f"{old!r} typed as {new!r}", FILES | {"app.yaml": MANIFEST.replace(old, new)})


def unchecked_cases() -> Iterator[Case]:
    """Faults that MemoryHub says it accepts, so that the count shows if it still does."""
    for name, text in {
        "no brain": MANIFEST.replace("    brain: {provider: ollama, model: m}\n", ""),
        "unknown module": MANIFEST + "tools: {modules: {teleport: {}}}\n",
        "bad hook": MANIFEST.replace("project_memory: auto", "hooks: [{id: 1}]"),
        "bad greeting": MANIFEST + "ui: {greeting: [1]}\n",
    }.items():
        yield _case(name, FILES | {"app.yaml": text})


WORDS = ("note", "é", "字", "😀", " ", "\t", "\xa0", "\u2028", "\x1c", "\x85", "\ufeff", "{{v}}", "# ", "\0")
PINS = (
    *("auto", "auto", "", "N.md", "N.md", "docs/é n.md", "./N.md", "N.md/", "docs/../N.md", "ghost/../N.md"),
    *("../other/N.md", "@ROOT@/other/N.md", "link.md", "docs", "missing.md", "off", "{{v}}", "~/N.md", None),
)
WORKDIRS = (
    *("", ".", "docs", "../other", "@ROOT@/other", "@ROOT@/other/", "@ROOT@/missing", "~", "{{dir}}"),
    *("{{env.DIR}}", "{{env.UNSET}}", "{{env.PWD}}", "{{sys.cwd}}/docs", "{{env.UNSET ?? ''}}", " "),
)
TEMPLATES = (
    *("Be brief.", " ", "\n", "\n\n", "é", "{WORKSPACE}", "{", "}", "{{v}}", "{{ v }}", "{{nested}}"),
    *("{{app.id}}", "{{app.name}}", "{{app.version}}", "{{app.author}}", "{{env.TEAM}}", "{{secret.TEAM}}"),
    *("{{env.UNSET}}", "{{ secret.UNSET }}", "{{env.UNSET ?? 'd'}}", '{{env.TEAM ?? "d"}}', "{{sys.cwd}}"),
    *("{{env.UNSET ?? v}}", "{{event.x}}", "{{v | upper}}", "{{skill.s}}", "{{asset.logo}}", "{{\nv\n}}"),
    *("{{behavior.b}}", "![a](assets/logo.png)", '<img src="../assets/logo.png">', "---\n", "{{env.BRACES}}"),
)
RISKY_TEMPLATES = (
    *("{{", "}}", "{{}}", "{{ }}", "{{none}}", "{{a.b}}", "{{v ?? 'd'}}", "{{v | nope}}", "{{'text'}}"),
    *("{{include:behavior/b.yaml}}", "{{asset_b64.logo}}", "{{prompt.missing}}", "{{prompt.p}}", "{{v.x}}"),
    *(
        "{{app.nope}}",
        "{{sys.nope}}",
        "{{v[0]}}",
        "{{event}}",
        "{{{v}}}",
        "{{V}}",
        "{{_app_id}}",
        "{{ | upper}}",
    ),
)


def _memory(rng: Random, label: str) -> bytes | dict:
    if rng.random() < 0.15:
        return rng.choice([b"", b" \r\n", b"\xef\xbb\xbf", {"dir": True}, {"symlink": "nowhere"}])
    size = rng.choice([40, rng.randint(3995, 4005), rng.randint(3995, 4005), rng.randint(4000, 13_000)])
    line = rng.choice([5, 50, 3000])
    text = label + "".join(rng.choices([*WORDS, "\n"], [line / len(WORDS)] * len(WORDS) + [1], k=size))
    text = text[: size - 1] + "z"
    if size > 4000 and rng.random() < 0.5:
        at = rng.randint(3997, 4001)
        text = f"{text[:at]}\n{text[at + 1 :]}"
    data = _saved(rng, rng.choice(["", "\n", " \u3000"]) + text + rng.choice(["", "\n", "\n\n "]), 0.4)
    return data[:20] + b"\xf0\x9f\xff" + data[20:] if rng.random() < 0.1 else data


def _saved(rng: Random, text: str, untidy: float) -> bytes:
    return SAVED_AS[rng.choice(list(SAVED_AS)) if rng.random() < untidy else "UTF-8"](text)


def _template(rng: Random, *more: str) -> str:
    pieces = rng.choices([*TEMPLATES, *more], k=rng.randint(0, 6))
    if rng.random() < 0.1:
        pieces.insert(rng.randint(0, len(pieces)), rng.choice(RISKY_TEMPLATES))
    return "".join(pieces)


def _agent(rng: Random, name: str) -> dict:
    agent = {"id": name, "brain": BRAIN, "system_prompt": _template(rng, *["{{prompt.p}}"] * 6)}
    skills = {"capabilities": rng.choices(["s", "empty"], k=rng.randint(0, 2))}
    return agent | rng.choice([{}, {}, {}, skills, {"instructions": skills}])


def _put(rng: Random, data: dict, spellings: list[str], values: tuple) -> None:
    """Under none of its spellings, or one, or two that compete."""
    for spelling in rng.sample(spellings, rng.choice([0, 0, 1, 1, 1, 2])):
        block, _, key = spelling.rpartition(".")
        (data.setdefault(block, {}) if block else data)[key] = rng.choice(values)


def _spellings(*keys: str) -> list[str]:
    return [f"{block}.{key}" for block in ("runtime", "execution") for key in keys]


def random_case(rng: Random, name: str) -> Case:
    folder = rng.choice(["ws", "ws", "my café"])
    app_id = rng.choice(["demo", "demo", "demo", "Demo.2", "a/b", "..", "é x", ""])
    variables = {"v": "V", "nested": "<{{v}}{{env.TEAM}}>", "dir": "@ROOT@/other"}
    data = {"app": {"app_id": app_id, "name": "Demo"}, "agents": [_agent(rng, "main")]}
    data |= rng.choice([{"dev": {"variables": variables}}, {"variables": variables}])
    _put(rng, data, ["app.version", "app.author"], ("2.0", "", "{{v}}"))
    _put(rng, data, ["variables", "dependencies.variables"], (variables | {"v": "old"},))
    _put(rng, data, _spellings("project_memory"), PINS)
    _put(rng, data, _spellings("workdir", "workspace"), WORKDIRS)
    _put(
        rng, data, _spellings("workdir_mode", "workspace_mode"), ("auto", "auto", "fixed", "required", "none")
    )
    front = rng.choice(["", "", "---\na: 1\n---\n\n", "---\nvariables_required: [v]\n---\n"])
    files = {
        "prompts/p" + rng.choice([".md", ".en.md", ".txt", ""]): _saved(rng, front + _template(rng), 0.2),
        "prompts/p.prompt": "Second choice",
        "skills/s.md": "Do it, {{v}}.\n",
        "skills/empty.md": "\n",
        "assets/logo.png": b"\x89PNG",
        "behavior/b.yaml": "rule: [é, no, 1.0]",
        "link.md": {"symlink": "../other/N.md"},
    }
    for fragment in rng.sample(["agents/b.yaml", "agents/a.yml", "more/c.yaml"], rng.choice([0, 0, 1, 2])):
        agent = _agent(rng, fragment.partition("/")[2][0])
        files[fragment] = yaml.safe_dump(rng.choice([agent, [agent]]))
        if rng.random() < 0.3:
            _put(rng, data, ["dev.include", "include"], ({"agents": [fragment]}, {"agents": "more"}, {}))
    style = {"default_flow_style": rng.choice([False, None]), "allow_unicode": rng.random() < 0.5}
    # On one line each, since a folded @ROOT@ would not be filled in.
    text = yaml.safe_dump(data, sort_keys=rng.random() < 0.5, width=10_000, **style)
    files["app.yaml"] = json.dumps(data) if rng.random() < 0.1 else text
    case = _case(name, files, folder)
    for root, path in product(
        (folder, "other", "home"),
        (".digitorn.md", f".digitorn/apps/{app_id}/.digitorn.md", "N.md", "docs/é n.md", "docs/.digitorn.md"),
    ):
        if rng.random() < (0.35 if "apps" in path else 0.8):
            case["files"][f"{root}/{path}"] = _spec(_memory(rng, root))
    env = {"TEAM": rng.choice(["support", ""]), "DIR": "@ROOT@/other", "BRACES": "{{v}}"}
    return case | {"cwd": rng.choice(["home", "other", folder]), "env": env}
