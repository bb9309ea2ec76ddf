"""Edits that wait for another machine."""

import pytest
from django.contrib.auth.models import User

from memoryhub import __version__
from projects.models import (
    PendingEdit,
    Revision,
    Role,
)
from tests.projects.machines.laptop import EDIT, move_to_topic, save
from tests.world import (
    HEADER,
    entries,
    field,
    form_fields,
    made_up_secret,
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


LOSSES = {
    "role": lambda user: user.grants.all().delete(),
    "lower role": lambda user: user.grants.update(role=Role.VIEWER),
    "disabled account": lambda user: User.objects.filter(pk=user.pk).update(is_active=False),
    "deleted account": lambda user: user.delete(),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_an_edit_ends_with_its_authors_rights_and_later_ones_go_on(laptop, editor, lead, loss):
    project = laptop.project(store={"MEMORY.md": "- one\n"})
    laptop.sync(edits=True)
    save(editor, project, "- one\n- the leaver's\n")
    save(lead, project, "- one\n- the leaver's\n- the lead's\n")
    LOSSES[loss](User.objects.get(username="editor"))
    laptop.sync(edits=True)
    assert project.index.read_text() == "- one\n- the lead's\n"


def test_a_role_that_comes_back_does_not_bring_the_edit_back(
    laptop, editor, django_capture_on_commit_callbacks
):
    project = laptop.project(store={"MEMORY.md": "- one\n"})
    laptop.sync(edits=True)
    save(editor, project, "- two\n")
    user = User.objects.get(username="editor")
    with django_capture_on_commit_callbacks(execute=True):
        user.grants.all().delete()
    user.grants.create(role=Role.EDITOR)
    laptop.sync(edits=True)
    assert project.index.read_text() == "- one\n"
    assert "may no longer edit" in words(editor.get(f"{project.url}pending/"))


def test_a_discarded_line_leaves_the_editor_and_the_edits_after_it(laptop, editor):
    project = laptop.project(store={"MEMORY.md": "- one\n"})
    laptop.sync(edits=True)
    for text in ("- one\n- mistake\n", "- one\n- mistake\n- kept\n", "- one\n- worse mistake\n- kept\n"):
        save(editor, project, text)
    editor.post(f"{project.url}pending/{PendingEdit.objects.first().pk}/discard/")
    page = editor.get(project.url + EDIT).text
    assert "- kept" in page and "mistake" not in page
    assert "changes lines of an earlier edit" in words(editor.get(f"{project.url}pending/"))
    laptop.sync(edits=True)
    assert project.index.read_text() == "- one\n- kept\n"


def test_no_text_is_searched_for_secrets_under_the_write_lock(laptop, editor, viewer):
    project = laptop.project(store={"MEMORY.md": "- one\n"})
    laptop.sync(edits=True)
    save(editor, project, f"- one\n- {(secret := made_up_secret())}\n")
    queued = PendingEdit.objects.get().after
    assert queued.scanned_by == ""
    laptop.sync(edits=True)
    assert secret not in viewer.get("/inbox/").text
    queued.refresh_from_db()
    assert (queued.scanned_by, len(queued.secret_spans)) == (__version__, 1)
