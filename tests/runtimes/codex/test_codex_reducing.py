"""What `sync` sends of Codex's settings: enough for the same prompt, and nothing else."""

import pytest

from memoryhub.audit.engine import audit
from memoryhub.files.confined import Bounds
from memoryhub.sync.capturing import capture
from tests.cases.sandbox import Sandbox, case_name, load_cases
from tests.runtimes.codex.helpers import OWN_CONFIG, SUMMARY, TRUST, TRUSTED, USER_CONFIG, codex
from tests.sync.test_capturing import on_the_wire, replayed
from tests.world import git, made_up_secret

PROJECT = {
    "ws/AGENTS.md": "Shared rules",
    "ws/api/TEAM.md": "API",
    "ws/.codex/base.md": "Base",
    SUMMARY: "Known",
}


def answers(result):
    reader = result.reader("codex")
    prompt = reader and reader.main_prompt
    return reader and (prompt.text, prompt.unknowns, prompt.assumptions, prompt.stopped, audit(result))


def sent(box):
    """The bytes that leave, once it is clear that a hub makes of them what the machine does."""
    local = codex.surveyed(box)
    taken = capture(local.workspace, Bounds())
    if taken.withheld:
        assert not replayed(taken).reader("codex").main_prompt.exact
    else:
        assert answers(replayed(taken)) == answers(local)
    return taken


@pytest.mark.parametrize(
    "case", [case for case in load_cases("codex", "codex") if "ws" in case["files"]], ids=case_name
)
def test_recorded_case_gives_the_same_prompt_from_a_snapshot(tmp_path, case):
    assert "codex" in sent(Sandbox(tmp_path, case)).layout.runtimes


@pytest.mark.parametrize("path", [OWN_CONFIG, USER_CONFIG])
@pytest.mark.parametrize(
    "settings",
    [
        "project_doc_max_bytes = 0x0_5",
        'model = "any"\n\nproject_doc_max_bytes = "5"',
        'project_doc_fallback_filenames = ["TEAM.md", "a/b", ".env", "é\\u007f"]',
        "\n\nproject_root_markers = []",
        'developer_instructions = """\r\nOne\r\nTwo""" # Ours\r\ninstructions = \'\'',
        'model_instructions_file = "base.md"',
        'profile = "work"',
        "features = true",
        "\n[features]\nmemories = true\n[memories]\nuse_memories = true",
        '[memories]\nversion = "v3"\n[features]\nmemories = 1',
        "\n\nbroken =",
        "\ufeffproject_doc_max_bytes = 5",
    ],
)
def test_reduced_settings_give_the_same_prompt_and_findings(tree, path, settings):
    taken = sent(tree.add(TRUSTED | PROJECT | {path: f"{settings}\n{TRUST}"}))
    assert not taken.withheld
    assert str(tree.root / path) in taken.reduced


def test_worktree_keeps_the_trust_of_its_main_checkout(tree):
    tree.add({"main": {"git": True}, USER_CONFIG: TRUST.replace("/ws", "/main")})
    git(tree.root / "main", "commit", "--allow-empty", "-m", "First")
    git(tree.root / "main", "worktree", "add", str(tree.workspace))
    taken = sent(tree.add({OWN_CONFIG: 'developer_instructions = "Be brief."'}))
    assert replayed(taken).reader("codex").main_prompt.text == "Be brief."


@pytest.mark.parametrize(
    "files",
    [
        {USER_CONFIG: '[mcp_servers.db]\nenv = { KEY = "SECRET" } # SECRET'},
        {USER_CONFIG: 'developer_instructions = "SECRET"\ninstructions = "SECRET"'},
        {USER_CONFIG: 'model_instructions_file = "mine.md"', "home/.codex/mine.md": "SECRET"},
        {USER_CONFIG: '[features]\nmemories = true\nother = "SECRET"'},
        {USER_CONFIG: 'profile = "SECRET"'},
        {USER_CONFIG: 'project_doc_max_bytes = "SECRET"'},
        {USER_CONFIG: 'key = "SECRET'},
        {USER_CONFIG: f'[projects."/SECRET"]\ntrust_level = "trusted"\n{TRUST}note = "SECRET"'},
        {OWN_CONFIG: 'developer_instructions = "Be brief." # SECRET\nnotify = ["SECRET"]'},
        {OWN_CONFIG: 'model_instructions_file = "../.env"', "ws/.env": "KEY=SECRET"},
        {"home/.codex/AGENTS.md": "SECRET", "home/.codex/auth.json": '"SECRET"'},
        {"home/.codex/sessions/1.jsonl": '"SECRET"', "home/.codex/history.jsonl": '"SECRET"'},
    ],
)
def test_no_key_private_text_or_other_project_leaves_the_machine(tree, files):
    secret = made_up_secret()[8:]  # No longer a key, so the audit has nothing to say of it.
    filled = {name: text.replace("SECRET", secret) for name, text in files.items()}
    wire = on_the_wire(sent(tree.add(TRUSTED | PROJECT | filled)))
    assert b"Shared rules" in wire
    assert secret.encode() not in wire
