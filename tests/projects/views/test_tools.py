import pytest

from projects.models import Revision
from tests.world import HEADER, entries, words

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def call(client, project, tool, **arguments):
    return client.post(f"{project.url}remember/", {"tool": tool, **arguments}, follow=True)


def test_a_fact_a_note_and_a_replacement_are_written_as_the_agent_would(world, editor):
    project = world.scanned()
    call(editor, project, "memory_save", summary="Use bun", detail="Not\r\nnpm.", topic="build")
    call(editor, project, "memory_append", topic="build", text="Or yarn.")
    call(editor, project, "memory_edit", file="build.md", oldText="Not\r\nnpm", newText="Never $& npm")
    assert project.index.read_text() == HEADER + "- Use bun (see build.md)\n"
    assert (project.store / "build.md").read_bytes() == b"\nNever $& npm.\n\nOr yarn.\n"
    assert set(Revision.objects.values_list("author_name", flat=True)) == {"editor"}


def test_a_refusal_keeps_what_was_typed_and_a_full_index_warns(world, editor):
    project = world.scanned(store={"MEMORY.md": entries(200)})
    refused = call(editor, project, "memory_save", summary="Use bun", detail="A long story.")
    assert 'role="alert">' in refused.text
    assert "A long story." in refused.text
    assert "will NOT load" in words(call(editor, project, "memory_save", summary="Use bun"))


def test_recaps_form_a_timeline_with_the_latest_on_the_projects_page(world, editor):
    project = world.scanned(store={"recaps.md": "\n## 2026-01-02T03:04:05.678Z\nFirst.\n"})
    page = words(editor.post(f"{project.url}recaps/", {"summary": "Second."}, follow=True))
    assert page.index("Second.") < page.index("2 Jan 2026") < page.index("First.")
    assert "Second." in words(editor.get(project.url))
