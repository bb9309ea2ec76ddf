"""Edits that wait for another machine."""

import pytest

from projects.models import (
    PendingEdit,
    Revision,
)
from tests.projects.machines.laptop import EDIT, move_to_topic, save
from tests.world import (
    HEADER,
    entries,
    field,
    form_fields,
    manifest,
    words,
    write,
)

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def test_without_consent_the_files_are_read_only(laptop, lead):
    project = laptop.project(store={"MEMORY.md": HEADER})
    laptop.sync()
    assert "does not sync with --accept-edits" in words(lead.get(project.url + EDIT, follow=True))
    refusal = lead.post(project.url + EDIT, {"text": "my draft", "base": ""})
    assert (refusal.status_code, "my draft" in refusal.text) == (409, True)
    assert "--accept-edits" in words(
        lead.post(f"{project.url}remember/", {"tool": "recap", "summary": "Done."})
    )
    assert not PendingEdit.objects.exists()


def test_edits_wait_then_merge_with_the_agent_and_keep_their_author(laptop, editor):
    project = laptop.project(store={"MEMORY.md": "- one\n- two\n"})
    laptop.sync(edits=True)
    assert "Pending: laptop applies it" in words(saved := save(editor, project, "- first\n- two\n"))
    assert "- first" in saved.text  # The editor goes on from what waits.
    save(editor, project, "- the first\n- two\n")
    editor.post(f"{project.url}remember/", {"tool": "memory_save", "summary": "a fact"})
    assert "first" not in words(editor.get(f"{project.url}prompt/"))
    project.append("- the agent's\n")

    laptop.sync()  # Consent is asked for at each sync.
    assert PendingEdit.objects.count() == 3
    laptop.sync(edits=True)
    assert project.index.read_text() == "- the first\n- two\n- a fact\n- the agent's\n"
    assert not PendingEdit.objects.exists()
    assert [r.author_name for r in Revision.objects.all()] == ["editor"] * 3 + ["", ""]
    assert "the first" in words(editor.get(f"{project.url}prompt/"))
    assert laptop.post(*laptop.requests[-1]) == {"missing": []}
    assert Revision.objects.count() == 5


def test_a_conflict_is_reported_and_its_draft_can_be_saved_again(laptop, editor):
    project = laptop.project(store={"MEMORY.md": "- port 80\n"})
    laptop.sync(edits=True)
    save(editor, project, "- port 8080\n")
    write(project.index, "- port 443\n")
    laptop.sync(edits=True)
    assert project.index.read_text() == "- port 443\n"
    assert "could not apply 1 edit" in words(editor.get(project.url))
    assert "port 8080" in words(editor.get(f"{project.url}pending/"))

    draft = PendingEdit.objects.get()
    form = {
        "text": "- port 8080\n",
        "base": field(editor.get(f"{project.url}{EDIT}?draft={draft.pk}"), "base"),
    }
    clash = editor.post(project.url + EDIT, form)
    editor.post(project.url + EDIT, form | {"overrule": field(clash, "overrule")})
    editor.post(f"{project.url}pending/{draft.pk}/discard/")
    laptop.sync(edits=True)
    assert project.index.read_text() == "- port 8080\n"
    assert not PendingEdit.objects.exists()


def test_files_are_created_and_deleted_but_manifests_and_instructions_are_not_edited(laptop, editor):
    files = {"app.yaml": manifest(), "AGENTS.md": "Be brief.\n"}
    project = laptop.project(store={"MEMORY.md": HEADER, "old.md": "- old\n"}, files=files)
    laptop.sync(edits=True)
    save(editor, project, "Use tabs.\n", "edit/workspace/.digitorn.md")
    editor.post(url := f"{project.url}delete/store/old.md", form_fields(editor.get(url)))
    assert "Only memory files" in words(editor.get(f"{project.url}edit/workspace/AGENTS.md", follow=True))
    assert "only there" in words(editor.post(f"{project.url}rename/store/MEMORY.md", {"to": "x.md"}))
    laptop.sync(edits=True)
    assert (project.root / ".digitorn.md").read_text() == "Use tabs.\n"
    assert not (project.store / "old.md").exists()
    assert Revision.objects.filter(action="deleted", author_name="editor").count() == 1


def test_a_step_that_is_undone_while_it_waits_leaves_nothing(laptop, editor):
    project = laptop.project(store={"MEMORY.md": HEADER + entries(3)})
    laptop.sync(edits=True)
    assert "Pending: laptop applies it" in words(move_to_topic(editor, project))
    editor.post(f"{project.url}steps/{project.checkout.steps.get().pk}/undo/")
    laptop.sync(edits=True)
    assert [path.name for path in project.store.iterdir()] == ["MEMORY.md"]
    assert project.index.read_text() == HEADER + entries(3)
