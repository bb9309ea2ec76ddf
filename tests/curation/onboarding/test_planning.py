import pytest

from memoryhub.audit.engine import audit
from memoryhub.curation.onboarding import starters
from memoryhub.curation.onboarding.creating import create
from memoryhub.curation.onboarding.planning import Choices, propose
from memoryhub.curation.onboarding.prospect import Prospect, workspaces_in
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import WriteError
from memoryhub.files.source import Disk
from memoryhub.files.write import Event
from memoryhub.runtimes.discovery import discover
from tests.world import HEADER, entries, git, made_up_secret, manifest, write

APPS = ("digitorn", "digitorn-go")


def prospect_of(project):
    home, root = str(project.store.parents[1]), str(project.root)
    [workspace] = workspaces_in([root], discover(Disk(), [root], [home], Bounds(), with_orphans=False), home)
    return Prospect(workspace, Bounds(), {})


def plan(project, **choices):
    return propose(prospect_of(project), Choices(**choices))


def names(proposal):
    return [proposal.prospect.workspace.short(change.path) for change in proposal.plan.changes]


def told(proposal):
    return " ".join(proposal.plan.warnings)


def go(sections):
    return manifest(extra=f"context:\n  sections: [{sections}]\n")


def problems(project):
    found = audit(prospect_of(project).survey)
    return [finding.rule for finding in found if finding.severity != "note" or finding.rule == "near-limit"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"app.yaml": manifest()}, [".digitorn.md"]),
        ({"bot/app.yaml": manifest()}, ["bot/.digitorn.md"]),
        ({"bot/app.yaml": manifest("workdir: @ROOT@/work")}, ["work/.digitorn.md"]),
        ({"app.yaml": manifest("project_memory: docs/notes.md")}, ["docs/notes.md"]),
        ({"a.yaml": manifest(app_id="a"), "b.yaml": manifest(app_id="b")}, [".digitorn.md"]),
        ({"app.yaml": manifest(), ".digitorn.md": "- ours\n"}, []),
        ({"app.yaml": manifest(), ".digitorn.md": ""}, []),
        ({"app.yaml": manifest(), ".digitorn/apps/helper/.digitorn.md": "- ours\n"}, []),
        ({"app.yaml": go("{builtin: memory_index}")}, [".digitorn/memory/MEMORY.md"]),
        ({"app.yaml": go("{dir: team-memory}"), "team-memory/.keep": ""}, ["team-memory/MEMORY.md"]),
        ({"app.yaml": go("{builtin: memory_index}"), ".digitorn/memory/user_a.md": "a\n"}, []),
        ({"app.yaml": go("{files: [a.md, b.md]}")}, ["b.md", "a.md"]),
        ({"app.yaml": go("{files: [CLAUDE.md, a.md, b.md], optional: true}")}, ["a.md"]),
    ],
)
def test_memory_goes_where_the_app_looks_and_only_once(world, files, expected):
    root = str(world.code / "shop")
    project = world.project(files={name: text.replace("@ROOT@", root) for name, text in files.items()})
    proposal = plan(project, runtimes=APPS)
    assert (names(proposal), proposal.refusal) == (expected, "")
    create(proposal)
    assert problems(project) == []
    assert names(plan(project, runtimes=APPS)) == []


@pytest.mark.parametrize(
    ("runtime", "reason"),
    [
        ("workdir_mode: none", "where the daemon was started, which is not known"),
        ('workdir: "{{env.APP_DIR}}"', "the daemon's environment, which is not known"),
        ("workdir: @OUTSIDE@", "lies outside the project"),
        ('project_memory: ""', "memory is off"),
        ("project_memory: off", "not the plain path"),
        ("project_memory: ~/notes.md", "not the plain path"),
        ("project_memory: ghost/../notes.md", "folder that does not exist"),
        ("project_memory: CLAUDE.md", "developer-notes-loaded"),
    ],
)
def test_a_place_that_is_unknown_or_wrong_is_explained(world, runtime, reason):
    text = manifest(runtime.replace("@OUTSIDE@", str(world.top / "elsewhere")))
    proposal = plan(world.project(files={"app.yaml": text}))
    assert names(proposal) == ["MEMORY.md"]
    assert reason in told(proposal)


@pytest.mark.parametrize(
    "text",
    [manifest("project_memory: ../x.md"), manifest(app_id="../../../x"), manifest("project_memory: 3")],
)
def test_a_bad_app_refuses_its_project_unless_it_is_left_out(world, text):
    project = world.project(files={"app.yaml": text})
    proposal = plan(project)
    with pytest.raises(WriteError, match="leave it out"):
        create(proposal)
    assert not project.store.exists()
    assert names(plan(project, manifests=[])) == ["MEMORY.md"]


def test_a_dangling_link_or_a_read_only_folder_refuses_the_project(world):
    linked, locked = (world.project(name, files={"app.yaml": manifest()}) for name in ("a", "b"))
    (linked.root / ".digitorn.md").symlink_to("gone.md")
    locked.root.chmod(0o555)
    refusals = [plan(linked).refusal, plan(locked).refusal]
    locked.root.chmod(0o755)
    assert "leads nowhere" in refusals[0]
    assert "read-only" in refusals[1]


def test_an_app_that_was_not_chosen_gets_no_memory(world):
    project = world.project(files={"a.yaml": manifest(app_id="a"), "b.yaml": manifest(app_id="b")})
    proposal = plan(project, runtimes=APPS, manifests=[str(project.root / "a.yaml")])
    assert names(proposal) == [".digitorn/apps/a/.digitorn.md"]


def test_a_file_that_appears_after_the_preview_is_left_alone(world):
    project = world.project(files={"app.yaml": manifest()})
    proposal = plan(project)
    write(project.root / ".digitorn.md", "- theirs\n")
    with pytest.raises(WriteError, match="appeared"):
        create(proposal)
    assert (project.root / ".digitorn.md").read_text() == "- theirs\n"
    assert not project.store.exists()


def test_a_file_that_appears_between_two_writes_undoes_the_first(world):
    project = world.project(files={"app.yaml": manifest()})

    def agent(path, event, data):
        if event is Event.WRITTEN and data:
            write(project.root / ".digitorn.md", "- theirs\n")

    with pytest.raises(WriteError, match="appeared"):
        create(plan(project), agent)
    assert (project.root / ".digitorn.md").read_text() == "- theirs\n"
    assert list(world.home.iterdir()) == []


def test_sections_are_brought_within_the_budget_and_without_secrets(world):
    secret = made_up_secret()
    claude = (
        f"\ufeff# Shop\r\n## Deploy\r\n- Use blue.\r\n- Key: {secret}\r\n- a\U000e0041b\r\n"
        f"```sh\r\n# not a heading\r\n```\r\n## Long\r\n{entries(120)}## Unwanted\r\nNo.\r\n"
    )
    rule = "---\nglobs: '*'\n---\nUse tabs.\n"
    project = world.project(
        files={"app.yaml": manifest(), "CLAUDE.md": claude, ".digitorn/rules/style.md": rule}
    )
    ids = ["CLAUDE.md#deploy", "CLAUDE.md#long", ".digitorn/rules/style.md#style"]
    proposal = plan(project, runtimes=APPS, sections=ids)
    assert proposal.plan.changes[0].after.decode() == (
        "## Deploy\n\n- Use blue.\n```sh\n# not a heading\n```\n\n## style\n\nUse tabs.\n\n"
        "## Learned so far\n"
    )
    for expected in ("line 4 (a secret)", "line 5 (hidden text)", "no room for “Long” of CLAUDE.md"):
        assert expected in told(proposal)
    assert secret not in told(proposal)


def test_a_runtime_that_would_make_the_audit_worse_is_left_out(world):
    project = world.project(files={"app.yaml": manifest(), "CLAUDE.md": f"Key: {made_up_secret()}\n"})
    proposal = plan(project)
    assert names(proposal) == [".digitorn.md"]
    assert "PizzaPi is left out" in told(proposal)
    assert "CLAUDE.md:1" in plan(project, runtimes=["pizzapi"]).refusal


def test_another_projects_memory_comes_with_its_topics_and_no_dead_link(world):
    secret = made_up_secret()
    index = (
        f"{HEADER}- Log in first (see auth.md)\n- Read [the notes](gone.md) and [[lost]]\n- Key {secret}\n"
        f"{entries(190)}- Too late (see late.md)\n"
    )
    store = {
        "MEMORY.md": index,
        "auth.md": f"Use SSO (see late.md).\n{secret}\n",
        "late.md": "x",
        "recaps.md": "x",
    }
    starter = starters.from_project(prospect_of(world.project("old", store=store)).survey)
    project = world.project(files={"app.yaml": manifest()})
    proposal = plan(project, starter=starter)
    create(proposal)
    assert names(proposal) == ["auth.md", "MEMORY.md", ".digitorn.md"]
    assert "- Log in first (see auth.md)\n- Read the notes and lost\n" in project.index.read_text()
    assert "- Log in first\n" in (project.root / ".digitorn.md").read_text()
    assert (project.store / "auth.md").read_text() == "Use SSO.\n"
    assert project.index.stat().st_mode & 0o777 == 0o600
    assert problems(project) == []
    assert "auth.md of old-" in told(proposal)
    assert "no room for the starter's last" in told(proposal)


def test_the_other_projects_facts_stay_behind(world):
    old = world.project("old", files={"go.mod": "module old\n"})
    create(plan(old))
    write(old.index, old.index.read_text().replace("- Test:", "- Learned there\n- Test:"))
    proposal = plan(world.project(), starter=starters.from_project(prospect_of(old).survey))
    assert (
        proposal.plan.changes[0].after.decode()
        == f"{HEADER}## Notes\n\n- Learned there\n\n## Learned so far\n"
    )


@pytest.mark.parametrize("text", [manifest(), go("{builtin: memory_index}")])
def test_a_long_starter_stops_short_of_every_limit(world, text):
    project = world.project(files={"app.yaml": text})
    create(
        plan(
            project, starter=starters.from_text("long", "".join(f"- {'日本' * 40}{n}\n" for n in range(400)))
        )
    )
    assert problems(project) == []
    assert all(max(b.share for b in d.budgets) > 0.8 for d in prospect_of(project).survey.texts)


@pytest.mark.parametrize(("rules", "ignored"), [(".digitorn*\n", True), ("*.md\n!.digitorn.md\n", False)])
def test_a_file_that_git_ignores_is_named_and_nothing_is_run(world, rules, ignored):
    mark, monitor = world.top / "ran", world.top / "monitor.sh"
    write(monitor, f"#!/bin/sh\ntouch {mark}\n")
    monitor.chmod(0o755)
    project = world.project(files={"app.yaml": manifest(), ".gitignore": rules})
    project.commit()
    git(project.root, "config", "core.fsmonitor", str(monitor))
    warnings = plan(project).plan.warnings
    assert [w.partition(",")[0] for w in warnings] == ["git ignores .digitorn.md (.gitignore"] * ignored
    assert not mark.exists()


@pytest.mark.parametrize(
    ("index", "body"),
    [
        (
            "## Never do\n\n- push\n\n## Learned so far\n- use bun\n",
            "## Never do\n\n- push\n\n## Notes\n\n- use bun",
        ),
        ("## Never do\n\n- push\n\n## Learned so far\n", "## Never do\n\n- push"),
        ("## Never do\n- push\n## </project-memory>\n- test\n", "## Never do\n- push\n## Notes\n- test"),
        ("## Learned so far\n### DB\n- port 1\n", "## Notes\n\n### DB\n- port 1"),
    ],
)
def test_a_starters_entries_come_under_no_heading_that_was_not_theirs(world, index, body):
    old = world.project("old", store={"MEMORY.md": HEADER + index})
    proposal = plan(world.project(), starter=starters.from_project(prospect_of(old).survey))
    assert proposal.plan.changes[0].after.decode() == f"{HEADER}{body}\n\n## Learned so far\n"


def test_sections_of_one_name_say_which_part_they_came_from(world):
    notes = "# Staging\n## DB\n- port 1\n# Production\n## DB\n- port 2\n"
    project = world.project(files={"app.yaml": manifest(), "CLAUDE.md": notes})
    create(plan(project, runtimes=APPS, sections=["CLAUDE.md#db", "CLAUDE.md#db~2"]))
    text = (project.root / ".digitorn.md").read_text()
    assert "## Staging: DB\n\n- port 1\n\n## Production: DB\n\n- port 2\n" in text
