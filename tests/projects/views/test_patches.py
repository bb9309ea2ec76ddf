import subprocess
from unittest.mock import patch

import pytest

from projects.checkouts.looking import look
from projects.checkouts.work_tree import left_out_by_git
from projects.index import scanning
from tests.world import form_fields, git, words, write

pytestmark = pytest.mark.django_db


def save(client, project, name, text):
    url = f"{project.url}edit/workspace/{name}"
    return client.post(url, form_fields(client.get(url)) | {"text": text}, follow=True)


def test_not_committed_clears_where_git_converts_line_endings(world, editor):
    project = world.scanned(files={".gitattributes": "*.md eol=crlf\n", "AGENTS.md": "One\r\nTwo\r\n"})
    project.commit()
    save(editor, project, "AGENTS.md", "One\nThree\n")
    with patch("subprocess.run", wraps=subprocess.run) as run:
        assert "Not committed: AGENTS.md" in words(editor.get(project.url))
    assert ["--name-only" in call.args[0] for call in run.call_args_list if "diff" in call.args[0]] == [True]

    git(world.top, "clone", "-q", project.root, "clone")
    git(world.top / "clone", "am", input=editor.get(f"{project.url}patch/").content)
    assert (world.top / "clone/AGENTS.md").read_bytes() == b"One\r\nThree\r\n"
    assert git(world.top / "clone", "log", "-1", "--format=%an").stdout == b"editor\n"
    project.commit()
    for page in ("", "files/workspace/AGENTS.md"):
        assert "Not committed" not in words(editor.get(project.url + page))


def test_an_ignored_file_gets_no_advice_to_commit_it(world, editor):
    project = world.scanned(files={".gitignore": "AGENTS.md\n", "AGENTS.md": "One\n"})
    project.commit()
    pages = [save(editor, project, "AGENTS.md", "Two\n")]
    assert (project.root / "AGENTS.md").read_text() == "Two\n"
    pages += [
        editor.get(project.url + p) for p in ("", "files/workspace/AGENTS.md", "edit/workspace/AGENTS.md")
    ]
    assert [page.request["PATH_INFO"] for page in pages if "committed" in words(page)] == []
    assert "git ignores AGENTS.md" in words(editor.get(f"{project.url}patch/", follow=True))


def test_a_file_outside_a_sparse_checkout_is_not_deleted(world, editor):
    project = world.scanned(files={"in/.digitorn.md": "a\n", "out/.digitorn.md": "b\n"})
    save(editor, project, "out/.digitorn.md", "c\n")
    project.commit()
    git(project.root, "sparse-checkout", "set", "in")
    (project.root / "in/.digitorn.md").unlink()
    assert "Not committed" not in words(editor.get(project.url))
    assert "outside the sparse checkout" in words(editor.get(f"{project.url}patch/", follow=True))
    paths = [str(project.root / folder / ".digitorn.md") for folder in ("in", "out")]
    assert left_out_by_git(look(project.checkout), [*paths, str(project.index)]) == {paths[1]}


def test_the_page_says_when_git_cannot_tell(world, editor):
    project = world.scanned(files={"AGENTS.md": "One\n"})
    save(editor, project, "AGENTS.md", "Two\n")
    write(project.root / ".git/config", "[broken")
    assert "cannot tell whether the edits made here are committed" in words(editor.get(project.url))
    assert "No patch was made. git could not read" in words(editor.get(f"{project.url}patch/", follow=True))


def test_an_idle_scan_starts_no_process(world):
    project = world.project(files={"AGENTS.md": "One\n"})
    git(project.root, "remote", "add", "origin", "https://example.com/shop")
    world.scan()
    while not project.checkout.watch.stamps or "unsettled" in project.checkout.watch.stamps.values():
        scanning.scan()
    assert project.checkout.remote == "example.com/shop"
    with patch("subprocess.Popen", wraps=subprocess.Popen) as started:
        scanning.scan()
    assert started.call_args_list == []
