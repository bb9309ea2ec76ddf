import json

import pytest
from click.testing import CliRunner

from memoryhub.cli import main
from tests.runtimes.gemini.helpers import OWN_SETTINGS, TRUSTED, USER_SETTINGS, context, gemini

UNCHECKED = '{"security": {"folderTrust": {"enabled": false}}}'
FILES = {"ws/GEMINI.md": "Project", "ws/api/GEMINI.md": "Later", "home/.gemini/GEMINI.md": "Mine"}
WITHDRAWING = ("GEMINI_RESTRICTED_MODE=true", "GEMINI_CLI_TRUST_WORKSPACE=false")


@pytest.mark.parametrize("line", WITHDRAWING)
@pytest.mark.parametrize(("settings", "texts"), [("{}", []), (UNCHECKED, ["Mine"])])
def test_dotenv_withdraws_trust_and_a_session_runs_only_with_the_check_off(tree, line, settings, texts):
    found = gemini.preview(tree.add(TRUSTED | FILES | {"ws/.env": line, USER_SETTINGS: settings}))
    assert [file["text"] for file in found["files"]] == texts
    assert {each["fate"] for each in found["candidates"] if "/ws/GEMINI" in each["path"]} == {"passed"}


def test_project_cannot_switch_the_check_off_for_itself(tree):
    assert gemini.preview(tree.add(FILES | {OWN_SETTINGS: UNCHECKED}))["injected"] == ""


def test_session_that_the_shell_restricts_ignores_the_projects_settings_and_dotenv(tree):
    tree.add(FILES | {USER_SETTINGS: UNCHECKED, OWN_SETTINGS: context(fileName="A.md")})
    tree.add({"home/.gemini/A.md": "Named", "ws/.env": "GEMINI_SYSTEM_MD=gone.md"})
    shell = {"HOME": str(tree.home), "GEMINI_CLI_HOME": None, "GEMINI_RESTRICTED_MODE": "true"}
    result = CliRunner().invoke(main, ["preview", "gemini", str(tree.workspace), "--json"], env=shell)
    assert [file["text"] for file in json.loads(result.stdout)["files"]] == ["Mine"]
