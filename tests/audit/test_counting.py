"""Which runtimes count, and the files of the agents that MemoryHub does not model."""

import json

import pytest

from memoryhub.runtimes.unmodelled import MOST_FILES
from tests.audit.project import INDEX, key, link

LONG = {"AGENTS.md": "Be brief.\n" * 4000}


def audited(project, *options):
    result = project.run("audit", project.workspace, "--format", "json", *options, exits=(0, 1))
    return json.loads(result.stdout)["findings"]


def rules(project, *options):
    return [finding["rule"] for finding in audited(project, *options)]


@pytest.mark.parametrize(
    "name",
    [
        *(".claude/notes.md", ".claude/agents/dba.md", ".claude/commands/db/reset.md"),
        *(".claude/skills/db/references/hosts.md", "api/.claude/skills/db/SKILL.md", "skills/db/SKILL.md"),
        *(".github/copilot-instructions.md", ".github/instructions/db.instructions.md"),
        *(".cursorrules", ".cursor/rules/db.mdc", ".windsurfrules", ".windsurf/rules/db.md"),
        *(".clinerules", ".clinerules/db.md", ".cline/rules/db.md", ".roo/rules-code/db-rules"),
        *(".gemini/commands/db.toml", ".agents/skills/db/SKILL.md", "AGENTS.md"),
    ],
)
def test_a_secret_in_another_agents_file_is_an_error(project, name):
    project.add({name: f"# Database\n\nConnect with postgres://app:{key()[8:24]}@db.internal/app\n"})
    (finding,) = audited(project)
    assert (project.name_of(finding["path"]), finding["line"]) == (name, 3)
    assert (finding["rule"], finding["severity"], finding["reach"]) == ("secret", "error", "unmodelled")


@pytest.mark.parametrize(
    "name",
    ["README.md", ".github/workflows/ci.md", "vendor/a/.cursorrules", ".roo/.DS_Store", ".roo/mcp.json"],
)
def test_other_files_are_not_read(project, name):
    assert rules(project.add({name: key()})) == []


@pytest.mark.parametrize("name", [".claude/settings.json", ".gemini/settings.json"])
def test_a_secret_in_a_repositorys_settings_is_a_warning(project, name):
    project.add({name: json.dumps({"env": {"STRIPE": key()}}, indent=2)})
    assert project.places("secret") == [(name, 3, "warning")]


def test_a_linked_skill_is_read_once_and_a_link_out_is_reported(project):
    project.add({".agents/skills/a/SKILL.md": key(), ".claude/skills/a": link("../../.agents/skills/a")})
    project.add({".cursor/rules": link("../../team"), "../team/a.mdc": key(1)})
    assert project.places("secret") == [(".agents/skills/a/SKILL.md", 1, "error")]
    assert project.places("path-escape") == [(".cursor/rules", None, "warning")]


def test_files_beyond_the_limit_are_not_called_healthy(project):
    project.add({f".cursor/rules/{number}.mdc": "a" for number in range(MOST_FILES + 1)})
    assert rules(project) == ["unreadable"]


@pytest.mark.parametrize(
    "sign", [{".codex/config.toml": ""}, {"api/AGENTS.override.md": "a"}, {"../home/.codex": {"dir": True}}]
)
def test_a_limit_counts_only_for_a_runtime_in_use(project, sign):
    assert rules(project.add(LONG)) == []
    assert rules(project, "--runtime", "codex") == ["truncated-memory"]
    assert "truncated-memory" in rules(project.add(sign))


def test_a_home_alone_does_not_make_a_runtime_count(project):
    project.add({f"../home/{name}": {"dir": True} for name in (".claude", ".codex", ".gemini")})
    assert rules(project.add({"AGENT.md": "Be brief.\n"})) == []


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"AGENTS.md": key(), "CLAUDE.md": link("AGENTS.md")}, "AGENTS.md"),
        ({"AGENTS.md": link("CLAUDE.md"), "CLAUDE.md": key(), INDEX: "- a\n"}, "AGENTS.md"),
        ({"CLAUDE.md": link("docs/ai.md"), "docs/ai.md": key(), "GEMINI.md": "@docs/ai.md\n"}, "CLAUDE.md"),
    ],
)
def test_a_file_with_two_names_is_reported_under_the_one_that_older_baselines_hold(project, files, name):
    assert project.add(files).places("secret") == [(name, 1, "error")]
