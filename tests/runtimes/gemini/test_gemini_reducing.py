"""What `sync` sends of Gemini's settings: enough for the same prompt, and nothing else."""

import json

import pytest

from memoryhub.files.confined import Bounds
from memoryhub.sync.capturing import capture
from tests.cases.sandbox import Sandbox, case_name, load_cases
from tests.runtimes.gemini.helpers import OWN_SETTINGS, RULES, TRUSTED, USER_SETTINGS, context, gemini
from tests.sync.test_capturing import on_the_wire, replayed
from tests.world import made_up_secret

EXTENSIONS = "home/.gemini/extensions"
PROJECT = {"ws/GEMINI.md": "@docs/a.md", "ws/AGENTS.md": "Shared", "ws/docs/a.md": "Imported"}
EXTENSION = {
    f"{EXTENSIONS}/db/gemini-extension.json": '{"name": "db", "version": "1", "contextFileName": "DB.md"}',
    f"{EXTENSIONS}/db/DB.md": "Mine",
}


def answers(result):
    reader = result.reader("gemini")
    prompt = reader and reader.main_prompt
    return reader and (prompt.text, prompt.unknowns, prompt.assumptions, prompt.stopped, reader.flaws)


def sent(box):
    """The bytes that leave, once it is clear that a hub makes of them what the machine does."""
    local = gemini.surveyed(box)
    taken = capture(local.workspace, Bounds())
    if taken.withheld:
        assert not replayed(taken).reader("gemini").main_prompt.exact
    else:
        assert answers(replayed(taken)) == answers(local)
    return taken


@pytest.mark.parametrize(
    "case", [case for case in load_cases("gemini", "gemini") if "ws" in case["files"]], ids=case_name
)
def test_recorded_case_gives_the_same_prompt_from_a_snapshot(tmp_path, case):
    assert "gemini" in sent(Sandbox(tmp_path, case)).layout.runtimes


@pytest.mark.parametrize(
    "files",
    [
        {USER_SETTINGS: context(fileName=["AGENTS.md"], importFormat="flat")},
        {USER_SETTINGS: context(fileName=["AGENTS.md"]), OWN_SETTINGS: '{"context": null}'},
        {USER_SETTINGS: context(includeDirectories=["docs", "~/other"]), "ws/docs/GEMINI.md": "Docs"},
        {USER_SETTINGS: '{"security": {"folderTrust": {"enabled": false}}}'},
        {USER_SETTINGS: "{,}"},
        {RULES: '{"@ROOT@": "TRUST_FOLDER", "@ROOT@/ws": "DO_NOT_TRUST"}'},
        {RULES: '{"@ROOT@": "DO_NOT_TRUST", "@ROOT@/other": "TRUST_PARENT"}'},
        {RULES: '{"@ROOT@/other": "YES"}'},
        {OWN_SETTINGS: '// Ours.\n{\n"ui": {},\n"context": {\n\n"includeDirectories": ["gone"]}}'},
        {OWN_SETTINGS: '{\n"hooks": {\n\n"BeforeAgent": [{"hooks": [{"command": "date"}]}]}}'},
        {OWN_SETTINGS: '{\n\n"a": oops}'},
        {OWN_SETTINGS: "\ufeff{}"},
        {OWN_SETTINGS: "[]"},
        {"ws/.env": 'A="1\n2"\r\nGEMINI_SYSTEM_MD="it\'s.md" # Ours\n', "ws/it's.md": "Obey."},
        {"ws/.env": "\nGEMINI_PROMPT_GIT=False\nGEMINI_PROMPT_SANDBOX=0"},
        {"ws/.env": "GEMINI_SYSTEM_MD=1", OWN_SETTINGS: '{"advanced": {"ignoreLocalEnv": true}}'},
        EXTENSION,
        EXTENSION | {f"{EXTENSIONS}/extension-enablement.json": '{"db": {"overrides": ["!@ROOT@/*"]}}'},
    ],
)
def test_reduced_settings_give_the_same_prompt_and_flaws(tree, files):
    taken = sent(tree.add(TRUSTED | PROJECT | files))
    assert not taken.withheld
    assert {str(tree.root / name) for name in files if name.endswith(".json")} <= taken.reduced


@pytest.mark.parametrize(
    "files",
    [
        {USER_SETTINGS: '{"mcpServers": {"db": {"env": {"KEY": "SECRET"}}}} // SECRET'},
        {USER_SETTINGS: '{"hooks": {"SessionStart": [{"hooks": [{"command": "SECRET"}]}]}}'},
        {USER_SETTINGS: context(includeDirectories=["~/SECRET", "../SECRET", "$SECRET"]), "SECRET/a": ""},
        {USER_SETTINGS: context(importFormat={"key": "SECRET"})},
        {USER_SETTINGS: '{"advanced": {"excludedEnvVars": ["SECRET"]}}'},
        {USER_SETTINGS: '{"key": "SECRET",}'},
        {OWN_SETTINGS: '{"hooks": {"SessionStart": [{"hooks": [{"command": "SECRET"}]}]}}'},
        {OWN_SETTINGS: context(fileName="$KEY"), "ws/.env": "KEY=SECRET"},
        {"ws/.env": "GEMINI_API_KEY=SECRET\n# SECRET\nGEMINI_PROMPT_GIT=SECRET\nGEMINI_CLI_HOME=/SECRET"},
        {"ws/.env": "GEMINI_PROMPT_GIT=0 # SECRET"},
        {"home/.gemini/.env": "GEMINI_API_KEY=SECRET"},
        {"home/.gemini/GEMINI.md": "SECRET", "home/.gemini/oauth_creds.json": '"SECRET"'},
        {RULES: '{"@ROOT@/SECRET": "TRUST_PARENT", "/SECRET": "TRUST_FOLDER"}'},
        {
            "home/.gemini/projects.json": '{"projects": {"/SECRET": "other", "@ROOT@/ws": "ws"}}',
            "home/.gemini/tmp/other/.project_root": "/SECRET",
            "home/.gemini/tmp/ws/chats/1.json": '"SECRET"',
            "home/.gemini/tmp/ws/memory/MEMORY.md": "Sent",
        },
        EXTENSION
        | {
            f"{EXTENSIONS}/db/DB.md": "SECRET",
            f"{EXTENSIONS}/db/.env": "KEY=SECRET",
            f"{EXTENSIONS}/db/.gemini-extension-install.json": '{"type": "git", "source": "SECRET"}',
            f"{EXTENSIONS}/extension-enablement.json": '{"db": {"overrides": ["!/SECRET/*"]}}',
            f"{EXTENSIONS}/web/gemini-extension.json": json.dumps(
                {"name": "web", "version": "1", "mcpServers": {"web": {"headers": {"key": "SECRET"}}}}
            ),
        },
    ],
)
def test_no_key_command_or_other_project_leaves_the_machine(tree, files):
    secret = made_up_secret()
    filled = {name.replace("SECRET", secret): text.replace("SECRET", secret) for name, text in files.items()}
    wire = on_the_wire(sent(tree.add(TRUSTED | PROJECT | filled)))
    assert b"Imported" in wire
    assert secret.encode() not in wire
