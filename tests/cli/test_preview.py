import json
import os
import subprocess
import sys

import pytest

from tests.runtimes.helpers import Tree, manifest


@pytest.fixture
def tree(tmp_path):
    return Tree(tmp_path)


def test_pizzapi_finds_the_store_from_a_subfolder_and_in_a_named_home(tree):
    tree.add({"ws": {"git": True}, "ws/api/a": "", "@STORE@/MEMORY.md": "own"})
    tree.add({f"other/.pizzapi/memory/{tree.store.name}/MEMORY.md": "other"})
    assert "\nown\n" in tree.run("preview", "pizzapi", "../ws/api").stdout
    assert "\nother\n" in tree.run("preview", "pizzapi", "../ws", "--pizzapi-home", "../other").stdout


def test_whole_adds_context_files_and_labelled_placeholders(tree):
    tree.add({"ws/AGENTS.md": "Use tabs."})
    plain, whole = (tree.run("preview", "pizzapi", "../ws", *more).stdout for more in ([], ["--whole"]))
    assert "Use tabs." not in plain
    assert whole.startswith("⟨the base prompt⟩") and "\nUse tabs.\n" in whole and plain in whole


def test_index_that_cannot_be_read_prints_nothing(tree):
    result = tree.add({"@STORE@/MEMORY.md": {"fifo": True}}).run("preview", "pizzapi", "../ws", exits=(2,))
    assert (result.stdout, result.stderr) == ("", f"Error: {tree.store}/MEMORY.md is not a regular file.\n")


def test_output_is_exact_in_any_locale_and_needs_no_django(tree):
    tree.add({"@STORE@/MEMORY.md": "é\r\n🍕"})
    command = [sys.executable, "-X", "importtime", "-m", "memoryhub", "preview", "pizzapi", tree.workspace]
    env = os.environ | {"HOME": str(tree.home), "LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, env=env, capture_output=True, check=True)
    assert done.stdout.startswith("\n\n<project-memory>\né\r\n🍕\n</project-memory>\n".encode())
    assert b" django" not in done.stderr


def test_digitorn_defaults_to_the_entry_agent_and_lists_the_others(tree):
    tree.add(
        {"ws/app.yaml": manifest("  - {id: second, system_prompt: Two}\nruntime: {entry_agent: second}")}
    )
    assert tree.run("preview", "digitorn", "../ws/app.yaml").stdout == "Two"
    refusal = tree.run("preview", "digitorn", "../ws/app.yaml", "--agent", "x", exits=(2,)).stderr
    assert "its agents are main, second" in refusal


def test_what_is_unknown_is_said_beside_the_text(tree):
    tree.add({"ws/app.yaml": manifest(prompt="{{env.TEAM}}")})
    unknown = tree.run("preview", "digitorn", "../ws/app.yaml", "--json")
    assert json.loads(unknown.stdout)["exact"] is False
    assert unknown.stderr.startswith("Not exact: No value is given for {{env.TEAM}}")
    given = tree.run("preview", "digitorn", "../ws/app.yaml", "--env", "TEAM=a=b")
    assert (given.stdout, given.stderr) == ("a=b", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            manifest("runtime:\n  project_memroy: a.md"),
            "app.yaml:9: 'project_memroy' is not a key under runtime; did you",
        ),
        (manifest("runtime:\n  project_memory: false"), "app.yaml:9: project_memory must be a string"),
        (manifest("context: {sections: []}"), "app.yaml:8: the Python runtime rejects context.sections"),
        ("", "app.yaml:1: its top level must be a mapping"),
    ],
)
def test_rejected_manifest_names_file_and_line(tree, text, message):
    assert (
        message
        in tree.add({"ws/app.yaml": text}).run("preview", "digitorn", "../ws/app.yaml", exits=(2,)).stderr
    )


def test_go_directive_is_a_labelled_placeholder(tree):
    tree.add({"ws/app.yaml": manifest("context: {sections: [{builtin: memory_index}]}")})
    tree.add({"ws/.digitorn/memory/MEMORY.md": "Notes"})
    result = tree.run("preview", "digitorn-go", "../ws/app.yaml", "--workdir", "../ws")
    assert result.stdout.startswith(
        "<system-reminder>\n## MEMORY.md\nNotes\n</system-reminder>\n\n⟨Digitorn's directive"
    )
    assert "Not exact" in result.stderr
