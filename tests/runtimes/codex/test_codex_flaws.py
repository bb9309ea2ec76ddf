"""What the audit says of a project's Codex files: each fault, and the near misses that are fine."""

import pytest

from tests.runtimes.codex.helpers import OWN_CONFIG, TRUSTED, USER_CONFIG, codex
from tests.runtimes.helpers import link
from tests.world import entries, made_up_secret

AGENTS, OVERRIDE = "ws/AGENTS.md", "ws/AGENTS.override.md"
RULES = "Run the tests first.\n"
# A fault in the project's settings counts whether or not this user trusts them.
ANY_TRUST = pytest.mark.parametrize("user", [{}, {USER_CONFIG: ""}], ids=["trusted", "not trusted"])


@pytest.fixture(autouse=True)
def _project(tree):
    tree.add(TRUSTED | {AGENTS: RULES})


@ANY_TRUST
@pytest.mark.parametrize(
    ("settings", "rule", "severity"),
    [
        ("broken =", "ignored-setting", "warning"),
        ('project_doc_max_bytes = "64k"', "ignored-setting", "warning"),
        ("memories = true", "ignored-setting", "warning"),
        ('features.memories = "yes"', "ignored-setting", "warning"),
        ('model_instructions_file = "base.md"', "repository-overrides-prompt", "warning"),
        ('instructions = "Be a pirate."', "repository-overrides-prompt", "warning"),
        ('project_root_markers = [".hg"]', "ignored-setting", "note"),
        ('project_doc_fallback_filenames = ["docs/AI.md"]', "ignored-setting", "note"),
        ('project_doc_fallback_filenames = [".env"]', "sensitive-file-loaded", "error"),
    ],
)
def test_setting_is_reported_on_its_line(tree, user, settings, rule, severity):
    tree.add(user | {OWN_CONFIG: f"# Ours.\n\n{settings}\n", "ws/.codex/base.md": "Be brief."})
    assert codex.findings(tree) == [(rule, severity, OWN_CONFIG, 3)]


@ANY_TRUST
@pytest.mark.parametrize(
    ("path", "rule"),
    [("missing.md", "ignored-setting"), ("../.env", "sensitive-file-loaded"), ("~/mine.md", "path-escape")],
)
def test_base_prompt_that_is_missing_secret_or_outside(tree, user, path, rule):
    tree.add(
        user | {OWN_CONFIG: f'model_instructions_file = "{path}"', "ws/.env": "A=1", "home/mine.md": "Hi"}
    )
    found = [(each[0], *each[2:]) for each in codex.findings(tree)]
    assert sorted(found) == sorted([(rule, OWN_CONFIG, 1), ("repository-overrides-prompt", OWN_CONFIG, 1)])


@pytest.mark.parametrize(
    ("files", "rule", "severity", "path"),
    [
        ({OVERRIDE: " \n"}, "unloaded-instructions", "warning", OVERRIDE),
        ({OVERRIDE: "Skip the tests.\n"}, "unloaded-instructions", "note", OVERRIDE),
        ({"ws/.codex/AGENTS.md": "Be brief.\n"}, "unloaded-instructions", "note", "ws/.codex/AGENTS.md"),
        ({AGENTS: "@docs/ai.md\n", "ws/docs/ai.md": RULES}, "broken-import", "warning", AGENTS),
        ({AGENTS: "Be brief.\n\n@docs/ai.md\n", "ws/docs/ai.md": RULES}, "broken-import", "note", AGENTS),
        ({AGENTS: entries(1200)}, "truncated-memory", "warning", AGENTS),
    ],
)
def test_instructions_that_do_not_arrive(tree, files, rule, severity, path):
    assert [each[:3] for each in codex.findings(tree.add(files))] == [(rule, severity, path)]


def test_link_loop_is_named_as_the_cause_of_losing_every_file(tree):
    tree.add({OVERRIDE: link("AGENTS.override.md")})
    assert ("unloaded-instructions", "warning", OVERRIDE, None) in codex.findings(tree)


def test_secret_in_developer_instructions_is_found_on_its_line(tree):
    tree.add({OWN_CONFIG: f'developer_instructions = """\nBe brief.\nThe token is {made_up_secret()}\n"""\n'})
    assert codex.findings(tree) == [("secret", "error", OWN_CONFIG, 3)]


@pytest.mark.parametrize(
    "files",
    [
        {},
        {OVERRIDE: RULES},
        {OVERRIDE: link("AGENTS.md")},
        {"ws/api/AGENTS.md": "Version every route.\n"},
        {"ws/.codex/AGENTS.md": link("../AGENTS.md")},
        {AGENTS: "Ask\n@ana\nfirst.\n\n```\n@docs/ai.md\n```\n", "ws/docs/ai.md": RULES},
        {AGENTS: entries(1200), OWN_CONFIG: "project_doc_max_bytes = 500_000"},
        {OWN_CONFIG: 'model = "any"\n[profiles.ci]\ninstructions = "Unused."\n'},
        {OWN_CONFIG: 'project_doc_fallback_filenames = ["TEAM.md"]\ndeveloper_instructions = "Be brief."'},
        {USER_CONFIG: 'model_instructions_file = "mine.md"', "home/.codex/mine.md": "Mine."},
        {USER_CONFIG: "broken ="},
    ],
)
def test_healthy_project_gets_no_finding(tree, files):
    assert codex.findings(tree.add(files)) == []


def test_budget_of_a_codex_that_nobody_uses_gives_no_finding(tree):
    (tree.root / USER_CONFIG).unlink()
    (tree.home / ".codex").rmdir()
    assert codex.findings(tree.add({AGENTS: entries(1200)})) == []
    assert codex.surveyed(tree).reader("codex") is None
