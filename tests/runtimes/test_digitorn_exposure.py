import pytest

from memoryhub.files.source import Disk
from memoryhub.runtimes.digitorn.exposure import memory_writers, outside_inputs
from memoryhub.runtimes.digitorn.manifest import load
from tests.runtimes.helpers import manifest

BOTH = ["filesystem.write", "filesystem.edit"]


def loaded(tree, rest):
    return load(Disk(), f"{tree.add({'ws/app.yaml': manifest(rest)}).workspace}/app.yaml")


def writers(tree, rest, memory=".digitorn.md"):
    return [tool for tool, _ in memory_writers(loaded(tree, rest), f"/root-of-app/{memory}", "/root-of-app")]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("null", [*BOTH, "shell.bash"]),
        ("{default_policy: auto}", BOTH),
        ("{default_policy: approve}", BOTH),
        ("{default_policy: auto, max_risk_level: high}", [*BOTH, "shell.bash"]),
        ("{default_policy: block}", []),
        ("{default_policy: block, grant: [{module: filesystem, actions: [write]}]}", BOTH[:1]),
        ("{default_policy: auto, grant: [{module: filesystem, actions: [read]}]}", []),
        ("{default_policy: auto, approve: [{module: filesystem, actions: [write, edit]}]}", []),
        ("{default_policy: auto, deny: [{module: filesystem, actions: [write]}]}", BOTH[1:]),
        ("{default_policy: auto, deny: [{module: filesystem}]}", BOTH),
        ("{default_policy: auto, hidden_modules: [filesystem]}", []),
    ],
)
def test_policy_decides_who_writes_unasked(tree, policy, expected):
    assert (
        writers(tree, f"tools:\n  modules: {{filesystem: {{}}, shell: {{}}}}\n  capabilities: {policy}")
        == expected
    )


def test_filesystem_cannot_reach_the_apps_own_file_or_hidden_paths(tree):
    rest = "modules: {filesystem: {config: {hidden_paths: ['**/*.txt']}}}"
    names = (".digitorn.md", ".digitorn/apps/demo/.digitorn.md", "notes.txt")
    assert [writers(tree, rest, name) for name in names] == [BOTH, [], []]


def test_outside_inputs_leave_out_clocks_and_disabled_channels(tree):
    providers = "{a: {adapter: slack}, b: {adapter: email, enabled: false}, c: {adapter: cron}}"
    rest = "runtime: {triggers: [{type: http}, {type: cron}]}\n"
    rest += f"modules: {{channels: {{config: {{providers: {providers}}}}}}}"
    assert outside_inputs(loaded(tree, rest)) == ["http trigger", "slack channel"]
