import subprocess
from dataclasses import replace

from memoryhub.audit.fleet import fleet_findings
from memoryhub.files.source import Disk
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.workspace import Store, Workspace


def with_store(home, root, text="- a\n"):
    workspace = Workspace(key_of(str(root)), str(home), str(root), has_store=True, is_git=True)
    (home / "memory" / workspace.key).mkdir(parents=True)
    (home / "memory" / workspace.key / "MEMORY.md").write_text(text)
    return workspace


def found(*workspaces):
    return [(workspace, finding.rule) for workspace, finding in fleet_findings(Disk(), workspaces)]


def git(folder, *arguments):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def test_orphaned_store(tmp_path):
    unknown = replace(with_store(tmp_path, tmp_path / "a"), root=None)
    gone = replace(unknown, named_path=str(tmp_path / "a"))
    assert found(unknown) == [(unknown, "orphaned-store")]
    assert found(gone) == [(gone, "orphaned-store")]


def test_an_empty_store_or_one_whose_folder_exists_is_not_orphaned(tmp_path):
    empty = replace(with_store(tmp_path, tmp_path / "a", ""), root=None)
    unregistered = replace(with_store(tmp_path, tmp_path), root=None, named_path=str(tmp_path))
    assert found(empty, unregistered) == []


def test_split_store(tmp_path):
    for name in ("main", "other"):
        git(tmp_path, "init", name)
    git(tmp_path / "main", "commit", "--allow-empty", "-m", "a")
    for name in ("feature", "unused"):
        git(tmp_path / "main", "worktree", "add", f"../{name}")
    main, feature, other = (with_store(tmp_path, tmp_path / name) for name in ("main", "feature", "other"))
    unused = with_store(tmp_path, tmp_path / "unused", "")
    assert found(main, feature, other, unused) == [(main, "split-store"), (feature, "split-store")]
    assert found(main, other, unused) == []


def test_shared_store(tmp_path):
    git(tmp_path, "init", "main")
    git(tmp_path / "main", "commit", "--allow-empty", "-m", "a")
    git(tmp_path / "main", "worktree", "add", "../feature")
    git(tmp_path, "init", "other")

    def using(store):
        roots = (str(tmp_path / name) for name in ("main", "feature", "other"))
        return [Workspace(key_of(r), str(tmp_path), r, is_git=True, other_stores=(store,)) for r in roots]

    store = Store("claude-code", str(tmp_path), str(tmp_path / "memory"), exists=True)
    main, feature, other = using(store)
    assert found(main, feature) == []
    assert found(main, other) == [(main, "shared-store"), (other, "shared-store")]
    assert found(*using(store._replace(is_common=True))) == found(*using(store._replace(exists=False))) == []
