"""What the recordings leave out: files that load later, lines, and Markdown of the odder kinds."""

import pytest

from memoryhub.runtimes.claude_code.body import body_of
from memoryhub.runtimes.prompt import Fate, Origin
from tests.runtimes.claude_code.helpers import INDEX, USER_SETTINGS, claude, instruction_files
from tests.runtimes.helpers import link


def later(tree):
    return {tree.short(c.path): c.reason for c in claude.prompt(tree).candidates if c.fate is Fate.LATER}


def test_files_that_load_later_come_with_their_condition(tree):
    tree.add(
        {
            "ws/CLAUDE.md": "Root.",
            "ws/api/CLAUDE.md": "Later. @notes.md",
            "ws/api/notes.md": "Later.",
            "ws/.claude/rules/db.md": '---\npaths: ["db/**"]\n---\nLater.',
            "ws/.claude/agents/review.md": "---\nname: review\nmemory: project\n---\nReview.",
            "ws/.claude/agent-memory/review/MEMORY.md": "Later.",
        }
    )
    assert later(tree) == {
        "ws/api/CLAUDE.md": "loads once the agent reads a file in api/",
        "ws/api/notes.md": "loads once the agent reads a file in api/",
        "ws/.claude/rules/db.md": "loads once the agent reads a file that matches db/**",
        "ws/.claude/agent-memory/review/MEMORY.md": "loads when the subagent review runs",
    }
    assert "Later." not in claude.prompt(tree).text
    assert claude.prompt(tree, "ws/api").text.count("Later.") == 2


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, {"a/AGENTS.md", "a/b/AGENTS.md"}),
        ({"ws/CLAUDE.md": "Own."}, set()),
        ({"ws/a/CLAUDE.md": "Own."}, {"a/CLAUDE.md", "a/b/AGENTS.md"}),
        ({"ws/a/b/CLAUDE.local.md": "Own."}, {"a/AGENTS.md", "a/b/CLAUDE.local.md"}),
        (
            {"ws/a/CLAUDE.md": "Own.", USER_SETTINGS: instruction_files("claude-md-and-agents-md")},
            {"a/CLAUDE.md", "a/AGENTS.md", "a/b/AGENTS.md"},
        ),
    ],
)
def test_agents_md_of_a_subfolder_is_hidden_from_the_start_or_by_its_own_folder(tree, more, expected):
    tree.add({"ws/.claude": {"dir": True}, "ws/a/AGENTS.md": "One.", "ws/a/b/AGENTS.md": "Two.", **more})
    assert set(later(tree)) == {f"ws/{name}" for name in expected}


@pytest.mark.parametrize(
    ("more", "loads"),
    [
        ({"ws/.claude/rules/CLAUDE.md": "A rule."}, False),
        ({"ws/.claude/rules/a.md": "@../../docs/CLAUDE.md", "ws/docs/CLAUDE.md": "Docs."}, True),
        ({"home/.claude/CLAUDE.md": "Mine."}, True),
        ({"home/.claude/CLAUDE.md": "@../../ws/CLAUDE.md", "ws/CLAUDE.md": "Own."}, False),
    ],
)
def test_what_hides_agents_md(tree, more, loads):
    assert ("Shared." in claude.preview(tree.add({"ws/AGENTS.md": "Shared.", **more}))["injected"]) == loads


def test_agents_md_loads_though_a_held_back_rule_came_to_it_first(tree):
    tree.add({"ws/.claude/rules/a.md": "@../../AGENTS.md", "ws/AGENTS.md": "---\npaths: src\n---\nShared."})
    assert [file["text"] for file in claude.preview(tree)["files"]] == ["@../../AGENTS.md", "Shared."]


def test_agents_md_comes_before_a_rule_that_is_linked_into_a_subfolder(tree):
    tree.add(
        {"ws/AGENTS.md": "Shared.", "ws/docs/a.md": "Rule.", "ws/.claude/rules/a.md": link("../../docs/a.md")}
    )
    assert [file["text"] for file in claude.preview(tree)["files"]] == ["Shared.", "Rule."]


def test_each_import_knows_the_line_that_names_it(tree):
    tree.add(
        {"ws/CLAUDE.md": "---\na: b\n---\n<!-- c -->\n\n- See @a.md", "ws/a.md": "\n@b.md", "ws/b.md": "B"}
    )
    imports = [c for c in claude.prompt(tree).candidates if c.is_import]
    assert [(tree.short(c.named_at.path), c.named_at.line, tree.short(c.path)) for c in imports] == [
        ("ws/CLAUDE.md", 6, "ws/a.md"),
        ("ws/a.md", 2, "ws/b.md"),
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_cut_and_lines_are_those_of_the_file_though_a_comment_is_left_out(tree, newline):
    lines = ["<!-- Kept by the agent. -->", "", *(f"- Fact {n}" for n in range(1, 211))]
    prompt = claude.prompt(tree.add({INDEX: newline.join(lines)}))
    [index] = (each for each in prompt.candidates if each.cut)
    assert index.cut.line == 203
    assert (index.budgets[0].used, index.budgets[0].limit) == (210, 200)
    assert [segment.line for segment in prompt.segments if segment.origin is Origin.FILE] == [3]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("\ufeff**@a.md**", ["a.md"]),
        ("@a.md\\ *more*", ["a.md"]),
        ("[label]: <b>@a.md</b>", []),
        ("> Quoted\n\tand @a.md", None),
        ("> - Listed\nand @a.md", None),
        ("`a\n[b](c) **@a.md** ``", None),
        ("> - Listed\nand more\n\n<!-- A note. -->", None),
        ("> - Listed\nand more\n\n@a.md", ["a.md"]),
    ],
)
def test_odd_markdown_is_read_as_the_release_does_or_is_in_doubt(text, paths):
    body = body_of(text)
    assert ([mention.path for mention, _ in body.mentions] if body.is_exact else None) == paths
