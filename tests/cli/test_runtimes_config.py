"""`[runtimes]` in the audit's policy file."""

import json

import pytest

from tests.audit.project import Project, manifest

# Go takes an undeclared variable; Python rejects it.
UNMARKED = manifest(prompt="'Today is {{date}}.'")


def audited(project, policy, exits=(0, 1)):
    project.add({"policy.toml": policy})
    options = ("--config", project.path("policy.toml"), "--format", "json")
    return project.run("audit", project.workspace, *options, exits=exits)


def rejected(result):
    return [f["path"].rpartition("/ws/")[2] for f in json.loads(result.stdout)["findings"]]


def test_the_policy_file_says_which_runtime_an_app_is_for(tmp_path):
    project = Project(tmp_path, {"apps/a/app.yaml": UNMARKED, "apps/b/app.yaml": UNMARKED})
    assert rejected(audited(project, "")) == ["apps/a/app.yaml", "apps/b/app.yaml"]
    result = audited(
        project, '[runtimes]\n"*" = "digitorn-go"\n"apps/b/*" = "digitorn"\n"x.yaml" = "digitorn"'
    )
    assert rejected(result) == ["apps/b/app.yaml"]
    assert "no manifest here matches 'x.yaml'" in result.stderr


@pytest.mark.parametrize(
    ("table", "said"),
    [('"*" = "go"', 'must be "digitorn" or "digitorn-go"'), ('app.yaml = "digitorn"', "in quotes")],
)
def test_a_bad_runtime_is_named(tmp_path, table, said):
    assert said in audited(Project(tmp_path), f"[runtimes]\n{table}", exits=(2,)).stderr


def test_a_finding_that_rests_on_a_guess_says_how_to_correct_it(tmp_path):
    files = {
        "a.yaml": manifest(),
        "b/app.yaml": manifest("requirements: []\n", app_id="b"),
        ".digitorn.md": "a",
    }
    fixes = [
        f.fix for f in Project(tmp_path, files).findings("ignored-setting") if f.path.endswith("/a.yaml")
    ]
    assert len(fixes) == 1 and "its neighbour b/app.yaml" in fixes[0] and "[runtimes]" in fixes[0]
