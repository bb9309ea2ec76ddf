"""The files and settings that precede memory in PizzaPi's prompt."""

import json

import pytest

from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Scope
from memoryhub.runtimes.pizzapi.adapter import session_prompt
from memoryhub.runtimes.prompt import Origin, text_of
from memoryhub.runtimes.workspace import Workspace
from tests.runtimes.helpers import link

CONFIG = "ws/.pizzapi/config.json"
IN_ORDER = [
    "home/.pizzapi/AGENTS.md",
    "home/.pizzapi/rules/a.md",
    "CLAUDE.md",
    "ws/AGENTS.override.md",
    "ws/AGENTS.md",
    "ws/.agents/.notes.md",
    *(f"ws/.pizzapi/rules/{name}.md" for name in ("Z", "a", "🍕", "\uff5e")),
]
NEVER = [
    "ws/CLAUDE.md",
    "ws/CLAUDE.local.md",
    "ws/api/AGENTS.md",
    "ws/.agents/sub/a.md",
    "ws/.agents/a.MD",
    ".agents/a.md",
]


def prompt_of(tree, root="ws"):
    workspace = Workspace(tree.store.name, tree.pizzapi_home, str(tree.root / root))
    return session_prompt(Scope(workspace, Disk(), Disk()))[0]


def loaded(tree, root="ws"):
    return [tree.short(s.path) for s in prompt_of(tree, root).before if s.origin is Origin.FILE]


def test_order_of_context_files(tree):
    assert loaded(tree.add(dict.fromkeys(IN_ORDER + NEVER, "text"))) == IN_ORDER


def test_block_is_untrimmed_and_only_context_files_lose_a_bom(tree):
    tree.add({"ws/AGENTS.md": "\ufeff a\r\n", "ws/.agents/b.md": "\ufeffb", "ws/.pizzapi/rules/c.md": ""})
    assert (
        "\n\n<project_context>\nProject-specific instructions and guidelines:\n\n"
        f'<project_instructions path="{tree.workspace}/AGENTS.md">\n a\r\n\n</project_instructions>\n\n'
        f'<project_instructions path="{tree.workspace}/.agents/b.md">\n\ufeffb\n</project_instructions>\n\n'
        f'<project_instructions path="{tree.workspace}/.pizzapi/rules/c.md">\n\n</project_instructions>\n'
        "</project_context>\n\n"
    ) in text_of(prompt_of(tree).whole)


@pytest.mark.parametrize("config", [CONFIG, "home/.pizzapi/config.json"])
def test_send_agents_md_off_drops_that_name_and_the_rules(tree, config):
    tree.add(dict.fromkeys([*IN_ORDER, "ws/.agents/agents.md"], "text") | {config: '{"sendAgentsMd": false}'})
    assert loaded(tree) == ["CLAUDE.md", "ws/AGENTS.override.md", "ws/.agents/.notes.md"]


def test_hidden_claude_md_stays_hidden_when_agents_md_is_off(tree):
    assert (
        loaded(tree.add({"ws/AGENTS.md": "a", "ws/CLAUDE.md": "c", CONFIG: '{"sendAgentsMd": false}'})) == []
    )


@pytest.mark.parametrize(
    "text", ['{"sendAgentsMd": 0}', '\ufeff{"sendAgentsMd": false}', "{", "[]", "[" * 99_999], ids=len
)
def test_broken_or_odd_settings_switch_nothing_off(tree, text):
    assert loaded(tree.add({"ws/AGENTS.md": "a", CONFIG: text})) == ["ws/AGENTS.md"]


@pytest.mark.parametrize("key", ["systemPrompt", "appendSystemPrompt", "agentDir", "providerSettings"])
@pytest.mark.parametrize(
    "value", [None, 1, [], {"a": 1}, "\0", "\ud800", "x" * 5000, "/"], ids=lambda v: ascii(v)[:9]
)
def test_any_value_of_a_setting_gives_a_printable_prompt(tree, key, value):
    tree.add({"ws/AGENTS.md": "kept", CONFIG: json.dumps({key: value})})
    prompt = prompt_of(tree)
    assert b"\nkept\n" in text_of(prompt.whole).encode()
    assert not [candidate for candidate in prompt.candidates if candidate.fate == "unknown"]


def test_dangling_link_or_folder_gives_way_to_the_next_name(tree):
    assert loaded(
        tree.add({"ws/AGENTS.override.md/x": "", "ws/AGENTS.md": link("none"), "ws/CLAUDE.md": "c"})
    ) == ["ws/CLAUDE.md"]


def test_nested_worktree_skips_its_twin_but_a_nested_repository_does_not(tree):
    tree.add(
        {
            "ws/AGENTS.md": "main",
            "ws/tree/AGENTS.md": "a",
            "ws/tree/.git": "gitdir: @ROOT@/ws/.git/worktrees/tree\n",
        }
    )
    tree.add({"ws/lib/AGENTS.md": "a", "ws/lib/.git": "gitdir: ../.git/modules/lib\n"})
    assert loaded(tree, "ws/tree") == ["ws/tree/AGENTS.md"]
    assert loaded(tree, "ws/lib") == ["ws/AGENTS.md", "ws/lib/AGENTS.md"]


def test_session_in_the_home_folder_gets_the_users_rules_once(tree):
    assert loaded(tree.add({"home/.pizzapi/rules/a.md": "a"}), "home") == ["home/.pizzapi/rules/a.md"]


@pytest.mark.parametrize(("value", "folder"), [("~/agent", "home/agent"), ("agent", "ws/agent")])
def test_moved_agent_folder_comes_after_the_users_rules(tree, value, folder):
    tree.add(
        dict.fromkeys([*IN_ORDER[:2], f"{folder}/AGENTS.md"], "text")
        | {CONFIG: json.dumps({"agentDir": value})}
    )
    assert loaded(tree) == ["home/.pizzapi/rules/a.md", f"{folder}/AGENTS.md"]


def test_only_the_appended_prompt_can_name_a_file(tree):
    settings = {"systemPrompt": "notes.txt", "appendSystemPrompt": "notes.txt", "builtinSystemPrompt": False}
    tree.add({CONFIG: json.dumps(settings), "ws/notes.txt": "\ufeffNotes\n"})
    assert text_of(prompt_of(tree).whole).startswith("notes.txt\n\n<addendum>\nNotes\n\n</addendum>\n\n")


@pytest.mark.parametrize(
    ("trust", "is_used"),
    [({}, False), ({"@ROOT@": True}, True), ({"@ROOT@": True, "@ROOT@/ws": False}, False)],
)
def test_system_md_needs_trust(tree, trust, is_used):
    tree.add({"ws/.pizzapi/SYSTEM.md": "\ufeffBase", "home/.pizzapi/trust.json": json.dumps(trust)})
    assert text_of(prompt_of(tree).whole).startswith("Base\n\n") is is_used


def test_trust_file_may_start_with_a_bom(tree):
    tree.add({"ws/.pizzapi/SYSTEM.md": "Base", "home/.pizzapi/trust.json": '\ufeff{"@ROOT@": true}\r\n'})
    assert loaded(tree) == ["ws/.pizzapi/SYSTEM.md"]


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({}, "Own"),
        ({"ws/.pizzapi/SYSTEM.md": "Base"}, "Base"),
        ({"ws/.pizzapi/SYSTEM.md": ""}, "⟨the base prompt⟩"),
        ({"ws/.pizzapi/SYSTEM.md/inside": ""}, "@ROOT@/ws/.pizzapi/SYSTEM.md"),
        ({"ws/.pizzapi/SYSTEM.md": "Base", CONFIG: '{"systemPrompt": ""}'}, "⟨the base prompt⟩"),
        ({"ws/.pizzapi/SYSTEM.md": "Base", CONFIG: '{"systemPrompt": null}'}, "⟨the base prompt⟩"),
        ({"ws/agent/SYSTEM.md": "Moved", CONFIG: '{"agentDir": "agent"}'}, "Moved"),
    ],
)
def test_what_replaces_the_base_prompt(tree, files, start):
    tree.add({"home/.pizzapi/SYSTEM.md": "Own", "home/.pizzapi/trust.json": '{"@ROOT@": true}'} | files)
    assert text_of(prompt_of(tree).whole).startswith(tree.fill(start) + "\n\n<addendum>")


@pytest.mark.parametrize(
    ("value", "text"),
    [(["a", "b"], "a,b"), ([["a", None], 1.0, True], "a,,1,true"), ([{}, 2.5], "[object Object],2.5")],
)
def test_prompt_settings_that_are_lists_reach_the_model(tree, value, text):
    settings = {"systemPrompt": value, "appendSystemPrompt": value, "builtinSystemPrompt": False}
    tree.add({CONFIG: json.dumps(settings)})
    assert text_of(prompt_of(tree).whole).startswith(f"{text}\n\n<addendum>\n{text}\n</addendum>")


def test_workspace_inside_the_pizzapi_home_comes_before_the_users_rules(tree):
    paths = ["home/.pizzapi/ws/AGENTS.md", "home/.pizzapi/rules/a.md", "AGENTS.md"]
    assert loaded(tree.add(dict.fromkeys(paths, "text")), "home/.pizzapi/ws") == paths


@pytest.mark.parametrize("value", [7, True, {"text": "a"}, []], ids=repr)
def test_system_prompt_without_a_length_leaves_no_base_prompt(tree, value):
    tree.add({CONFIG: json.dumps({"systemPrompt": value})})
    assert text_of(prompt_of(tree).whole).startswith("<addendum>")


@pytest.mark.parametrize("config", [CONFIG, "home/.pizzapi/config.json"])
def test_settings_of_only_null_are_named_as_stopping_the_runtime(tree, config):
    assert prompt_of(tree.add({config: "null\n"})).unknowns == (
        f"PizzaPi does not start while {tree.root / config} holds only null.",
    )
