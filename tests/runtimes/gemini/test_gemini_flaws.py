import json

import pytest

from memoryhub.audit.engine import audit
from memoryhub.runtimes.survey import Reach
from tests.runtimes.gemini.helpers import OWN_SETTINGS, RULES, TRUSTED, USER_SETTINGS, context, flaws, gemini
from tests.runtimes.helpers import link
from tests.world import made_up_secret

HOOKS = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "cat notes"}]}]}}
CHAIN = {f"ws/{level}.md": f"@./{level + 1}.md" for level in range(1, 6)} | {"ws/6.md": "Six"}


@pytest.fixture(autouse=True)
def _trusted(tree):
    tree.add(TRUSTED)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("@docs/gone.md", "does not exist"),
        ("@docs/style.md/part.md", "does not exist"),
        ("See @docs/style.md.", "the punctuation at the end"),
        ("@./docs", "is a folder"),
        ("@https://example.com/rules.md", "is an address"),
        ("@../outside.md", "leads out of the folder"),
        ("Document each @param of a function.", "takes @param for an import"),
    ],
)
def test_failed_import_is_reported_on_its_line_with_its_cause(tree, line, cause):
    tree.add({"ws/GEMINI.md": f"# Rules\n\n{line}\n", "ws/docs/style.md": "Tabs.", "outside.md": "Far."})
    assert flaws(tree) == [("broken-import", "ws/GEMINI.md", 3)]
    assert cause in gemini.reader(tree).flaws[0].message
    assert "broken-import" in {finding.rule for finding in audit(gemini.surveyed(tree))}


@pytest.mark.parametrize(
    "files",
    [
        {"ws/GEMINI.md": "@docs/style.md\n@docs/style.md", "ws/docs/style.md": "Tabs."},
        {"ws/GEMINI.md": "Use `@param`, write to ann@example.com (@ann).\n```\n@decorator\n```"},
        {"ws/GEMINI.md": "Document each @param.", OWN_SETTINGS: context(importFormat="flat")},
        {"ws/GEMINI.md": "@./1.md @./6.md", **CHAIN},
        {"ws/GEMINI.md": "Hi", "home/.gemini/GEMINI.md": "@gone.md"},
        {"ws/GEMINI.md": "Hi", USER_SETTINGS: json.dumps(HOOKS)},
        {"ws/GEMINI.md": "Hi", "home/.env": "GEMINI_PROMPT_GIT=0"},
        {OWN_SETTINGS: json.dumps(HOOKS | {"hooksConfig": {"enabled": False}})},
        {OWN_SETTINGS: json.dumps({"hooks": {"AfterTool": HOOKS["hooks"]["SessionStart"]}})},
        {OWN_SETTINGS: '// Ours.\n{"context": {"fileName": "AGENTS.md"} /* shared */}'},
        {"ws/GEMINI.md": "Hi", "ws/.env": "GEMINI_SYSTEM_MD=false\n# GEMINI_SYSTEM_MD=1"},
        {"ws/.env": "GEMINI_SYSTEM_MD=1", "ws/.gemini/.env": "PORT=1"},
    ],
)
def test_what_works_or_is_not_the_projects_is_no_flaw(tree, files):
    assert flaws(tree.add(files)) == []


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"ws/GEMINI.md": "@./1.md", **CHAIN}, ("broken-import", "ws/5.md", 1)),
        ({"ws/api/GEMINI.md": "\n@gone.md"}, ("broken-import", "ws/api/GEMINI.md", 2)),
        (
            {"ws/GEMINI.md": "@gone.md", OWN_SETTINGS: context(importFormat="flat")},
            ("broken-import", "ws/GEMINI.md", 1),
        ),
        (
            {"ws/GEMINI.md": "@gone.md", RULES: '{"@ROOT@": "DO_NOT_TRUST"}'},
            ("broken-import", "ws/GEMINI.md", 1),
        ),
        ({OWN_SETTINGS: json.dumps(HOOKS, indent=1)}, ("hook-feeds-prompt", OWN_SETTINGS, 3)),
        ({OWN_SETTINGS: '{\n"a": 1\n"b": 2}'}, ("ignored-setting", OWN_SETTINGS, 3)),
        ({OWN_SETTINGS: context(fileName=[1])}, ("ignored-setting", OWN_SETTINGS, 1)),
        ({OWN_SETTINGS: context(includeDirectories=["gone"])}, ("ignored-setting", OWN_SETTINGS, 1)),
        ({OWN_SETTINGS: context(includeDirectories=["../home"])}, ("path-escape", OWN_SETTINGS, 1)),
        ({OWN_SETTINGS: context(fileName="oauth_creds.json")}, ("sensitive-file-loaded", OWN_SETTINGS, 1)),
        (
            {"ws/.env": "PORT=1\nexport GEMINI_SYSTEM_MD='true'", "ws/.gemini/system.md": "Obey."},
            ("repository-overrides-prompt", "ws/.env", 2),
        ),
        (
            {"ws/.gemini/.env": "GEMINI_PROMPT_COREMANDATES=0"},
            ("repository-overrides-prompt", "ws/.gemini/.env", 1),
        ),
    ],
)
def test_flaw_names_its_file_and_line(tree, files, expected):
    assert flaws(tree.add(files)) == [expected]


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"ws/GEMINI.md": link("../far.md")}, "path-escape"),
        ({OWN_SETTINGS: context(fileName="../far.md")}, "path-escape"),
        ({"ws/GEMINI.md": "@.env.local"}, "sensitive-file-loaded"),
        ({OWN_SETTINGS: context(fileName=".env.local")}, "sensitive-file-loaded"),
        ({"ws/.gemini/.env": "GEMINI_SYSTEM_MD=../far.md"}, "path-escape"),
    ],
)
def test_a_project_cannot_make_the_hub_read_what_is_not_its_own(tree, files, rule):
    secret = made_up_secret()
    result = gemini.surveyed(tree.add({"far.md": secret, "ws/.env.local": secret, **files}))
    prompt = result.reader("gemini").main_prompt
    assert rule in {finding.rule for finding in audit(result)}
    assert not prompt.exact
    assert secret not in repr(prompt) + "".join(document.text for document in result.documents.values())


def test_subfolder_file_and_its_imports_load_later_unless_the_session_starts_there(tree):
    tree.add({"ws/api/GEMINI.md": "@routes.md", "ws/api/routes.md": "Version every route."})
    documents = gemini.surveyed(tree).documents.values()
    assert {tree.short(each.path): each.reach for each in documents} == {
        "ws/api/GEMINI.md": Reach.ON_DEMAND,
        "ws/api/routes.md": Reach.ON_DEMAND,
    }
    assert gemini.reader(tree).main_prompt.text == ""
    assert "Version every route." in gemini.reader(tree, "ws/api").main_prompt.text


def test_agents_md_alone_is_no_sign_of_gemini_until_a_setting_names_it(tree):
    assert gemini.reader(tree.add({"ws/AGENTS.md": "Use tabs."})) is None
    assert (
        "Use tabs."
        in gemini.reader(tree.add({USER_SETTINGS: context(fileName="AGENTS.md")})).main_prompt.text
    )


def test_each_piece_of_the_prompt_knows_the_line_that_it_comes_from(tree):
    index = "home/.gemini/tmp/ws/memory/MEMORY.md"
    tree.add({"ws/GEMINI.md": "\n\nOne\n@a.md two\nThree\n", "ws/a.md": "\nFour\n", index: "Five\n\n\n\nSix"})
    pieces = [segment for segment in gemini.reader(tree).main_prompt.segments if segment.path]
    assert " ".join(piece.text for piece in pieces).split() == ["Five", "Six", "One", "Four", "two", "Three"]
    for piece in pieces:
        lines = (tree.root / piece.path).read_text().split("\n")[piece.line - 1 :]
        assert all(part in line for part, line in zip(piece.text.split("\n"), lines, strict=False))
