import json
import subprocess

import pytest

from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.digitorn.manifest import is_manifest
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.keys import key_of
from tests.runtimes.helpers import GIT, link, manifest

FOLDER = {"dir": True}


def search(tree, *folders, homes=(), bounds=None):
    folders = [str(tree.root / folder) for folder in folders or ["ws"]]
    return discover(Disk(), folders, [tree.pizzapi_home, *homes], bounds or Bounds())


def found(tree, *folders, **options):
    return {
        tree.short(workspace.root): [tree.short(path) for path in workspace.files]
        for workspace in search(tree, *folders, **options).workspaces
    }


def test_each_repository_worktree_and_submodule_is_a_workspace(tree, monkeypatch):
    tree.add(
        {
            "ws/a": {"git": True},
            "ws/a/apps/x/app.yaml": manifest(),
            "ws/a/lib/.git": "gitdir: ../.git/modules/lib",
        }
    )
    tree.add(
        {"ws/tree/.git": "gitdir: ../a/.git/worktrees/tree", "ws/tree/AGENTS.md": "", "ws/fake/.git": FOLDER}
    )
    monkeypatch.delattr(subprocess, "Popen")
    before = sorted(tree.root.rglob("*"))
    assert found(tree) == {"ws/a": ["ws/a/apps/x/app.yaml"], "ws/a/lib": [], "ws/tree": ["ws/tree/AGENTS.md"]}
    assert sorted(tree.root.rglob("*")) == before


def test_folder_outside_git_needs_a_manifest_a_memory_file_or_a_store(tree):
    tree.add({"ws/app/bot.yml": manifest(), "ws/app/sub/app.yaml": manifest(), "ws/notes/.digitorn.md": ""})
    tree.add(
        {
            "ws/own/.digitorn/apps/x/.digitorn.md": "",
            "ws/daemon/.digitorn/state.db": "",
            "ws/docs/AGENTS.md": "",
        }
    )
    tree.add({"ws/stored": FOLDER, f"home/.pizzapi/memory/{key_of(f'{tree.workspace}/stored')}": FOLDER})
    workspaces = found(tree)
    assert list(workspaces) == ["ws/app", "ws/notes", "ws/own", "ws/stored"]
    assert workspaces["ws/app"] == ["ws/app/bot.yml", "ws/app/sub/app.yaml"]


def test_folder_with_only_a_store_does_not_own_the_apps_below(tree):
    tree.add({"@STORE@": FOLDER, "ws/bot/app.yaml": manifest()})
    assert found(tree) == {"ws": [], "ws/bot": ["ws/bot/app.yaml"]}


def test_dependencies_environments_and_links_are_not_searched(tree):
    tree.add(GIT | {"ws/env311/pyvenv.cfg": "", "ws/out": link("../other"), "ws/self": link(".")})
    tree.add(
        {
            f"{folder}/app.yaml": manifest()
            for folder in ("ws/node_modules/x", "ws/env311/x", "ws/.git", "other")
        }
    )
    assert found(tree) == {"ws": []}


def test_folder_inside_a_repository_stands_for_the_repository(tree):
    tree.add(GIT | {"ws/a/app.yaml": manifest(), "ws/b/app.yaml": manifest()})
    whole = {"ws": ["ws/a/app.yaml", "ws/b/app.yaml"]}
    assert found(tree, "ws/a") == found(tree, "ws/a", "ws/b") == found(tree, "ws", "ws/a", "ws") == whole


def test_folder_of_repositories_does_not_pull_in_the_one_around_it(tree):
    tree.add(GIT | {"ws/code/shop/.git/HEAD": ""})
    assert found(tree, "ws/code") == {"ws/code/shop": []}


def test_repository_nested_in_a_skipped_one_can_be_named_too(tree):
    tree.add(GIT | {"ws/node_modules/x/.git/HEAD": "", "ws/a/app.yaml": manifest(), "ws/b/.git/HEAD": ""})
    assert list(found(tree, "ws/a", "ws/b", "ws/node_modules/x")) == ["ws", "ws/b", "ws/node_modules/x"]


def test_each_home_with_a_store_gives_a_checkout(tree):
    tree.add(GIT | {"@STORE@": FOLDER, f"second/memory/{tree.store.name}": FOLDER})
    workspaces = search(tree, homes=[f"{tree.root}/second", f"{tree.root}/none"]).workspaces
    assert [(tree.short(w.home), w.key, w.has_store) for w in workspaces] == [
        ("home/.pizzapi", tree.store.name, True),
        ("second", tree.store.name, True),
    ]


def test_transcript_names_an_orphans_folder_but_grants_no_access(tree):
    stores = [key_of("/gone/shop"), key_of("/gone/blog"), "lost-12345678", "not-a-key"]
    tree.add({f"home/.pizzapi/memory/{name}": FOLDER for name in stores})
    headers = {"a.jsonl": {"cwd": "/gone/shop/api"}, "--gone-blog--/b.jsonl": {"cwd": "/gone/blog"}}
    headers |= {
        "c.jsonl": [],
        "d.jsonl": {"cwd": 1},
        "e.jsonl": {"cwd": "/\ud800"},
        "f.jsonl": {"cwd": "/\0"},
    }
    tree.add(
        {f"home/.pizzapi/sessions/{name}": json.dumps(header) + "\n{" for name, header in headers.items()}
    )
    tree.add({"home/.pizzapi/sessions/g.jsonl": "[" * 9000, "home/.pizzapi/sessions/h.jsonl": {"fifo": True}})
    assert [(w.named_path, w.root) for w in search(tree).workspaces] == [
        ("/gone/blog", None),
        (None, None),
        ("/gone/shop", None),
    ]


def test_folder_that_cannot_be_searched_is_reported_and_the_rest_carry_on(tree):
    tree.add(GIT | {"ws/hub/app.yaml": manifest()})
    discovery = search(tree, "gone", "ws", "ws/hub", bounds=Bounds(forbidden=(f"{tree.workspace}/hub",)))
    assert [tree.short(problem.path) for problem in discovery.problems] == ["gone", "ws/hub"]
    assert [(tree.short(w.root), w.files) for w in discovery.workspaces] == [("ws", ())]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"app:\n  app_id: a\n", True),
        (b"\xef\xbb\xbfapp:\r\n  # Note\r\n\r\n  name: A\r\n  app_id: a", True),
        (b'{"app": {"app_id": "a"}}', True),
        (b"app:\n  app_id: a\nagents: [\n", True),
        (b"app: {name: A, app_id: a\n", True),
        (b"app:\n  name: A\n\tapp_id: a\n", True),
        ("app:\n  app_id: a\n".encode("utf-16"), True),
        (b"runtime: python311\nenv_variables:\n  app_id: a\n", False),
        (b"app:\n  github:\n    app_id: 1\n", False),
        (b"jobs:\n  app:\n    app_id: 1\n", False),
        (b"# app:\n#   app_id: a\n", False),
        (b"\x00\xff app_id", False),
    ],
)
def test_what_counts_as_a_manifest(tree, data, expected):
    tree.add({"ws/app.yaml": data})
    assert is_manifest(Disk(), f"{tree.workspace}/app.yaml") is expected


def test_an_agents_own_file_makes_a_workspace_outside_git_but_its_home_does_not(tree):
    tree.add({"ws/a/CLAUDE.md": "", "ws/a/sub/GEMINI.md": "", "ws/b/.codex": FOLDER, "ws/c/README.md": ""})
    tree.add({"ws/me/.claude/CLAUDE.md": "", "ws/me/.claude/plugins/x": {"git": True}})
    homes = {"claude-code": [str(tree.workspace / "me/.claude")]}
    workspaces = discover(Disk(), [str(tree.workspace)], [tree.pizzapi_home], Bounds(), other_homes=homes)
    assert {tree.short(each.root): len(each.files) for each in workspaces.workspaces} == {
        "ws/a": 2,
        "ws/b": 0,
    }
