import os
import pty
import subprocess

import pytest

from memoryhub.runtimes.keys import key_of
from tests.server import COMMAND, python, run
from tests.world import HEADER, manifest, write

FILES = {
    "app.yaml": manifest(),
    "Makefile": "test:\n\ttrue\n",
    "CLAUDE.md": "## Style\nTabs.\n## Other\nNo.\n",
}


@pytest.fixture
def world(world, monkeypatch, tmp_path_factory):
    """The secret scanner's rules are compiled once, and outside the home that these tests compare."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    return world


def snapshot(world):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in world.top.rglob("*")
    }


def test_a_second_run_changes_nothing(world):
    project = world.project(files=FILES)
    first = run(world, "init", project.root, "--yes", "--bring", "style", "--starter", "habits")
    assert (first.returncode, "Created 2 files in 1 project." in first.stdout) == (0, True), first.stderr
    text = (project.root / ".digitorn.md").read_text()
    assert all(part in text for part in ("`make test`", "## Working habits", "## Style\n\nTabs."))
    assert "Other" not in text
    before = snapshot(world)
    second = run(world, "init", project.root, "--yes")
    assert (second.returncode, "Nothing to create." in second.stdout) == (0, True)
    assert snapshot(world) == before
    assert list(world.data.iterdir()) == []
    assert run(world, "audit", project.root, "--fail-on", "warning").returncode == 0


@pytest.mark.parametrize(("options", "status"), [(["--dry-run"], 0), (["--dry-run", "--yes"], 0), ([], 2)])
def test_the_plan_is_shown_and_nothing_is_written(world, options, status):
    project = world.project(files=FILES)
    before = snapshot(world)
    done = run(world, "init", project.root, *options)
    assert done.returncode == status
    assert ("Pass --yes" in done.stderr) == bool(status)
    for expected in (f"create   {project.index}", "| <project-memory>", "| Help.", "'CLAUDE.md#style'"):
        assert expected in done.stdout
    assert snapshot(world) == before


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 0), (b"n\n", 1)])
def test_a_terminal_is_asked(world, answer, status):
    project = world.project()
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    command = [*COMMAND, "init", str(project.root)]
    done = subprocess.run(command, env=world.environment, stdin=terminal, capture_output=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, project.index.exists()) == (status, status == 0)


def test_a_refused_project_gets_nothing_and_the_others_go_on(world):
    bad = world.project("bad", files={"app.yaml": manifest("project_memory: ../x.md")})
    good = world.project("good")
    done = run(world, "init", world.code, "--yes")
    assert done.returncode == 2
    assert f"{bad.root}: helper:" in done.stderr
    assert list(good.store.parent.iterdir()) == [good.store]


def test_a_plain_folder_can_start_from_another_project(world):
    old = world.project("old", store={"MEMORY.md": f"{HEADER}- Ship on Mondays\n"})
    write(world.top / "notes/a.txt", "")
    assert run(world, "init", world.top / "notes", "--yes", "--from-project", old.root).returncode == 0
    assert (
        "- Ship on Mondays" in (old.store.parent / key_of(str(world.top / "notes")) / "MEMORY.md").read_text()
    )


@pytest.mark.parametrize(
    ("option", "message"),
    [("--app", "No app here"), ("--bring", "No section here"), ("--starter", "Choose from: minimal, habits")],
)
def test_an_unknown_name_is_an_error(world, option, message):
    project = world.project(files=FILES)
    done = run(world, "init", project.root, "--yes", option, "nope")
    assert (done.returncode, message in done.stderr, project.store.exists()) == (2, True, False)


def test_a_team_starter_comes_from_the_database(world):
    project = world.project()
    assert run(world, "scan").returncode == 0
    python(
        world,
        r"import projects.models as m; m.Starter(name='ours', text='## This repository\n- Ask Ana').save()",
    )
    assert run(world, "init", project.root, "--yes", "--starter", "ours").returncode == 0
    assert "## This repository\n- Ask Ana\n" in project.index.read_text()


def test_without_runtime_other_agents_are_only_mentioned(world):
    notes = world.top / "notes"
    for name in ("CLAUDE.md", "inner/GEMINI.md"):
        write(notes / name, "Use tabs.\n")
    done = run(world, "init", notes, "--yes")
    assert (done.returncode, "--runtime claude-code" in done.stderr) == (0, True)
    assert [path.name for path in (world.home / ".pizzapi/memory").iterdir()] == [key_of(str(notes))]
    assert {path.read_text() for path in notes.rglob("*.md")} == {"Use tabs.\n"}


def test_chosen_agents_share_one_file_and_the_users_settings_count(world):
    project = world.project(files={"Makefile": FILES["Makefile"], "CLAUDE.md": "Use tabs.\n"})
    write(world.home / ".codex/config.toml", f'[projects."{project.root}"]\ntrust_level = "untrusted"\n')
    chosen = [f"--runtime={runtime}" for runtime in ("claude-code", "codex", "gemini")]
    done = run(world, "init", project.root, "--yes", *chosen)
    assert done.returncode == 0, done.stderr
    for expected in (
        "(adds the line @AGENTS.md)",
        "misses   Codex",
        "Created 2 files and changed 1 in 1 project.",
    ):
        assert expected in done.stdout
    assert run(world, "preview", "claude-code", project.root).stdout.count("`make test`") == 1
    before = snapshot(world)
    assert "Nothing to create." in run(world, "init", project.root, "--yes", *chosen).stdout
    assert (snapshot(world), project.store.exists()) == (before, False)
    assert run(world, "init", project.root, "--move-claude-md").returncode == 2
