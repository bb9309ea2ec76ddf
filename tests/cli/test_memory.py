import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from memoryhub.cli import main
from memoryhub.runtimes.keys import key_of
from tests.cases.sandbox import Sandbox


@pytest.fixture
def box(tmp_path, monkeypatch):
    box = Sandbox(tmp_path)
    monkeypatch.setenv("HOME", str(box.home))
    monkeypatch.delenv("PIZZAPI_PROJECT_DIR", raising=False)
    monkeypatch.chdir(box.workspace)
    return box


def run(*arguments, status=0, stdin=None):
    done = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def key_in_use(*options):
    return run("memory", *options).stdout.splitlines()[0].rpartition("/")[2]


def test_an_empty_store(box):
    assert run("memory").stdout == f"Project memory: {box.store}\n  (empty)\n"


def test_each_subcommand(box):
    saved = run("memory", "save", "Use npm", "--topic", "build", "--detail", "- hoisting")
    assert "detail in build.md. The index uses 4 of 200 lines" in saved.stdout
    run("memory", "append", "build", "-", stdin="from stdin\n")
    run("memory", "edit", "MEMORY.md", "- Use npm", "- Use pnpm here")
    assert run("memory", "read", "build").stdout == "\n- hoisting\n\nfrom stdin\n"
    index = "# Project Memory\n\n- Use pnpm here (see build.md)\n"
    assert run("memory", "read").stdout == index
    files = "  MEMORY.md — 4 lines, 49 B\n  build.md — 5 lines, 24 B\n"
    expected = f"Project memory: {box.store}\n{files}\nLoaded index:\n{index}"
    assert run("memory").stdout == run("memory", "list").stdout == expected


def test_errors_and_warnings_go_to_stderr(box):
    assert "no such memory file: a.md" in run("memory", "read", "a", status=1).stderr
    box.write(box.store / "MEMORY.md", {"text": "- a\n" * 200})
    warnings = run("memory", "save", "b", "--topic", "unused").stderr
    assert "over the 200-line" in warnings
    assert "topic was not used" in warnings


def test_recaps(box):
    assert run("recap", "last").stdout == "No saved recap yet.\n"
    run("recap", "last", "step", "done")
    assert "empty" in run("recap", " ", status=1).stderr
    run("recap", "--lats", status=2)
    for words in ([], ["last"], ["show"]):
        assert run("recap", *words).stdout == "⏺ Recap: last step done\n"


def test_options_stand_on_either_side_of_a_subcommand(box, monkeypatch):
    monkeypatch.chdir(box.home)
    (other := box.root / "other").mkdir()
    run("memory", "--workspace", box.workspace, "save", "a", "--pizzapi-home", other)
    assert (other / "memory" / box.store.name / "MEMORY.md").read_text().endswith("- a\n")
    assert list(box.home.iterdir()) == []


def test_a_subfolder_uses_its_repositorys_store(box, monkeypatch):
    box.write(box.workspace, {"git": True})
    (box.workspace / "src").mkdir()
    monkeypatch.chdir("src")
    assert key_in_use() == box.store.name


def test_the_project_variable_is_literal_outside_git_and_yields_to_the_option(box, monkeypatch):
    monkeypatch.chdir(box.home)
    for spelling in (f"{box.workspace}/", f"{box.root}/missing", "."):
        monkeypatch.setenv("PIZZAPI_PROJECT_DIR", spelling)
        assert key_in_use() == key_of(spelling)
    assert key_in_use("--workspace", box.workspace) == box.store.name
    box.write(box.workspace, {"git": True})
    monkeypatch.setenv("PIZZAPI_PROJECT_DIR", f"{box.workspace}/")
    assert key_in_use() == box.store.name


def test_a_deleted_current_folder(box):
    box.workspace.rmdir()
    assert "--workspace" in run("memory", status=2).stderr


def test_a_memory_folder_that_is_a_link(box):
    (synced := box.root / "synced").mkdir()
    box.write(box.store.parent, {"symlink": str(synced)})
    run("memory", "save", "a")
    run("memory", "edit", "MEMORY", "- a", "- b")
    assert (synced / box.store.name / "MEMORY.md").read_text() == "# Project Memory\n\n- b\n"
    assert box.store.parent.is_symlink()


def test_an_index_may_link_into_the_workspace_or_an_allowed_root(box):
    box.write(box.store / "MEMORY.md", {"symlink": "@ROOT@/ws/notes.md"})
    run("memory", "save", "a")
    assert (box.workspace / "notes.md").read_text().endswith("- a\n")
    box.write(shared := box.root / "shared/t.md", {"text": "a\n"})
    box.write(box.store / "t.md", {"symlink": str(shared)})
    assert "outside the project" in run("memory", "append", "t", "b", status=2).stderr
    run("memory", "append", "t", "c", "--allow-root", shared.parent)
    assert shared.read_text() == "a\n\nc\n"


def test_control_characters_are_spelled_out_on_a_terminal_only(box):
    box.write(box.store / "MEMORY.md", {"text": "a\x1b[2J\tb\n"})
    assert run("memory", "read").stdout_bytes == b"a\x1b[2J\tb\n"
    screen, terminal = pty.openpty()
    try:
        subprocess.run([sys.executable, "-m", "memoryhub", "memory", "read"], stdout=terminal, check=True)
        assert os.read(screen, 100).startswith(b"a\\x1b[2J\tb")
    finally:
        os.close(screen)
        os.close(terminal)
