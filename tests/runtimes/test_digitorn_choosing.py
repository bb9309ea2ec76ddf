"""Which of Digitorn's two runtimes a manifest is taken for."""

import pytest

from memoryhub.runtimes.adapter import Given
from tests.runtimes.helpers import GIT, manifest

GO, PYTHON = "digitorn-go", "digitorn"
FOR_GO, FOR_PYTHON, UNMARKED = manifest("    max_tool_iterations: 5\n"), manifest("variables: {}"), manifest()
DATED = manifest("    prompt: Help.\n")
NAMELESS = UNMARKED.replace("  name: Demo\n", "")


def policy(text):
    return manifest(f"tools: {{modules: {{filesystem: {{}}}}, capabilities: {text}}}")


def reader_of(tree, text, others=None, given=None):
    tree.add(GIT | {"ws/app.yaml": text} | {f"ws/{name}": each for name, each in (others or {}).items()})
    return next(
        r for r in tree.survey(given=given).readers if r.manifest_path == f"{tree.workspace}/app.yaml"
    )


@pytest.mark.parametrize(
    "text",
    [
        *(manifest(f"{key}: null") for key in ("context", "requirements", "documents")),
        *(manifest(f"runtime: {{{key}: 1}}") for key in ("default_mode", "max_stop_retries", "workbench")),
        *(manifest(f"    {key}\n") for key in ("prompt: a", "context: {}", "modules: {web: []}")),
        manifest("    capabilities: {default_policy: auto}\n"),
        UNMARKED.replace("model: m", "model: m, kind: chat"),
        UNMARKED.replace("name: Demo", "name: Demo\n  mode: chat"),
        NAMELESS,
        *map(
            policy, ("{rate_limits: {}}", "{grant: [filesystem]}", "{deny: [{module: web, tools: [fetch]}]}")
        ),
        manifest("modules: {bash: {}}"),
        manifest("tools: {modules: {pieces: {}}, capabilities: {grant: [{module: shell, actions: [bash]}]}}")
        + "\nrequirements: []",
    ],
)
def test_a_key_that_only_go_accepts(tree, text):
    reader = reader_of(tree, text, {".digitorn.md": "Be kind."})
    assert (reader.runtime.id, reader.error) == (GO, None)
    assert (reader.main_prompt.text, reader.main_prompt.exact) == ("", True)


@pytest.mark.parametrize(
    "text",
    [
        *(manifest(f"{key}: {{}}") for key in ("execution", "variables", "channels", "include")),
        manifest("runtime: {workspace_mode: auto}"),
        policy("{grant: [{module: shell, actions: [bash]}]}"),
        policy("{grant: [{module: web, actions: [download]}]}"),
    ],
)
def test_a_key_that_only_python_accepts_outweighs_the_neighbours(tree, text):
    reader = reader_of(tree, text, {"a.yaml": FOR_GO, "b.yaml": FOR_GO, ".digitorn.md": "Be kind."})
    assert (reader.runtime.id, reader.main_prompt.exact) == (PYTHON, True)
    assert "Be kind." in reader.main_prompt.text


def test_a_key_in_an_agents_own_file_counts_though_another_file_is_broken(tree):
    reader = reader_of(tree, UNMARKED, {"agents/a.yaml": "[", "agents/b.yaml": "{id: b, prompt: Hello}"})
    assert (reader.runtime.id, [prompt.agent for prompt in reader.prompts]) == (GO, ["main", "b"])


@pytest.mark.parametrize(
    ("others", "runtime", "exact"),
    [
        ({}, PYTHON, True),
        ({"a/app.yaml": FOR_PYTHON}, PYTHON, True),
        ({"a/app.yaml": FOR_GO, "b/app.yaml": UNMARKED, "c/app.yaml": "app: {app_id: ["}, GO, False),
        ({"a.yaml": FOR_GO, "b.yaml": FOR_GO, "c.yaml": FOR_PYTHON}, GO, False),
        ({"a.yaml": FOR_GO, "b.yaml": FOR_PYTHON}, PYTHON, False),
        ({"a.yaml": DATED}, GO, False),
        ({"a.yaml": DATED, "b.yaml": DATED, "c/app.yaml": FOR_PYTHON}, PYTHON, True),
        # A slip, and a key that Python's earlier releases had, do not turn a repository over to Go.
        ({"a.yaml": NAMELESS, "b.yaml": manifest("runtime: {workbench: true}")}, PYTHON, True),
    ],
)
def test_an_unmarked_manifest_follows_its_neighbours(tree, others, runtime, exact):
    reader = reader_of(tree, UNMARKED, others)
    assert (reader.runtime.id, reader.main_prompt.exact) == (runtime, exact)


def test_the_nearest_neighbours_count(tree):
    files = {"old/a": FOR_PYTHON, "old/b": UNMARKED, "new/a": FOR_GO, "new/b": FOR_GO, "new/c": UNMARKED}
    tree.add(GIT | {f"ws/{name}/app.yaml": text for name, text in files.items()})
    found = {tree.short(r.manifest_path): r.runtime.id for r in tree.survey().readers if r.manifest_path}
    assert (found["ws/old/b/app.yaml"], found["ws/new/c/app.yaml"]) == (PYTHON, GO)


def test_a_missing_name_among_python_apps_is_a_mistake(tree):
    reader = reader_of(tree, NAMELESS, {"a.yaml": FOR_PYTHON})
    assert (reader.runtime.id, reader.error.reason) == (PYTHON, "app.name is required")


def test_keys_of_both_runtimes_are_rejected(tree):
    assert (
        "'variables' is not a key" in reader_of(tree, FOR_PYTHON + "\ncontext: {sections: []}").error.reason
    )
    assert "only the Go runtime" in reader_of(tree, FOR_PYTHON + "\nmodules: {bash: {}}").error.reason


def test_what_a_person_says_wins(tree):
    told = reader_of(tree, UNMARKED, {"a.yaml": FOR_GO}, Given(runtime=PYTHON))
    assert (told.runtime.id, told.main_prompt.exact) == (PYTHON, True)
    told = reader_of(tree, UNMARKED, given=Given(runtime=GO))
    assert (told.runtime.id, told.main_prompt.exact) == (GO, True)
    assert "max_tool_iterations" in reader_of(tree, FOR_GO, given=Given(runtime=PYTHON)).error.reason
