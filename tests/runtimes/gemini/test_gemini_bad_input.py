import pytest

from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.survey import survey
from tests.runtimes.gemini.helpers import OWN_SETTINGS, RULES, TRUSTED, USER_SETTINGS, context, flaws, gemini
from tests.runtimes.helpers import link

MIB = 1024 * 1024
FORMATS = pytest.mark.parametrize("form", ["tree", "flat"])


@pytest.fixture(autouse=True)
def _trusted(tree):
    tree.add(TRUSTED)


@pytest.mark.parametrize("unit", ["A line of rules.\n", "x", "`", "` ", "@ ", "\n\n\nx"])
def test_two_mib_file_is_previewed_whole(tree, unit):
    text = unit * (2 * MIB // len(unit)) + "."
    found = gemini.preview(tree.add({"ws/GEMINI.md": text}))
    assert found["exact"] and not found["truncated"]
    assert [file["text"] for file in found["files"]] == [text.strip()]


def test_file_over_the_hubs_limit_is_named_and_leaves_its_preview_inexact(tree):
    [unknown] = gemini.reader(tree.add({"ws/GEMINI.md": "x" * 3 * MIB})).main_prompt.unknowns
    assert "GEMINI.md" in unknown and "limit" in unknown


@FORMATS
def test_import_cycle_ends(tree, form):
    tree.add({"ws/GEMINI.md": "@a.md", "ws/a.md": "First @b.md", "ws/b.md": "Second @a.md @b.md"})
    found = gemini.preview(tree.add({OWN_SETTINGS: context(importFormat=form)}))
    assert found["exact"]
    assert (found["injected"].count("First"), found["injected"].count("Second")) == (1, 1)


@FORMATS
def test_a_thousand_imports_all_load(tree, form):
    tree.add(
        {f"ws/docs/{n}.md": f"Rule {n}." for n in range(1000)} | {OWN_SETTINGS: context(importFormat=form)}
    )
    prompt = gemini.reader(
        tree.add({"ws/GEMINI.md": "".join(f"@docs/{n}.md\n" for n in range(1000))})
    ).main_prompt
    assert prompt.exact and prompt.text.count("Rule ") == 1000
    assert prompt.text == gemini.preview(tree)["injected"]


def test_flat_chain_of_a_thousand_imports_loads_to_its_end(tree):
    tree.add({f"ws/n{n}.md": f"@n{n + 1}.md" for n in range(1000)} | {"ws/n1000.md": "The end."})
    found = gemini.preview(tree.add({"ws/GEMINI.md": "@n0.md", OWN_SETTINGS: context(importFormat="flat")}))
    assert found["exact"] and "The end." in found["injected"]


def test_imports_that_multiply_are_given_up_and_it_says_so(tree):
    tree.add({f"ws/n{n}.md": f"@n{n + 1}.md " * 100 for n in range(5)} | {"ws/GEMINI.md": "@n0.md"})
    [unknown] = gemini.preview(tree)["unknowns"]
    assert "stopped following imports" in unknown
    assert [kind for kind, *_ in flaws(tree)] == ["broken-import"]


@pytest.mark.parametrize(
    "word", ["a" * 300, "a/" * 3000, "a\0b", "loop", "%00", "a%ffb"], ids=lambda w: w[:8]
)
def test_impossible_path_fails_as_an_import(tree, word):
    tree.add({"ws/GEMINI.md": f"@./{word}", "ws/loop": link("loop")})
    assert f"<!-- Import failed: ./{word} - " in gemini.preview(tree)["injected"]
    assert len(gemini.reader(tree).flaws[0].message) < 300


@pytest.mark.parametrize("path", [OWN_SETTINGS, USER_SETTINGS, RULES])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"context": {},\n}', "is not valid JSON"),
        ("", "is not valid JSON"),
        ('{"a": NaN}', "is not valid JSON"),
        ("{}".encode("utf-16"), "is not valid JSON"),
        ("\ufeff{}", "starts with a byte order mark"),
        ("[]", "is not a JSON object"),
    ],
)
def test_broken_json_stops_the_preview_with_file_and_cause(tree, path, content, cause):
    message = gemini.refusal(tree.add({"ws/GEMINI.md": "Hi", path: content}))
    assert "Gemini does not start" in message
    assert path.partition("/")[2] in message and cause in message
    assert gemini.reader(tree).main_prompt.stopped


def test_json_too_deep_to_read_is_not_taken_for_empty(tree):
    tree.add({OWN_SETTINGS: '{"a":' * 100_000 + "1" + "}" * 100_000})
    assert "nested too deeply" in gemini.refusal(tree)
    assert not gemini.reader(tree).main_prompt.exact


def test_pipe_is_not_waited_for(tree):
    assert "GEMINI.md is not a regular file" in gemini.refusal(tree.add({"ws/GEMINI.md": {"fifo": True}}))


@pytest.mark.parametrize("rules", [TRUSTED[RULES], "{}"], ids=["trusted", "untrusted"])
def test_loop_of_links_stops_gemini_only_in_the_start_folder(tree, rules):
    tree.add({"ws/GEMINI.md": link("GEMINI.md"), "ws/api/GEMINI.md": "Hi", RULES: rules})
    assert "Gemini does not start, because GEMINI.md" in gemini.refusal(tree)
    assert flaws(tree) == [("ignored-setting", "ws/GEMINI.md", None)]
    assert gemini.preview(tree, "ws/api")["exact"]


def test_loop_of_links_under_a_name_that_the_setting_lacks_is_skipped(tree):
    tree.add({"ws/GEMINI.md": link("GEMINI.md"), "ws/AGENTS.md": "Hi"})
    found = gemini.preview(tree.add({OWN_SETTINGS: context(fileName="AGENTS.md")}))
    assert [file["text"] for file in found["files"]] == ["Hi"]


def test_start_folder_is_searched_under_its_decoded_name(tree):
    tree.add({"ws/GEMINI.md": "Root", "ws/a%20b/GEMINI.md": "Escaped", "ws/a b/GEMINI.md": "Decoded"})
    found = gemini.preview(tree, "ws/a%20b")
    assert [file["text"] for file in found["files"]] == ["Root", "Decoded"]
    [missed] = (each for each in found["candidates"] if each["path"].endswith("a%20b/GEMINI.md"))
    assert missed["fate"] == "passed" and "% escapes" in missed["reason"]
    assert gemini.reader(tree, "ws/a%20b").main_prompt.text == found["injected"]


def test_repository_with_an_escape_in_its_name_loads_nothing_of_its_own(tree):
    tree.add({"My%20Shop": {"git": True}, "My%20Shop/GEMINI.md": "Hi"})
    [workspace] = gemini.workspaces(tree, "My%20Shop")
    prompt = survey(Disk(), workspace, Bounds()).reader("gemini").main_prompt
    assert (prompt.text, prompt.exact) == ("", True)
    assert any("% escapes" in each.reason for each in prompt.candidates)
