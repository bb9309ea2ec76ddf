import subprocess

import pytest

from memoryhub.files.errors import HubError
from memoryhub.files.git import committed, patch


def git(root, *arguments, given=b""):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"]
    subprocess.run(["git", *identity, *arguments], cwd=root, input=given, check=True, capture_output=True)


@pytest.fixture
def root(tmp_path):
    git(tmp_path, "init", "-q")
    return tmp_path


@pytest.mark.parametrize("name", ["AGENTS.md", 'my docs/é "x"\\\t.md'])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a\nb\n", b"a\nB\n"),
        (b"a", b"a\n"),
        (b"a\nb", b"A\nb"),
        (b"a\r\nb\r\n", b"a\r\nB\r\n"),
        (b"a\rb\x0c\n", b"a\rB\x0c\n"),
        (b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfb\n"),
        (b"caf\xe9\0\n", "café\0\n".encode()),
        (b"-- a\n", b"++ b\n"),
        (None, b"new\n"),
        (None, b""),
        (b"old\n", None),
        (b"", None),
        (b"old\n", b""),
        (b"", b"new\n"),
    ],
)
def test_git_applies_the_patch(root, name, before, after):
    path = root / name
    path.parent.mkdir(exist_ok=True)
    if before is not None:
        path.write_bytes(before)
    git(root, "apply", given=patch(name, before, after))
    assert (path.read_bytes() if path.exists() else None) == after


def test_no_change_gives_no_patch():
    assert patch("a.md", b"a\n", b"a\n") == b""


def test_committed_text_in_a_checkout_and_its_worktree(root):
    assert committed(str(root), "a.md") is None
    (root / "docs").mkdir()
    (root / "docs/a b.md").write_bytes(b"first\r\n")
    git(root, "add", ".")
    git(root, "commit", "-qm", "First")
    git(root, "worktree", "add", "-q", "tree")
    (root / "docs/a b.md").write_bytes(b"edited")
    assert committed(str(root), "docs/a b.md") == committed(str(root / "tree"), "docs/a b.md") == b"first\r\n"
    assert [committed(str(root), name) for name in ("docs", "none.md", "a blob")] == [None] * 3


def test_broken_repository_is_named(tmp_path):
    (tmp_path / ".git").write_text("gitdir: /gone")
    with pytest.raises(HubError, match="git could not read"):
        committed(str(tmp_path), "a.md")
