"""Hostile and mangled workspaces get a refusal that names the file, and never a crash."""

import json
import os
import random

import pytest
import yaml

from memoryhub.files.errors import HubError
from memoryhub.files.source import Disk
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import memory_writers, outside_inputs
from memoryhub.runtimes.digitorn.manifest import is_manifest
from memoryhub.runtimes.digitorn.switch import with_memory_setting
from memoryhub.runtimes.prompt import text_of
from tests.runtimes.helpers import GIT, manifest

ALIASES = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
MERGES = "".join(f"  a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12))
VARIABLES = "".join(f"  v{n}: '" + ("{{v" + str(n + 1) + "}}") * 30 + "'\n" for n in range(8))
REFUSED = {
    "alias-bomb": (manifest(f"ui:\n  a0: &a0 x\n{ALIASES}"), "too large once its aliases"),
    "merge-bomb": (manifest(f"ui:\n  a0: &a0 {{k: v}}\n{MERGES}"), "too large once its aliases"),
    "alias-cycle": (manifest("ui: &a {b: *a}"), "invalid YAML"),
    "list-cycle": (manifest("ui: &a [*a]"), "invalid YAML"),
    "nesting": (manifest("ui: " + "[" * 100_000), "levels deep"),
    "template-bomb": (manifest(f"variables:\n{VARIABLES}  v8: ''\n", "{{v0}}"), "expand beyond"),
    "file-read-often": (manifest(prompt="{{prompt.blank}}" * 5000), "expand beyond"),
    "winding-path": (manifest(prompt="{{prompt." + "a/../" * 20_000 + "blank}}"), "expand beyond"),
    "many-agents": (manifest("".join(f"  - id: a{n}\n" for n in range(200))), "limit of 200 agents"),
    "many-fragments": (manifest(f"include: {{agents: [{'f.yaml, ' * 201}]}}"), "limit of 200 agents"),
    "many-sections": (
        manifest(f"context: {{sections: [{{files: [{'a, ' * 201}]}}]}}"),
        "limit of 200 sections",
    ),
    "long-number": (manifest("ui: " + "1:" * 100_000 + "1"), "number is too long"),
    "bad-date": (manifest("ui: 2030-13-45"), "a date cannot be read"),
    "bad-number": (manifest("ui: 0x_"), "cannot be read"),
    "many-images": (manifest(prompt="{{prompt.images}}"), "2,000 images"),
    "python-tag": (manifest("ui: !!python/name:os.getcwd"), "invalid YAML"),
    "control-character": (manifest("ui: \x01"), "U+0001"),
    "not-utf-8": (manifest().encode("utf-16"), "looks like UTF-16"),
    "too-large": (manifest("#" * (1 << 20)), "the limit is 1 MiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_manifest_is_refused_with_the_cause(tree, name):
    text, cause = REFUSED[name]
    tree.add({"ws/app.yaml": text, "ws/prompts/blank.md": " " * 1_000_000, "ws/f.yaml": ""})
    tree.add({"ws/prompts/images.md": "![](a)" * 2001})
    [reader] = tree.survey().readers
    assert tree.short(reader.error).startswith("ws/app.yaml")
    assert cause in reader.error.reason


@pytest.mark.parametrize("piece", ["{", "{{\n", "{{ ", "{{a\n", "![", "<img ", "---\n", "\n"], ids=ascii)
def test_long_run_in_a_prompt_file_passes_through(tree, piece):
    text = f"a{piece * 100_000}z\nb}}}}"
    tree.add({"ws/app.yaml": manifest(prompt="{{prompt.p}}"), "ws/prompts/p.md": text})
    assert tree.app().prompts[0].text == text


def test_long_runs_of_braces_are_no_manifest(tree):
    tree.add({"ws/a.yaml": ("app: " + "{" * 4000 + "\n") * 250 + "app_id"})
    assert not is_manifest(Disk(), f"{tree.workspace}/a.yaml")


@pytest.mark.parametrize("name", ["app.yaml", ".digitorn.md", "prompts/p.md"])
@pytest.mark.parametrize("kind", ["pipe", "sparse"])
def test_pipe_or_huge_file_is_refused_unread(tree, name, kind):
    tree.add({"ws/app.yaml": manifest(prompt="{{prompt.p}}"), "ws/.digitorn.md": "a", "ws/prompts/p.md": "a"})
    path = tree.workspace / name
    if kind == "pipe":
        path.unlink()
        os.mkfifo(path)
    else:
        os.truncate(path, 1 << 30)
    result = tree.run("preview", "digitorn", tree.workspace / "app.yaml", exits=(2,))
    assert result.stdout == ""
    assert name in result.stderr or "no file for 'p'" in result.stderr


PYTHON_APP = """
app: {app_id: demo, name: Demo, version: '1'}
runtime: {project_memory: auto, workdir: '{{v}}', workdir_mode: auto, entry_agent: a,
  triggers: [{type: http}]}
execution: {workspace: x}
dev: {variables: {v: '@ROOT@/ws'}, include: {agents: [f.yaml]}}
agents: [{id: a, role: specialist, system_prompt: '{{app.id}}',
  capabilities: [s], instructions: {capabilities: [s]}}]
tools:
  modules: {filesystem: {config: {hidden_paths: [a]}}, workspace: {config: {agent_root: a}},
    channels: {config: {providers: {a: {adapter: b}}}}}
  capabilities: {max_risk_level: low, grant: [{module: filesystem, actions: [write]}], hidden_modules: [a]}
"""
GO_APP = """
app: {app_id: demo, name: Demo}
runtime: {workdir_mode: fixed, workdir: '@ROOT@/ws'}
dev: {variables: {v: a}, include: {agents: [f.yaml]}}
agents: [{id: a, role: b, system_prompt: '{{v}}', prompt: a, modules: [{filesystem: [write]}],
  context: {sections: [{id: x, text: a, priority: 1}]}}]
tools:
  modules: {filesystem: {constraints: {allowed_paths: [a]}},
    channels: {config: {providers: {a: {adapter: rss}}}}}
  capabilities: {default_policy: auto, max_risk_level: low,
    grant: [bash, {module: filesystem, tools: [write]}]}
context:
  sections: [{id: x, title: a, file: a.md, files: [a.md], optional: true},
    {dir: skills, writable: true, when: agent.id == a},
    {builtin: memory_index}, {template: '{{user.name}}'}]
"""
ODD_VALUES = [
    None,
    True,
    0,
    1.5,
    "",
    "/",
    "..",
    "\0",
    "\ud800",
    "x" * 300,
    "{{",
    "{{v}}",
    [],
    [None],
    [[]],
    {},
    {1: 2},
    {None: []},
    b"a",
    {"a"},
]
ODD_VALUES += [
    "{{" + name + key + "}}"
    for name in ("prompt.", "asset.", "behavior.", "env.")
    for key in ("\0", "/", "x" * 300)
]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@pytest.mark.parametrize("original", [PYTHON_APP, GO_APP], ids=["python", "go"])
def test_any_value_anywhere_gives_a_prompt_or_a_refusal(tree, original):
    tree.add(GIT | {"ws/skills/s.md": "a", "ws/f.yaml": "id: b", "ws/a.md": "a", "ws/.digitorn.md": "a"})
    rng, outcomes = random.Random(1), set()
    for _ in range(200):
        data = json.loads(json.dumps(yaml.safe_load(tree.fill(original))))
        for node, key in rng.sample(list(places(data)), 2):
            node[key] = rng.choice(ODD_VALUES)
        text = yaml.safe_dump(data, sort_keys=False).encode()
        for reader in tree.add({"ws/app.yaml": text}).survey().readers:
            outcomes.add(type(reader.error).__name__)
            assert "".join([str(reader.error), *(text_of(p.whole) for p in reader.prompts)]).encode()
            if isinstance(reader, App):
                outside_inputs(reader.manifest)
                list(memory_writers(reader.manifest, "/a/.digitorn.md", "/a"))
        try:
            assert b"N.md" in with_memory_setting("app.yaml", text, "N.md")
        except HubError:
            outcomes.add("Rejected")
    assert outcomes == {"NoneType", "Rejected"}
