import html
import os
import re

import pytest
from django.db import OperationalError

from projects.models import Blob, Revision
from tests.world import HEADER, entries, field, form_fields, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


class Editing:
    """An open editor, which posts as a browser does."""

    def __init__(self, client, project, name="store/MEMORY.md"):
        self.client, self.url = client, f"{project.url}edit/{name}"
        page = client.get(self.url)
        self.base = field(page, "base")
        self.text = draft_in(page)

    def post(self, text, url=None, **fields):
        data = {"text": text.replace("\n", "\r\n"), "base": self.base} | fields
        return self.client.post(url or self.url, data, follow=True)


def draft_in(response):
    return html.unescape(re.search(r'<textarea name="text"[^>]*>\n(.*?)</textarea>', response.text, re.S)[1])


@pytest.mark.parametrize(
    "data", [b"\n\n  a \nb", b"\xef\xbb\xbfa\r\nb\nc\rd\r\n", b"a\0b and more\n", b"</textarea>&amp;"]
)
def test_saving_without_a_change_changes_no_byte(world, editor, data):
    project = world.scanned(store={"MEMORY.md": data})
    editing = Editing(editor, project)
    assert "No changes" in words(editing.post(editing.text))
    assert project.index.read_bytes() == data


def test_a_save_keeps_the_bom_and_line_endings_and_records_its_author(world, editor):
    project = world.scanned(store={"MEMORY.md": b"\xef\xbb\xbf- a\r\n- b\n- c\r\n"})
    Editing(editor, project).post("- a\n- b\n- C")
    assert project.index.read_bytes() == b"\xef\xbb\xbf- a\r\n- b\n- C\r\n"
    assert list(Revision.objects.values_list("action", "author_name")) == [
        ("changed", "editor"),
        ("seen", ""),
    ]


def test_entries_appended_while_editing_are_merged(world, editor):
    project = world.scanned(store={"MEMORY.md": "- a\n- b\n"})
    editing = Editing(editor, project)
    project.append("- from the agent\n")
    assert "merged" in words(editing.post("- a\n- B\n- mine\n"))
    assert project.index.read_text() == "- a\n- B\n- mine\n- from the agent\n"


def test_a_conflict_writes_nothing_and_hands_back_both_versions(world, editor):
    project = world.scanned(store={"MEMORY.md": "- port 80\n"})
    editing = Editing(editor, project)
    project.index.write_text("- port 81\n- appended\n")
    response = editing.post("- port 82\n")
    assert project.index.read_text() == "- port 81\n- appended\n"
    assert draft_in(response) == "- port 82\n"
    assert "- port 81" in response.text
    assert field(response, "base") == editing.base  # Saving again must not overwrite by accident.
    accepted = re.search(r'type="checkbox" name="overrule" value="(\w+)"', response.text)[1]
    editing.post("- port 82\n", overrule=accepted)
    assert project.index.read_text() == "- port 82\n- appended\n"
    assert b"- port 81\n- appended\n" in [revision.content for revision in Revision.objects.all()]


def test_a_file_that_vanished_is_named_and_the_draft_kept(world, editor):
    project = world.scanned(store={"MEMORY.md": "- a\n"})
    editing = Editing(editor, project)
    project.index.unlink()
    response = editing.post("- mine\n")
    assert f"{project.index} was deleted on disk" in words(response)
    assert draft_in(response) == "- mine\n"
    assert not project.index.exists()


@pytest.mark.parametrize(
    ("mode", "text", "cause"),
    [(0o444, "- b\n", "is read-only"), (0o644, "x" * (3 << 20), "size limit")],
    ids=["read-only", "large"],
)
def test_a_refused_save_names_the_cause_and_keeps_the_draft(world, editor, mode, text, cause):
    project = world.scanned(store={"MEMORY.md": "- a\n"})
    project.index.chmod(mode)
    response = Editing(editor, project).post(text)
    assert cause in words(response)
    assert draft_in(response) == text
    assert project.index.read_text() == "- a\n"


def test_nothing_is_written_when_history_cannot_keep_the_old_text(world, editor, monkeypatch):
    def full(data):
        raise OperationalError("database or disk is full")

    project = world.scanned(store={"MEMORY.md": "- a\n"})
    editing = Editing(editor, project)
    project.append("- unseen\n")
    monkeypatch.setattr(Blob, "keep", full)
    response = editing.post("- mine\n")
    assert "disk is full" in words(response)
    assert draft_in(response) == "- mine\n"
    assert project.index.read_text() == "- a\n- unseen\n"


def test_the_live_preview_shows_the_drafts_cut_and_writes_nothing(world, editor):
    project = world.scanned(store={"MEMORY.md": HEADER})
    response = Editing(editor, project).post(entries(203), f"{project.url}live/store/MEMORY.md")
    assert 'data-cut-line="201"' in response.text
    assert "204 / 200 lines" in words(response)
    assert "memory index truncated" in response.text
    assert project.index.read_text() == HEADER


def test_the_first_save_makes_a_private_store(world, editor):
    project = world.scanned()
    editing = Editing(editor, project)
    assert not project.store.exists()
    editing.post(editing.text + "- first")
    assert project.index.read_text() == HEADER + "- first\n"
    assert (project.store.stat().st_mode & 0o777, project.index.stat().st_mode & 0o777) == (0o700, 0o600)


def test_a_save_goes_through_a_link_and_keeps_it(world, editor):
    project = world.project(files={"app.yaml": manifest(), "docs/notes.md": "Old.\n"})
    (project.root / ".digitorn.md").symlink_to("docs/notes.md")
    world.scan()
    Editing(editor, project, "workspace/.digitorn.md").post("New.\n")
    assert (project.root / ".digitorn.md").is_symlink()
    assert (project.root / "docs/notes.md").read_text() == "New.\n"
    assert "editor" in words(editor.get(f"{project.url}history/workspace/.digitorn.md"))


@pytest.mark.parametrize(
    "name",
    [
        "workspace/src/main.py",
        "workspace/README.md",
        "workspace/app.yaml",
        "workspace/.git/x.md",
        "workspace/.env",
        "workspace/.digitorn.md",
        "workspace/../outside.md",
        "store/../other.md",
        "store/sub/x.md",
        "store/x.sh",
        "outside{top}/outside.md",
        "workspace/prompts/main.md",
        "elsewhere/x.md",
        "store/a%00.md",
    ],
)
def test_the_editor_writes_nothing_but_memory(world, editor, name):
    app = manifest("project_memory: src/main.py").replace("Help.", "'{{prompt.main}}'")
    files = {"app.yaml": app, "src/main.py": "a", "README.md": "b", ".env": "c", "prompts/main.md": "d"}
    project = world.project(store={"MEMORY.md": HEADER}, files=files)
    write(world.top / "outside.md", "e")
    os.symlink(world.top / "outside.md", project.root / ".digitorn.md")
    world.scan()
    url = f"{project.url}edit/{name.format(top=world.top)}"
    assert editor.get(url).status_code in (404, 409)
    assert editor.post(url, {"text": "overwritten", "base": ""}).status_code in (404, 409)
    assert not [
        path for path in world.top.rglob("*") if path.is_file() and b"overwritten" in path.read_bytes()
    ]


def test_another_files_version_cannot_serve_as_a_base(world, editor):
    other = world.project("other", store={"MEMORY.md": "- their private line\n"})
    project = world.scanned(store={"MEMORY.md": "- a\n"})
    response = Editing(editor, project).post("- b\n", base=other.checkout.files.get().blob_id)
    assert "Not saved" in response.text
    assert "their private line" not in response.text


@pytest.mark.parametrize("agent", ["", "- the agent's\n"])
def test_a_save_whose_answer_was_lost_is_replaced_by_its_rewording(world, editor, agent):
    project = world.scanned(store={"MEMORY.md": "- one\n"})
    url, htmx = f"{project.url}edit/store/MEMORY.md", {"HX-Request": "true"}
    opened = form_fields(editor.get(url))
    editor.post(url, opened | {"text": "- one\n- deploy on Friday\n"}, headers=htmx)
    project.append(agent)
    editor.post(url, opened | {"text": "- one\n- never deploy on Friday\n"}, headers=htmx)
    assert project.index.read_text() == f"- one\n- never deploy on Friday\n{agent}"


def test_two_tabs_on_one_version_keep_each_others_lines(world, editor):
    project = world.scanned(store={"MEMORY.md": "- one\n"})
    url = f"{project.url}edit/store/MEMORY.md"
    tabs = [form_fields(editor.get(url)) for _ in range(2)]
    for number, opened in enumerate(tabs):
        editor.post(url, opened | {"text": f"- one\n- from tab {number}\n"})
    assert sorted(project.index.read_text().splitlines()) == ["- from tab 0", "- from tab 1", "- one"]


@pytest.mark.parametrize(
    ("name", "text", "level", "said"),
    [
        ("store/MEMORY.md", entries(150) + "- new\n", "success", "It is in the prompt of PizzaPi."),
        ("store/MEMORY.md", entries(199) + "- one\n- two\n", "warning", "Part of it is past the cut"),
        ("store/MEMORY.md", "- one\n- two\n" + entries(199), "warning", "pushes 1 other line of"),
        ("store/ops.md", "- new\n", "success", "reads this file on demand"),
        ("workspace/.digitorn.md", "- new\n", "warning", "No agent loads this file."),
    ],
    ids=["loaded", "cut", "pushing", "topic", "unloaded"],
)
def test_a_save_says_whether_agents_load_the_new_text(world, editor, name, text, level, said):
    project = world.scanned(
        store={"MEMORY.md": entries(199), "ops.md": "- a\n"}, files={".digitorn.md": "a\n"}
    )
    url = f"{project.url}edit/{name}"
    answer = editor.post(url, form_fields(editor.get(url)) | {"text": text}, headers={"HX-Request": "true"})
    assert said in words(answer) and f"notice {level}" in answer.text
