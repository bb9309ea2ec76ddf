"""On real repositories, whose first commit has `EARLIER` and whose second has lost part of it."""

import json
import os
import shutil
import time

import pytest

from memoryhub.curation.repairs import repaired
from memoryhub.files.git import running
from tests.audit.project import INDEX, Project
from tests.world import git

RULE = "stale-reference"


def code(name):
    return "".join(f"{name} = {number}\n" for number in range(20))


def package(*scripts, **more):
    return json.dumps({"scripts": dict.fromkeys(scripts, "true"), **more})


LOST = (
    *("src/cart.py", "src/old/a.py", "docs/My Guide.md", "app/[id]/page.tsx", "web/lib/x.ts", "lib/y.ts"),
    *("dist/app.js", "proto/gen/a.ts", "setup.sh", "api/users/a.py", "app/settings.local.json"),
)
MOVED = {"src/rates.py": "src/pricing/rates.py", "tools/a.sh": "bin/a.sh", "tools/b.sh": "bin/b.sh"}
EARLIER = {name: code(name) for name in (*LOST, *MOVED, "src/app.py")} | {
    "package.json": package("test", "e2e", "db:seed", "dev", "vitest", "build"),
    "Makefile": "test:\n\ttrue\ndocs sure: test\n\ttrue\nlint:\n\ttrue\nrun-a:\n\ttrue\n",
    "justfile": "check:\n  true\n@ship env='a':\n  true\n",
}
TODAY = {new: code(old) + "changed = 1\n" for old, new in MOVED.items()} | {
    "package.json": package("test", devDependencies={"vitest": "1"}),
    "web/package.json": package("dev"),
    "web/lib/y.ts": "y",
    "web/proto/a.proto": "a",
    "web/.gitignore": "proto/gen/\n",
    ".gitignore": "dist/\n",
    "Makefile": "include lint.mk\ntest:\n\ttrue\nrun-%:\n\ttrue\n",
    "lint.mk": "lint:\n\ttrue\n",
    "justfile": "check:\n  true\n",
}


def commit(project, files=None, without=()):
    for name in without:
        git(project.workspace, "rm", "-rq", "--", f":(literal){name}")
    project.add(files or {})
    git(project.workspace, "add", "-A")
    git(project.workspace, "commit", "-qm", "Change", "--allow-empty")
    return git(project.workspace, "rev-parse", "HEAD", text=True).stdout[:10]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("history"))
    git(project.workspace, "init", "-q")
    commit(project, EARLIER)
    project.removed_in = commit(project, TODAY, without=(*LOST, *MOVED))
    commit(project, {"later.txt": "a"})
    return project


@pytest.fixture
def project(tmp_path, history):
    project = Project(tmp_path)
    shutil.copytree(history.workspace, project.workspace, dirs_exist_ok=True)
    return project


@pytest.fixture
def commands(monkeypatch):
    """Each git command that is started."""
    started, run = [], running.subprocess.run
    monkeypatch.setattr(running.subprocess, "run", lambda c, **o: started.append(c) or run(c, **o))
    return started


@pytest.mark.parametrize(
    "text",
    [
        "- The cart is in `src/cart.py`",
        "- The cart is in src/cart.py.",
        "- See ./src/cart.py:12, then test",
        "- See [the cart](src/cart.py#L3)",
        "- See [the cart](/src/cart.py)",
        "- See @ROOT@/ws/src/cart.py",
        "- Helpers are in `src/old/`",
        "- Helpers are in src/old/*.py",
        "- Read `docs/My Guide.md`",
        "- Read [it](docs/My%20Guide.md)",
        "- The page is `app/[id]/page.tsx`",
        "- Start with `./setup.sh`",
        "| Cart | `src/cart.py` |\r\n",
        "```sh\npython src/cart.py --all\n```",
        "- Run `npm run e2e` first",
        "- Run npm run --silent db:seed.",
        "- Don't forget to run `npm run e2e`",
        "- In the root of this repo, see `src/cart.py`",
        "- On the main branch, the cart is in `src/cart.py`",
        "- `pnpm e2e`",
        "- `yarn run e2e --headed`",
        "- `bun run build`",
        "- `make docs`",
        "- Run make docs before a release",
        "```\nmake -j4 V=1 docs\n```",
        "- `just ship prod`",
    ],
)
def test_what_was_removed_is_reported_with_its_commit(project, history, text):
    (finding,) = project.add({INDEX: text}).findings(RULE)
    assert (finding.severity, finding.line) == ("note", 1 + text.startswith("```"))
    assert f"commit {history.removed_in} removed" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "- `src/app.py`, `out/report.csv`, and/or ../src/cart.py",
        "- `setup.sh`",
        "- The build is `dist/app.js`, with `proto/gen/a.ts`",
        "- See `lib/y.ts`",
        "- See https://example.com/src/cart.py, `other/src/cart.py`, `~/src/cart.py` and `src/cart.py*`",
        "- Put your key in `app/settings.local.json`",
        "- Call /api/users",
        "- `src/cart.py` was removed",
        "- `src/rates.py` → `src/pricing/rates.py`",
        "- Don't bring back `src/cart.py`",
        "- We no longer keep\n  `src/cart.py` here",
        "- Create `src/cart.py` for a new shop",
        "- Copy `cart.example` to `src/cart.py`",
        "- The build writes `src/cart.py`",
        "- Save notes in `docs/My Guide.md`",
        "- In the storefront repo, see `src/cart.py`",
        "- On the v1 branch, the cart is in `src/cart.py`",
        "- Upstream keeps this in `src/cart.py`",
        "- For example, `src/cart.py` maps to a test",
        "- Optional overrides go in `src/cart.py`",
        "- In a generated project, run `npm run e2e`",
        "- Users run `npm run e2e` in their own app",
        "## Removed\n- `src/cart.py`",
        "## 2024-03-01\n- Fix `src/cart.py`",
        "```js\nread('src/cart.py')\n```",
        "- `npm test`, `npm run never-there`, `npm run dev`, `pnpm vitest`, `bun build`, `npm run e2e:*`",
        "- `pnpm e2e --filter web`",
        "- `make test`, `make lint`, `make run-a`, `just check`",
        "- Please make sure that we make docs, and just ship",
    ],
)
def test_near_misses(project, text):
    assert project.add({INDEX: text}).findings(RULE) == []


def test_each_kind_of_file_is_read_but_a_log(project):
    names = ("store/cart.md", "AGENTS.md", ".cursor/rules/a.mdc", ".github/copilot-instructions.md")
    logs = ("store/recaps.md", "store/2024-03-01-cart.md", "store/changelog.md", ".claude/plans/a.md")
    project.add(dict.fromkeys((*names, *logs), "- See `src/cart.py`\n"))
    assert {name for name, _, _ in project.places(RULE)} == set(names)


def test_a_path_may_start_beside_the_note(project):
    project.add({"web/AGENTS.md": "- `lib/x.ts`\n- `lib/y.ts`\n- `api/`\n- [Rates](../src/rates.py)\n"})
    gone, moved = project.findings(RULE)
    assert "web/lib/x.ts" in gone.message
    assert repaired(project.survey(), moved)[2].endswith(b"[Rates](../src/pricing/rates.py)\n")


def test_renames_are_followed_to_the_name_of_today(project):
    project.add({INDEX: "- `src/rates.py`\n"})
    (first,) = project.findings(RULE)
    assert "It is now src/pricing/rates.py." in first.message
    commit(project, {"money/fees.py": TODAY["src/pricing/rates.py"]}, without=["src/pricing"])
    (second,) = project.findings(RULE)
    assert "It is now money/fees.py." in second.message
    commit(project, without=["money"])
    (third,) = project.findings(RULE)
    assert "It is now" not in third.message
    assert first.fingerprint == second.fingerprint == third.fingerprint


def test_a_folder_that_was_split_has_no_new_name(project):
    commit(project, {f"kit/{name}.py": code(name) for name in "xyz"})
    commit(project, {"a/x.py": code("x"), "a/y.py": code("y"), "b/z.py": code("z")}, without=["kit"])
    (finding,) = project.add({INDEX: "- See `kit/`\n"}).findings(RULE)
    assert finding.message.endswith("removed.")


def test_a_deleted_makefile_takes_its_targets_along(project):
    removed_in = commit(project, {INDEX: "- `make test`\n"}, without=["Makefile"])
    assert f"{removed_in} removed from Makefile" in project.findings(RULE)[0].message


def test_a_merged_branch_names_the_commit_that_deleted(project):
    git(project.workspace, "switch", "-qc", "side")
    removed_in = commit(project, without=["src/app.py"])
    git(project.workspace, "switch", "-q", "-")
    git(project.workspace, "merge", "--no-ff", "-qm", "Merge", "side")
    assert removed_in in project.add({INDEX: "- `src/app.py`\n"}).findings(RULE)[0].message


def test_only_a_commit_makes_a_reference_stale(project):
    project.add({INDEX: "- `src/app.py`\n- `src/cart.py`\n- `npm run e2e`\n"})
    project.add({"src/cart.py": "back", "package.json": package("e2e")}).path("src/app.py").unlink()
    assert project.findings(RULE) == []


def test_repairs_in_one_file_work_in_any_order(project):
    text = (
        "\ufeff- `src/cart.py`\r\n"
        "- [src/rates.py](src/rates.py) and `./tools/`\r\n"
        "- `src/cart.py` calls `src/app.py`\r\n"
        "- Run `make docs`\r\n- Freeze until 2024-03-01\r\n- Kept (see gone.md)\r\n"
    )
    for order in (list, reversed):
        for finding in order([f for f in project.add({INDEX: text}).findings() if f.repair]):
            project.add({INDEX: repaired(project.survey(), finding)[2]})
        assert project.path(INDEX).read_bytes().decode() == (
            "\ufeff- [src/pricing/rates.py](src/pricing/rates.py) and `./bin/`\r\n"
            "- `src/cart.py` calls `src/app.py`\r\n- Kept\r\n"
        )


@pytest.mark.parametrize(
    "text",
    [
        "- Money is integer cents (see `src/cart.py`)",
        "- Money is integer cents, see `src/cart.py`",
        "- Money is integer cents as in `src/cart.py`",
        "- The cart is in `src/cart.py`. Round half up.",
        "- `src/cart.py`: always round half up",
        "- Rules for `src/cart.py`:\n  - Round half up",
    ],
)
def test_an_entry_that_says_more_is_not_removed(project, text):
    assert [finding.repair for finding in project.add({INDEX: text}).findings(RULE)] == [""]


def test_git_is_asked_only_about_what_is_missing(project, commands):
    project.add({INDEX: "- `src/app.py`, `npm test`, `make test`\n- `src/cart.py` was removed\n"})
    assert project.findings(RULE) == commands == []


def test_the_history_is_walked_once_for_each_commit(project, commands):
    project.add(dict.fromkeys((INDEX, "AGENTS.md"), "`src/cart.py`, `src/old/`, `make docs`"))
    time.sleep(0.06)  # Until the copy's stamps have settled.
    assert len(project.findings(RULE)) == len(project.findings(RULE)) == 6
    assert sum("rev-list" in command for command in commands) == 1


@pytest.mark.parametrize("option", ["--depth=1", "--depth=3", "--filter=blob:none", "--filter=tree:0"])
def test_a_shallow_or_partial_clone_gives_nothing_and_fetches_nothing(project, tmp_path, option):
    origin = shutil.move(project.workspace, tmp_path / "origin")
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(origin, "commit", "--allow-empty", "-qm", "More")
    git(tmp_path, "clone", "-q", option, f"file://{origin}", "ws")
    objects = sorted(project.path(".git/objects").rglob("*"))
    assert project.add({INDEX: "- `src/rates.py`, `make docs`\n"}).findings() == []
    assert sorted(project.path(".git/objects").rglob("*")) == objects


@pytest.mark.parametrize("fault", ["no git", "no objects", "bad config", "distrusted"])
def test_where_git_cannot_say_there_is_no_finding(project, monkeypatch, fault):
    project.add({INDEX: "- `src/cart.py`\n"})
    if fault == "no git":
        monkeypatch.setenv("PATH", os.devnull)
    elif fault == "no objects":
        for folder in project.path(".git/objects").iterdir():
            shutil.rmtree(folder)
    elif fault == "bad config":
        project.add({".git/config": "[core"})
    else:
        monkeypatch.setitem(running._ENVIRONMENT, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert project.findings() == []


def test_no_program_that_a_repository_names_is_run(project, tmp_path):
    program = f"touch {tmp_path}/ran #"
    for name in ("diff.external", "diff.a.textconv", "diff.a.command", "filter.a.smudge", "core.fsmonitor"):
        git(project.workspace, "config", name, program)
    project.add({".git/info/attributes": "* diff=a filter=a\n", INDEX: "`src/rates.py`, `make docs`"})
    assert len(project.findings(RULE)) == 2
    assert not (tmp_path / "ran").exists()
