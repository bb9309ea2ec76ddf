"""What `sync` sends of Claude Code's settings: enough for the same prompt, and nothing else."""

import pytest

from memoryhub.files.confined import Bounds
from memoryhub.sync.capturing import capture
from tests.runtimes.claude_code.helpers import (
    APPROVED,
    INDEX,
    LOCAL_SETTINGS,
    OWN_SETTINGS,
    STATE,
    STORE,
    USER_SETTINGS,
    claude,
    instruction_files,
    settings,
)
from tests.sync.test_capturing import on_the_wire, replayed
from tests.world import made_up_secret

PROJECT = {
    "ws/CLAUDE.md": "@docs/a.md",
    "ws/AGENTS.md": "Shared",
    "ws/docs/a.md": "Imported",
    INDEX: "- Fact",
}
HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "SECRET"}]}]}


def sent(box):
    """What leaves, once it is clear that a hub makes of it what the machine does."""
    local = claude.surveyed(box)
    taken = capture(local.workspace, Bounds())
    here, there = (each.reader("claude-code") for each in (local, replayed(taken)))
    assert (there.main_prompt.text, there.flaws) == (here.main_prompt.text, here.flaws)
    assert there.main_prompt.unknowns == here.main_prompt.unknowns
    return taken


@pytest.mark.parametrize(
    "files",
    [
        {USER_SETTINGS: instruction_files("claude-md-and-agents-md")},
        {USER_SETTINGS: settings(autoMemoryEnabled=False), LOCAL_SETTINGS: settings(autoMemoryEnabled=True)},
        {USER_SETTINGS: settings(claudeMdExcludes=["**/docs/**"])},
        {USER_SETTINGS: settings(env={"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"})},
        {OWN_SETTINGS: settings(permissions={"deny": ["Bash(rm *)", "Read(docs/**)"]})},
        {OWN_SETTINGS: settings(model="a", hooks=HOOKS, outputStyle="terse")},
        {OWN_SETTINGS: settings(claudeMdExcludes=["**"], statusLine={})},
        {OWN_SETTINGS: settings(claudeMdExcludes=["**"], cleanupPeriodDays=-1)},
        {OWN_SETTINGS: '{\n\n"a": oops}'},
        {OWN_SETTINGS: "[]"},
        APPROVED | {"ws/CLAUDE.md": "@../outside.md"},
    ],
)
def test_reduced_settings_give_the_same_prompt_and_flaws(tree, files):
    taken = sent(tree.add(PROJECT | files))
    assert {str(tree.root / name) for name in files if name.endswith(".json")} <= taken.reduced


@pytest.mark.parametrize(
    "files",
    [
        {USER_SETTINGS: settings(env={"ANTHROPIC_API_KEY": "SECRET"}, apiKeyHelper="SECRET", hooks=HOOKS)},
        {USER_SETTINGS: '{"env": {"KEY": "SECRET"},}'},
        {USER_SETTINGS: settings(model=["SECRET"])},
        {LOCAL_SETTINGS: settings(permissions={"allow": ["Bash(curl -u SECRET)"], "deny": ["Bash(SECRET)"]})},
        {OWN_SETTINGS: settings(hooks=HOOKS)},
        {STATE: settings(key="SECRET", projects={"/SECRET": {}}), "ws/CLAUDE.local.md": "@../outside.md"},
        {"home/.claude/CLAUDE.md": "SECRET", "home/.claude/rules/a.md": "SECRET"},
        {"home/.claude/.credentials.json": '"SECRET"', f"{STORE}/../1.jsonl": '"SECRET"'},
    ],
)
def test_no_key_command_or_other_project_leaves_the_machine(tree, files):
    secret = made_up_secret()
    wire = on_the_wire(
        sent(tree.add(PROJECT | {n: text.replace("SECRET", secret) for n, text in files.items()}))
    )
    assert b"Imported" in wire
    assert secret.encode() not in wire
