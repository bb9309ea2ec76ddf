"""A policy file that leaves paths unchecked."""

import json

import pytest

from tests.audit.project import Project, key, manifest

FIXTURE = "tests/samples/café/AGENTS.md"


@pytest.fixture
def project(tmp_path):
    leak = f"Pay with {key()}\n"
    files = {FIXTURE: leak, "tests/samples/app.yaml": manifest(), "docs/AGENTS.md": leak}
    return Project(tmp_path.resolve(), files | {"store/MEMORY.md": leak})


def audit(project, policy, style="json", exits=(0, 1)):
    project.add({"policy.toml": policy})
    options = ("--config", project.path("policy.toml"), "--format", style)
    return project.run("audit", project.workspace, *options, exits=exits)


def leaks(project, policy):
    found = json.loads(audit(project, policy).stdout)["findings"]
    return sorted(f["path"].rsplit("/", 2)[1] for f in found if f["rule"] == "secret" and "/ws/" in f["path"])


@pytest.mark.parametrize(
    ("policy", "left"),
    [
        ("", ["café", "docs"]),
        ('[paths]\nexclude = ["samples"]', ["docs"]),
        ('[paths]\nexclude = ["/samples/"]', ["café", "docs"]),
        ('[paths]\nexclude = ["tests/**/cafe\\u0301/"]', ["docs"]),
        ('[paths]\nexclude = ["*.md"]\n[projects.ws]\nexclude = ["!docs/*.md"]', ["docs"]),
        ('[projects.other]\nexclude = ["*"]', ["café", "docs"]),
    ],
)
def test_patterns_work_as_in_gitignore(project, policy, left):
    assert leaks(project, policy) == left


def test_a_store_is_never_excluded(project):
    found = json.loads(audit(project, '[paths]\nexclude = ["*"]').stdout)["findings"]
    assert [finding["path"] for finding in found] == [str(project.store / "MEMORY.md")]


def test_every_format_says_how_many_files_are_unchecked(project):
    policy, said = '[paths]\nexclude = ["tests/"]', "The policy leaves 2 files unchecked."
    assert said in audit(project, policy, "text").stdout
    assert all(said in audit(project, policy, style).stderr for style in ("json", "sarif", "csv"))
    excluded = [str(project.path(name)) for name in ("tests/samples/app.yaml", FIXTURE)]
    assert json.loads(audit(project, policy).stdout)["excluded"] == excluded
    assert "excluded" not in json.loads(audit(project, "").stdout)


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        ('[paths]\nexclude = "tests"', "must be a list"),
        ("[projects.ws]\nexclude = [1]", "must be a list"),
        ('[paths]\nignore = ["tests"]', "Its one setting is exclude"),
        ('[rules]\nexclude = ["tests"]', "Put it under [paths]"),
        ('[paths]\nexclude = ["./tests"]', "from the workspace’s root"),
        ("[paths]\nexclude = ['tests\\fixtures']", "Put / between folders"),
        ('[paths]\nexclude = ["!"]', "not a pattern"),
    ],
)
def test_a_mistake_is_explained(project, policy, complaint):
    assert complaint in audit(project, policy, exits=(2,)).stderr
