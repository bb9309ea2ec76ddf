import pytest

from tests.runtimes.codex.helpers import OWN_CONFIG, REMEMBERING, SUMMARY, TRUST, TRUSTED, USER_CONFIG, codex
from tests.runtimes.helpers import link

MIB = 1024 * 1024


@pytest.fixture(autouse=True)
def _project(tree):
    tree.add(TRUSTED | {"ws/AGENTS.md": "Root."})


@pytest.mark.parametrize("unit", ["A line of rules.\n", "x", "@a\n", "é"])
def test_two_mib_file_is_cut_at_the_budget(tree, unit):
    text = unit * (2 * MIB // len(unit.encode()))
    found = codex.preview(tree.add({"ws/AGENTS.md": text}))
    assert found["exact"] and found["truncated"]
    assert [file["text"] for file in found["files"]] == [text.encode()[:32_768].decode()]
    assert codex.prompt(tree).text == found["injected"]


def test_two_mib_summary_keeps_both_ends(tree):
    [summary, _] = codex.preview(tree.add(REMEMBERING | {SUMMARY: "a" * MIB + "z" * MIB}))["files"]
    assert summary["text"] == "a" * 5000 + "…521788 tokens truncated…" + "z" * 5000


def test_file_over_the_hubs_limit_is_named_and_leaves_its_preview_inexact(tree):
    [unknown] = codex.prompt(tree.add({"ws/AGENTS.md": "x" * 3 * MIB})).unknowns
    assert "AGENTS.md" in unknown and "limit" in unknown
    assert codex.preview(tree)["exact"]


def test_a_thousand_lines_that_look_like_imports_are_sent_as_they_are(tree):
    text = "".join(f"@docs/{n}.md\n" for n in range(1000)) + "@AGENTS.md\n"
    tree.add({f"ws/docs/{n}.md": f"Rule {n}." for n in range(1000)} | {"ws/AGENTS.md": text})
    assert [file["text"] for file in codex.preview(tree)["files"]] == [text]
    assert {each[0] for each in codex.findings(tree)} == {"broken-import"}


@pytest.mark.parametrize("path", [OWN_CONFIG, USER_CONFIG])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a = 1\nb =\n", "is not valid TOML (line 2)"),
        ("a = 1\na = 2\n", "is not valid TOML (line 2)"),
        ('a = """' + "x" * MIB, "is not valid TOML"),
        ("a = " + "[" * 100_000, "is not valid TOML"),
        ("a = " + "9" * 100_000, "is not valid TOML"),
        ("a = 1".encode("utf-16"), "is not UTF-8"),
        ("project_doc_max_bytes = -1", "project_doc_max_bytes to something other than a whole number"),
        ("memories = true", "sets memories to something other than a table"),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_broken_settings_stop_the_preview_with_file_and_cause(tree, path, content, cause):
    message = codex.refusal(tree.add({path: content}))
    assert "Codex does not start" in message and len(message) < 500
    assert path.partition("/")[2] in message and cause in message
    assert codex.prompt(tree).stopped and not codex.prompt(tree).exact


@pytest.mark.parametrize("name", ["gone.md", "blank.md", "utf-16.md", ".", "a\\u0000b"])
def test_base_prompt_that_codex_cannot_take_stops_the_preview(tree, name):
    tree.add({"ws/.codex/blank.md": " \n", "ws/.codex/utf-16.md": "Hi".encode("utf-16")})
    tree.add({OWN_CONFIG: f'model_instructions_file = "{name}"'})
    assert "names a model_instructions_file that" in codex.refusal(tree)
    assert codex.prompt(tree).stopped


def test_broken_settings_of_an_untrusted_project_are_passed_over(tree):
    assert "Root." in codex.preview(tree.add({USER_CONFIG: "", OWN_CONFIG: "broken ="}))["injected"]


@pytest.mark.parametrize("entry", ["", link(".codex"), link("gone")], ids=["file", "loop", "dangling"])
def test_dot_codex_that_is_no_folder_is_passed_over(tree, entry):
    assert "Root." in codex.preview(tree.add({"ws/.codex": entry}))["injected"]
    assert codex.findings(tree) == []


def test_settings_with_thousands_of_projects_are_read(tree):
    others = "".join(TRUST.replace("/ws", f"/other/{n}") for n in range(5000))
    tree.add({USER_CONFIG: (others + TRUST).replace("\n", "\r\n"), OWN_CONFIG: "project_doc_max_bytes = 2"})
    assert [file["text"] for file in codex.preview(tree)["files"]] == ["Ro"]


@pytest.mark.parametrize("path", ["ws/AGENTS.override.md", "home/.codex/AGENTS.md"])
def test_pipe_is_not_waited_for(tree, path):
    assert [file["text"] for file in codex.preview(tree.add({path: {"fifo": True}}))["files"]] == ["Root."]
