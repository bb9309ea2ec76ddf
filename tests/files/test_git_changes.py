import os
import subprocess

import pytest

from memoryhub.files import git as repositories
from memoryhub.files.git import running
from memoryhub.files.git.changes import State, patch_of, states
from memoryhub.files.git.repository import Repository
from memoryhub.files.git.running import GitError
from memoryhub.files.source import Disk
from tests.world import git, made_up_secret, write

LINES = b"".join(b"line %d\n" % n for n in range(20))


@pytest.fixture
def root(world):
    return world.project().root


def commit(root, files):
    for name, content in files.items():
        write(root / name, content)
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Add", "--allow-empty")


def state_of(root, name):
    return states(Repository(str(root)), [name])[name]


def patch_for(root, *names):
    return patch_of(Repository(str(root)), names, "Zoë", "zoe@example.com")


def applied(root, patch, *settings):
    """What `git am` and `git apply` each make of it in a clone, as the id of a tree."""
    write(file := root.parent / "edit.patch", patch)
    for command in ("am", "apply"):
        git(root.parent, "clone", "-q", *(f"--config={each}" for each in settings), root, command)
        git(root.parent / command, command, file)
    assert git(root.parent / "am", "log", "-1", "--format=%an <%ae>: %s").stdout.decode() == (
        "Zoë <zoe@example.com>: Update the agents' memory\n"
    )
    return {tree_of(root.parent / command) for command in ("am", "apply")}


def tree_of(root):
    git(root, "add", "-A")
    return git(root, "write-tree").stdout


def everything_in(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in folder.rglob("*")}


@pytest.mark.parametrize("name", ["AGENTS.md", ':my docs/é "x"\\\t[1]*.md'])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb", b"A\nb"),
        (b"a\r\nb\r\n", b"a\r\nB\r\n"),
        (b"a\n", b"a\r\n"),
        (b"caf\xe9\n", b"caf\xe9s\n"),
        ("a\n".encode("utf-16"), "b\n".encode("utf-16")),
        (b"-- a\n", b"From b\n---\n"),
        (None, b"new\n"),
        (None, b""),
        (b"old\n", None),
        (b"old\n", b""),
    ],
)
def test_git_am_and_git_apply_take_the_patch(root, name, before, after):
    commit(root, {} if before is None else {name: before})
    assert state_of(root, name) is State.COMMITTED
    if after is None:
        (root / name).unlink()
    else:
        write(root / name, after)
    assert state_of(root, name) is State.UNCOMMITTED
    assert applied(root, patch_for(root, name)) == {tree_of(root)}


@pytest.mark.parametrize(
    ("attributes", "setting", "stored"),
    [
        ("*.md text eol=crlf\n", "core.autocrlf=false", b"\n"),
        ("* text=auto\n", "core.eol=crlf", b"\n"),
        ("", "core.autocrlf=true", b"\n"),
        ("", "core.autocrlf=true", b"\r\n"),
    ],
)
def test_converted_line_endings_are_no_change(root, attributes, setting, stored):
    commit(root, {".gitattributes": attributes, "docs/a.md": LINES.replace(b"\n", stored)})
    git(root, "config", *setting.split("="))
    (root / "docs/a.md").unlink()
    git(root, "checkout", "docs/a.md")
    text = (root / "docs/a.md").read_bytes()
    assert text.count(b"\r\n") == 20
    assert (state_of(root, "docs/a.md"), patch_for(root, "docs/a.md")) == (State.COMMITTED, b"")

    write(root / "docs/a.md", text.replace(b"line 7", b"seven"))
    patch = patch_for(root, "docs/a.md")
    assert patch.count(b"\n-line") == 1
    assert applied(root, patch, setting) == {tree_of(root)}
    assert state_of(root, "docs/a.md") is State.UNCOMMITTED  # Staged is not committed.
    git(root, "commit", "-qm", "Edit")
    assert state_of(root, "docs/a.md") is State.COMMITTED


def test_the_users_own_settings_and_attributes_count(world, root):
    commit(root, {"a.md": LINES, "b.txt": LINES})
    for name in ("a.md", "b.txt"):
        write(root / name, LINES.replace(b"\n", b"\r\n"))
    write(root / ".git/info/attributes", "*.md text\n")
    assert [state_of(root, "a.md"), state_of(root, "b.txt")] == [State.COMMITTED, State.UNCOMMITTED]
    write(world.home / ".gitconfig", "[core]\nautocrlf\n[diff]\nnoprefix = true\n")
    assert state_of(root, "b.txt") is State.COMMITTED


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_before_the_first_commit_and_in_a_worktree(tmp_path, hash_name):
    git(tmp_path, "init", "-q", f"--object-format={hash_name}")
    write(tmp_path / "a.md", "a\n")
    assert b"\n+a\n" in patch_for(tmp_path, "a.md", "never.md")
    commit(tmp_path, {})
    git(tmp_path, "worktree", "add", "-q", "tree")
    write(tmp_path / "tree/a.md", "b\n")
    assert b"\n-a\n+b\n" in patch_for(tmp_path / "tree", "a.md")
    assert [state_of(tmp_path, name) for name in ("a.md", "tree/a.md")] == [State.COMMITTED, State.NESTED]


def test_an_ignored_file_is_not_to_commit_unless_it_is_tracked(root):
    commit(root, {"kept.local.md": "a\n"})
    commit(root, {".gitignore": "*.local.md\n!shared.local.md\n"})
    names = ["CLAUDE.local.md", "kept.local.md", "shared.local.md"]
    for name in names:
        write(root / name, "b\n")
    assert [state_of(root, name) for name in names] == [State.IGNORED, State.UNCOMMITTED, State.UNCOMMITTED]
    assert b"CLAUDE" not in patch_for(root, *names)


@pytest.mark.parametrize("kind", [["--cone"], ["--cone", "--sparse-index"], ["--no-cone"]], ids=" ".join)
def test_a_sparse_checkout_deletes_nothing(root, kind):
    commit(root, {"in/a.md": "a\n", "in/gone.md": "a\n", "out/deep/b.md": "b\n"})
    git(root, "sparse-checkout", "set", *kind, "in")
    (root / "in/gone.md").unlink()
    before = everything_in(root / ".git")
    names = ["in/a.md", "in/gone.md", "out/deep/b.md", "out/never.md"]
    assert Repository(str(root)).left_out(names) == {"out/deep/b.md"}
    patch = patch_for(root, *names)
    assert (patch.count(b"diff --git"), b"in/gone.md" in patch) == (1, True)
    assert everything_in(root / ".git") == before


def test_nothing_that_a_repository_names_is_run_and_nothing_is_written(world, root):
    commit(root, {".gitattributes": "*.md filter=x=y diff=x\n", "a.md": "a\n", "same.md": "b\n"})
    write(script := root / ".git/hooks/post-index-change", f"#!/bin/sh\ntouch {world.top}/ran\ncat\n")
    script.chmod(0o755)
    programs = ["filter.x=y.clean", "filter.x=y.smudge", "filter.x=y.process", "diff.x.textconv"]
    for setting in [*programs, "diff.x.command", "diff.external", "core.fsmonitor", "core.pager"]:
        git(root, "config", setting, script)
    git(root, "config", "remote.origin.url", "https://example.com/shop")
    write(root / "a.md", "b\n")
    before = everything_in(root / ".git")
    assert b"\n-a\n+b\n" in patch_for(root, "a.md", "same.md", "absent.md")
    assert repositories.remote_of(Disk(), str(root)) == "example.com/shop"
    assert repositories.head_commit(str(root))[1] == "Test <test@example.com>"
    assert not (world.top / "ran").exists()
    assert everything_in(root / ".git") == before


def test_a_file_that_a_filter_stores_otherwise_gets_no_patch(root):
    git(root, "config", "filter.wrap.clean", "base64")
    commit(root, {".gitattributes": "*.md filter=wrap\n", "a.md": "Plain.\n"})
    assert state_of(root, "a.md") is State.COMMITTED
    write(root / "a.md", "Plainer.\n")
    assert state_of(root, "a.md") is State.UNCOMMITTED
    with pytest.raises(GitError, match=r"stores a\.md through a filter"):
        patch_for(root, "a.md")


def test_a_partial_clone_fetches_nothing(root):
    commit(root, {"a.md": "a\n"})
    git(root, "config", "uploadpack.allowFilter", "true")
    git(root.parent, "clone", "-q", "--filter=blob:none", "--no-checkout", root.as_uri(), "clone")
    write((clone := root.parent / "clone") / "a.md", "b\n")
    before = everything_in(clone / ".git")
    with pytest.raises(GitError):
        Repository(str(clone)).blob(Repository(str(clone)).committed(["a.md"])["a.md"].id)
    assert everything_in(clone / ".git") == before


def test_a_git_that_hangs_or_is_missing_is_named(root, monkeypatch):
    git(root, "config", "include.path", "pipe")
    os.mkfifo(root / ".git/pipe")
    monkeypatch.setattr(running, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(GitError, match="gave no answer"):
        state_of(root, "a.md")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(GitError, match="could not be run"):
        state_of(root, "a.md")


def test_the_remote_is_the_one_that_git_would_use(world, root):
    def remote():
        return repositories.remote_of(Disk(), str(root))

    write(root / ".git/more", '[remote "up"]\nurl = work:acme/shop.git\n[remote "fork"]\nurl = a:b\n')
    git(root, "config", "include.path", "more")
    address = f"https://ci:{made_up_secret()}@example.com/"
    write(world.home / ".gitconfig", f'[url "{address}"]\ninsteadOf = work:\n')
    assert remote() == "example.com/acme/shop"
    git(root, "remote", "add", "origin", "work:acme/first")
    git(root, "remote", "set-url", "--add", "origin", "work:acme/second")
    assert remote() == "example.com/acme/first"


def test_a_repository_with_no_remote_starts_no_process(root, monkeypatch):
    monkeypatch.delattr(subprocess, "run")
    assert repositories.remote_of(Disk(), str(root)) == ""
