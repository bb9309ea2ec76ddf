"""Real machines' commands against a real server."""

import re
import subprocess
import time

import pytest

from tests.clients import Browser, Machine, eventually
from tests.server import COMMAND, add_admin, run, serving
from tests.world import HEADER, made_up_secret, manifest, said, write

pytestmark = pytest.mark.both_databases


def test_two_homes_sync_to_one_hub_and_a_browser_edit_arrives_on_one(world):
    add_admin(world)
    laptop, desktop = Machine(world, "laptop"), Machine(world, "desktop")
    mine = laptop.project(store={"MEMORY.md": f"{HEADER}- use npm\n"})
    theirs = desktop.project(store={"MEMORY.md": f"{HEADER}- use yarn\n"})
    with serving(world) as server:
        assert (
            laptop.sync(server.url, laptop.code, "--accept-edits").stdout
            == "1 project, 1 updated, 1 file sent.\n"
        )
        assert desktop.sync(server.url, "--all").returncode == 0
        assert "--project" not in desktop.sync(f"{server.url}/api/v1", "--all").stderr
        browser = Browser(server.url)
        assert all(name in said(browser.read("/")) for name in ("laptop · lead", "desktop · lead"))
        assert "use yarn" in browser.read(f"{theirs.url}prompt/")

        assert "Pending" in browser.submit(f"{mine.url}edit/store/MEMORY.md", text=f"{HEADER}- use pnpm\n")
        assert "Read-only" in browser.read(f"{theirs.url}edit/store/MEMORY.md")
        mine.append("- the agent's entry\n")
        done = laptop.sync(server.url, laptop.code, "--accept-edits")
        assert (done.returncode, f"Applied an edit to {mine.index}." in done.stdout) == (0, True)
        assert mine.index.read_text() == f"{HEADER}- use pnpm\n- the agent's entry\n"
        assert "use pnpm" in browser.read(f"{mine.url}prompt/")
        assert desktop.sync(server.url, "--all").stdout == "1 project, 0 updated, 0 files sent.\n"

        browser.submit(f"{mine.url}edit/store/MEMORY.md", text=f"{HEADER}- use bun\n- the agent's entry\n")
        write(mine.index, f"{HEADER}- use deno\n- the agent's entry\n")
        done = laptop.sync(server.url, laptop.code, "--accept-edits")
        assert (done.returncode, "Not applied (conflict)" in done.stdout) == (1, True)
    assert [path.name for path in laptop.data.iterdir()] == ["receipts"]
    assert list(desktop.data.iterdir()) == []


def test_watch_keeps_going_through_an_outage(world):
    add_admin(world)
    laptop = Machine(world, "laptop")
    project = laptop.project(store={"MEMORY.md": HEADER})
    with serving(world) as server:
        url = server.url
    command = [*COMMAND, *laptop.options(url), "--all", "--watch", "--interval", "1"]
    environment = laptop.environment | {"MEMORYHUB_TOKEN": laptop.token}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as watcher:
        try:
            for entry in ("- written while it was down", "- and while it was down again"):
                assert "cannot be reached" in watcher.stderr.readline()
                project.append(f"{entry}\n")
                with serving(world, "--port", url.rpartition(":")[2]):
                    browser = Browser(url)
                    eventually(lambda b=browser, text=entry: text in b.read(f"{project.url}prompt/"))
                    time.sleep(0.5)  # For the watcher to hear the answer.
        finally:
            watcher.terminate()
    assert watcher.returncode == 0


def test_a_dry_run_lists_what_would_leave_and_needs_no_hub(world):
    files = {"a.yaml": manifest("project_memory: .env"), "b.yaml": manifest("project_memory: main.py", "b")}
    files |= {".env": f"KEY={made_up_secret()}", "main.py": "print()", "other.py": ""}
    project = world.project(store={"MEMORY.md": HEADER}, files=files)
    write(world.code / "AGENTS.md", "For every project.")
    (project.store / "away.md").symlink_to(world.home / "diary.md")
    done = run(world, "sync", "--hub", "unused", "--machine", "laptop", "--dry-run", world.code)
    assert done.returncode == 0, done.stderr
    assert sorted(re.findall(r"  send +(\S+)", done.stdout)) == sorted(
        map(str, (project.index, project.root / "a.yaml", project.root / "b.yaml"))
    )
    assert f"keep     {project.root}/main.py" in done.stdout
    assert "sensitive-file-loaded" in done.stdout
    assert f"path     {world.code}/AGENTS.md" in done.stdout
    assert f"link     {project.store}/away.md -> {world.home}/diary.md" in done.stdout
    assert re.search(r"  absent +\d+ paths", done.stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--machine", "laptop"], "or give --all"),
        (["--machine", "my/laptop", "--all"], "--machine takes"),
        (["--machine", "laptop", "--all"], "--scope sync"),
    ],
)
def test_bad_use_names_its_cause(world, arguments, cause):
    done = run(world, "sync", "--hub", "https://hub.invalid", *arguments, MEMORYHUB_TOKEN="")
    assert (done.returncode, cause in done.stderr) == (2, True)
