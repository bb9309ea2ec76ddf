import pytest

from tests.runtimes.claude_code.helpers import INDEX, OWN_SETTINGS, STATE, USER_SETTINGS, claude, settings
from tests.runtimes.helpers import link

MIB = 1024 * 1024


@pytest.mark.parametrize("unit", ["A line of rules.\n", "x", "`", "- A point, with @param.\n", "<!--"])
def test_two_mib_file_is_previewed_whole(tree, unit):
    text = unit * (2 * MIB // len(unit)) + "."
    found = claude.preview(tree.add({"ws/CLAUDE.md": text}))
    assert [file["text"] for file in found["files"]] == [text] and not found["truncated"]


@pytest.mark.parametrize("unit", ["> ", "- ", "[", "*a "])
def test_two_mib_of_markup_around_an_import_is_given_up_and_it_says_so(tree, unit):
    [unknown] = claude.preview(tree.add({"ws/CLAUDE.md": unit * (2 * MIB // len(unit)) + " @a.md"}))[
        "unknowns"
    ]
    assert "CLAUDE.md has markup so intricate" in unknown


def test_two_mib_index_is_cut(tree):
    found = claude.preview(tree.add({INDEX: "- A fact\n" * (2 * MIB // 9)}))
    assert found["exact"] and found["truncated"]
    assert "WARNING: MEMORY.md is 233016 lines and 2MB" in found["injected"]


def test_file_that_the_runtime_skips_for_its_size_is_a_finding(tree):
    assert claude.preview(tree.add({"ws/CLAUDE.md": "x" * (4 * MIB + 1)}))["files"] == []
    assert "unloaded-instructions" in [rule for rule, *_ in claude.findings(tree)]


def test_import_cycle_ends(tree):
    found = claude.preview(
        tree.add({"ws/CLAUDE.md": "@a.md", "ws/a.md": "@b.md", "ws/b.md": "@a.md @CLAUDE.md"})
    )
    assert [tree.short(file["path"]) for file in found["files"]] == ["ws/CLAUDE.md", "ws/a.md", "ws/b.md"]
    assert claude.findings(tree) == []


def test_a_thousand_imports_all_load(tree):
    tree.add({f"ws/docs/{n}.md": f"Rule {n}." for n in range(1000)})
    prompt = claude.prompt(tree.add({"ws/CLAUDE.md": "".join(f"@docs/{n}.md\n" for n in range(1000))}))
    assert prompt.exact and prompt.text.count("Rule ") == 1000
    assert prompt.text == claude.preview(tree)["injected"]


def test_endless_imports_are_given_up_and_it_says_so(tree):
    tree.add({"ws/CLAUDE.md": "".join(f"@word{n}\n" for n in range(20_000))})
    assert "follows only 5,000 imports" in " ".join(claude.preview(tree)["unknowns"])
    assert [rule for rule, *_ in claude.findings(tree)].count("broken-import") == 1


@pytest.mark.parametrize("word", ["a" * 300, "a/" * 3000, "a\0b", "loop", "pipe"], ids=lambda word: word[:8])
def test_impossible_import_loads_nothing(tree, word):
    tree.add({"ws/CLAUDE.md": f"@./{word}", "ws/loop": link("loop"), "ws/pipe": {"fifo": True}})
    assert len(claude.preview(tree)["files"]) == 1
    assert all(len(flaw.message) < 300 for flaw in claude.reader(tree).flaws)


def test_rules_that_link_to_their_own_folder_load_once(tree):
    tree.add({"ws/.claude/rules/a.md": "A rule.", "ws/.claude/rules/again": link(".")})
    assert [file["text"] for file in claude.preview(tree)["files"]] == ["A rule."]


@pytest.mark.parametrize("path", [OWN_SETTINGS, USER_SETTINGS, STATE])
@pytest.mark.parametrize(
    "text",
    ['{"claudeMdExcludes": ["**"],}', '{"claudeMdExcludes": ["**"], "a": NaN}', "[]", "[" * 100_000, b"\xff"],
    ids=lambda text: repr(text[-8:]),
)
def test_broken_json_is_passed_over_as_the_runtime_does(tree, path, text):
    tree.add({"ws/CLAUDE.md": "Rules.", path: text})
    assert [file["text"] for file in claude.preview(tree)["files"]] == ["Rules."]
    assert [rule for rule, *_ in claude.findings(tree)] == ["ignored-setting"] * (path == OWN_SETTINGS)


def test_pattern_that_is_not_modelled_leaves_the_preview_inexact(tree):
    tree.add({"ws/CLAUDE.md": "Rules.", OWN_SETTINGS: settings(claudeMdExcludes=["**/!(a).md"])})
    [unknown] = claude.preview(tree)["unknowns"]
    assert "claudeMdExcludes" in unknown
