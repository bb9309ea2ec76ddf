"""Which apps can write their own memory, and that the finding's advice ends it."""

import re

import pytest
import yaml

from memoryhub.audit.finding import Severity
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import memory_writers, outside_inputs
from tests.audit.project import Project, manifest, sections

RULE = "agent-writable-memory"
NOTES = {".digitorn.md": "Be kind.\n", ".digitorn/memory/tone.md": "Be kind.\n"}
FILESYSTEM = ["filesystem.write", "filesystem.edit", "filesystem.multi_edit", "filesystem.delete"]
ALL_OF_GO = "{filesystem: {}, http: {}, bash: {}, web: {}, shell: {}}"


def tools(modules, policy):
    return f"tools:\n  modules: {modules}\n  capabilities: {policy}\n"


def go(modules, policy="null", rest=""):
    return sections("builtin: memory_index", before=tools(modules, policy)) + rest


def python(modules, policy="null"):
    return manifest(tools(modules, policy))


def app_of(tmp_path, text, files=None):
    (app,) = Project(tmp_path, {"app.yaml": text} | NOTES | (files or {})).survey().readers_of(App)
    return app


def writers(app):
    return [tool for tool, _ in memory_writers(app.manifest, app.main_prompt.memory[0].path, app.root.path)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            python("{filesystem: {}}", "{default_policy: auto, approve: [{module: filesystem}]}"),
            FILESYSTEM[:2],
        ),
        (
            python("{shell: {constraints: {allowed_actions: [bash]}}}", "{default_policy: block}"),
            ["shell.bash"],
        ),
        (python("{filesystem: {constraints: {allowed_actions: [read]}}}"), []),
        (python("{web: {}}", "{}"), []),
        (python("{web: {}}", "{default_policy: auto}"), ["web.download"]),
        (python("{filesystem: {constraints: {blocked_actions: [write]}}}"), ["filesystem.edit"]),
        (
            python("{filesystem: {}}", "{hidden_actions: [{module: filesystem, actions: [edit]}]}"),
            FILESYSTEM[:1],
        ),
        (python("{filesystem: {}}", "{default_policy: block, grant: [{module: filesystem}]}"), []),
        (go(ALL_OF_GO), [*FILESYSTEM, "http.download"]),
        (go(ALL_OF_GO, "{}"), []),
        (go(ALL_OF_GO, "{default_policy: auto, max_risk_level: high}"), [*FILESYSTEM, "http.download"]),
        (go(ALL_OF_GO, "{default_policy: auto, max_risk_level: low, grant: [bash]}"), ["bash.run"]),
        (go(ALL_OF_GO, "{default_policy: auto, deny: [{module: workspace}], hidden_modules: [http]}"), []),
        (go(ALL_OF_GO, "{grant: [filesystem], approve: [filesystem.write]}"), FILESYSTEM[1:]),
        (go(ALL_OF_GO, "{grant: [{module: filesystem, tools: [write], actions: [edit]}]}"), FILESYSTEM[:2]),
        (go("{workspace: {}}", "{default_policy: auto, grant: [filesystem.read]}"), FILESYSTEM),
        (go("{filesystem: {hidden_paths: ['**'], constraints: {allowed_actions: [read]}}}"), FILESYSTEM),
        (go("{}", "{grant: [filesystem]}"), []),
        (
            go("{}", rest="modules: {filesystem: {}}\ncapabilities: {grant: [filesystem.edit]}"),
            FILESYSTEM[1:2],
        ),
        (go("{filesystem: {}}", "{}", "capabilities: {default_policy: auto}"), []),
        (go(ALL_OF_GO, rest="    modules: [{filesystem: [read, write]}, web]\n"), FILESYSTEM[:1]),
        (go("{filesystem: {}}", rest="    capabilities: {deny: [filesystem]}\n"), FILESYSTEM),
    ],
)
def test_each_runtime_has_its_own_policy(tmp_path, text, expected):
    assert writers(app_of(tmp_path, text)) == expected


@pytest.mark.parametrize(
    ("policy", "permissions", "expected"),
    [
        (
            "{default_policy: block}",
            "{allow: ['filesystem.write(docs/*)', 'bash.run:ls']}",
            [FILESYSTEM[0], "bash.run"],
        ),
        ("{default_policy: auto}", "{approve: [filesystem], deny: [http.download]}", []),
        ("null", "{allow: [web.search]}", []),
    ],
)
def test_a_chats_folder_adds_permissions_on_go(tmp_path, policy, permissions, expected):
    settings = {".digitorn/settings.yaml": f"permissions: {permissions}"}
    assert writers(app_of(tmp_path, go(ALL_OF_GO, policy), settings)) == expected


@pytest.mark.parametrize(
    ("constraints", "reaches"),
    [("{}", False), ("{allowed_paths: [/srv]}", True), ("{unrestricted: true}", True)],
)
def test_go_stays_in_the_workdir_unless_a_constraint_widens_it(tmp_path, constraints, reaches):
    app = app_of(tmp_path, go(f"{{filesystem: {{constraints: {constraints}}}}}"))
    assert bool(list(memory_writers(app.manifest, "/srv/notes.md", "/work"))) is reaches


def test_go_starts_only_some_channels_and_no_trigger(tmp_path):
    providers = (
        "{a: {adapter: slack}, b: {adapter: rss, enabled: false}, c: {adapter: cron}, d: {adapter: webhook}}"
    )
    modules = f"{{filesystem: {{}}, channels: {{config: {{providers: {providers}}}}}}}"
    text = go(modules, rest="runtime: {triggers: [{type: http}]}")
    assert outside_inputs(app_of(tmp_path, text).manifest) == ["webhook channel"]
    assert Project(tmp_path / "again", {"app.yaml": text} | NOTES).places(RULE) == [
        ("app.yaml", 5, Severity.WARNING)
    ]


@pytest.mark.parametrize("files", [{}, {".digitorn/memory": {"dir": True}}])
def test_a_go_app_can_create_memory_that_it_does_not_have_yet(tmp_path, files):
    (finding,) = Project(tmp_path, {"app.yaml": go("{filesystem: {}}")} | files).findings(RULE)
    assert "can create its own memory, .digitorn/memory" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        python("{filesystem: {}, workspace: {}, shell: {}, http: {}, web: {}}"),
        python("{filesystem: {}}", "{default_policy: auto, approve: [{module: filesystem}]}"),
        python("{shell: {constraints: {allowed_actions: [bash]}}}", "{default_policy: block}"),
        manifest(
            "modules: {filesystem: {}}\ncapabilities: {grant: [{module: filesystem, actions: [write]}]}\n"
        ),
        go(ALL_OF_GO),
        go(ALL_OF_GO, "{default_policy: auto, grant: [bash.run, workspace.write]}"),
        sections(
            "builtin: memory_index", before="modules: {workspace: {}}\ncapabilities: {grant: [workspace]}\n"
        ),
    ],
)
def test_following_the_advice_protects_the_file(tmp_path, text):
    project = Project(tmp_path, {"app.yaml": text} | NOTES)
    (finding,) = project.findings(RULE)
    entries, place = re.match(r"Add (.*) to ([\w.]+)\.approve\.", finding.fix).groups()
    data = holder = yaml.safe_load(text)
    for key in place.split("."):
        holder[key] = holder.get(key) or {}
        holder = holder[key]
    holder["approve"] = [*holder.get("approve", []), *yaml.safe_load(f"[{entries}]")]
    assert all(entry["actions"] for entry in yaml.safe_load(f"[{entries}]"))
    (app,) = project.add({"app.yaml": yaml.safe_dump(data)}).survey().readers_of(App)
    assert (writers(app), project.findings(RULE)) == ([], [])


def test_a_go_finding_keeps_the_fingerprint_that_it_was_released_with(tmp_path):
    files = {
        "app.yaml": sections("file: NOTES.md", before="modules: {filesystem: {}}\n"),
        "NOTES.md": "Be kind.\n",
    }
    assert [finding.fingerprint for finding in Project(tmp_path, files).findings(RULE)] == [
        "be248cc245f50a8f2e86fe5fffa00fea"
    ]
