import pytest

from projects.models import Revision, Step
from tests.world import HEADER, entries, manifest, words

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


def on_disk(project):
    return {path.name: path.read_text() for path in project.store.iterdir()}


@pytest.mark.parametrize(
    ("tool", "typed", "cause"),
    [
        ("memory_save", {"summary": "Use bun", "detail": "A long story."}, "Name a topic"),
        ("memory_save", {"summary": "Use bun", "topic": "build"}, "A topic holds the detail"),
        ("memory_save", {"summary": " ", "detail": "Story", "topic": "build"}, "Write the fact"),
        *(
            (tool, {"topic": topic, **typed}, cause)
            for tool, typed in (
                ("memory_save", {"summary": "Use bun", "detail": "Story"}),
                ("memory_append", {"text": "Story"}),
            )
            for topic, cause in (
                ("日本語", "only names made of"),
                ("../up", "only names made of"),
                ("memory", "not topics"),
                ("MEMORY.md", "not topics"),
                ("recaps", "not topics"),
            )
        ),
        ("memory_append", {"topic": "build", "text": " "}, "Write the text"),
        ("memory_edit", {"file": "MEMORY.md", "oldText": "port", "newText": "door"}, "occurs 3 times"),
        ("memory_edit", {"file": "MEMORY.md", "oldText": "gate", "newText": "door"}, "does not hold"),
        ("memory_edit", {"file": "MEMORY.md", "oldText": "8001", "newText": "8001"}, "are the same"),
    ],
)
def test_a_refusal_names_its_cause_writes_nothing_and_keeps_what_was_typed(world, editor, tool, typed, cause):
    project = world.scanned(store={"MEMORY.md": entries(3)})
    refused = call(editor, project, tool, **typed)
    assert cause in words(refused)
    assert all(value in refused.text for value in typed.values())
    assert on_disk(project) == {"MEMORY.md": entries(3)}


def test_each_message_says_how_far_the_text_gets(world, editor):
    project = world.scanned(store={"MEMORY.md": entries(199)})
    assert "It is in the prompt of PizzaPi." in words(call(editor, project, "memory_save", summary="Use bun"))
    assert "It is in no prompt" in words(call(editor, project, "memory_append", topic="t", text="More"))
    project.append("- lost\n")
    replaced = call(editor, project, "memory_edit", file="MEMORY.md", oldText="lost", newText="port")
    assert "Replaced. It is past the cut" in words(replaced)


def test_a_full_index_says_so_first_and_takes_the_fact_at_the_top(world, editor):
    project = world.scanned(store={"MEMORY.md": HEADER + entries(198)})
    assert "has no room at its end" in words(editor.get(f"{project.url}remember/"))
    fact = {"summary": "Use bun", "detail": "Not npm.", "topic": "build"}
    assert "would be past the cut" in words(call(editor, project, "memory_save", **fact))
    assert on_disk(project) == {"MEMORY.md": HEADER + entries(198)}
    added = editor.post(f"{project.url}remember/", {"on_top": "memory_save", **fact}, follow=True)
    assert "It is in the prompt of PizzaPi. It pushes 1 other line of MEMORY.md past the cut." in words(added)
    index = HEADER + "- Use bun (see build.md)\n" + entries(198)
    assert on_disk(project) == {"MEMORY.md": index, "build.md": "Not npm.\n"}
    editor.post(f"{project.url}steps/{Step.objects.get().pk}/undo/")
    assert on_disk(project) == {"MEMORY.md": HEADER + entries(198)}


@pytest.mark.parametrize(
    ("setting", "name", "before", "gap"),
    [
        ("", ".digitorn.md", "- a", "\n"),
        ("", ".digitorn.md", None, ""),
        ("", ".digitorn.md", "## Staging\n- a\n", "\n## General\n\n"),
        ("", ".digitorn/apps/helper/.digitorn.md", "- a\n", ""),
        ("project_memory: notes.md", "notes.md", "- a\n", ""),
    ],
)
def test_without_pizzapi_a_fact_goes_where_the_app_loads_it(world, editor, setting, name, before, gap):
    project = world.scanned(files={"app.yaml": manifest(setting)} | ({name: before} if before else {}))
    added = call(editor, project, "memory_save", summary="Use bun", detail="Not npm.")
    assert "It is in the prompt of helper." in words(added)
    assert (project.root / name).read_text() == f"{before or ''}{gap}- Use bun\n  Not npm.\n"
    assert not project.store.exists()


def test_with_both_runtimes_the_form_chooses(world, editor):
    project = world.scanned(store={"MEMORY.md": "- a\n"}, files={"app.yaml": manifest(), "README.md": "x"})
    call(editor, project, "memory_save", summary="b", destination="workspace/.digitorn.md")
    call(editor, project, "memory_save", summary="c", destination="workspace/README.md")
    texts = [
        path.read_text()
        for path in (project.index, project.root / ".digitorn.md", project.root / "README.md")
    ]
    assert texts == ["- a\n", "- b\n", "x"]


def test_nothing_is_written_that_no_agent_would_read(world, editor):
    project = world.scanned(files={"app.yaml": manifest('project_memory: ""')})
    assert "no agent here is known" in words(call(editor, project, "memory_save", summary="Use bun"))
    assert "not in use here" in words(call(editor, project, "memory_append", topic="t", text="More"))
    recap = words(editor.post(f"{project.url}recaps/", {"summary": "Halfway there."}, follow=True))
    assert ("not in use here" in recap, "Halfway there." in recap) == (True, True)
    assert not project.store.exists()
    assert not (project.root / ".digitorn.md").exists()


def test_recaps_form_a_timeline_with_the_latest_on_the_projects_page(world, editor):
    project = world.scanned(store={"recaps.md": "\n## 2026-01-02T03:04:05.678Z\nFirst.\n"})
    page = words(editor.post(f"{project.url}recaps/", {"summary": "Second."}, follow=True))
    assert page.index("Second.") < page.index("2 Jan 2026") < page.index("First.")
    assert "Second." in words(editor.get(project.url))


def test_a_fact_does_not_come_under_what_ends_the_index(world, editor):
    project = world.scanned(store={"MEMORY.md": HEADER + "Never:\n- push\n"})
    for summary in ("Use bun", "Use make"):
        call(editor, project, "memory_save", summary=summary)
    assert project.index.read_text() == HEADER + "Never:\n- push\n\n## General\n\n- Use bun\n- Use make\n"


@pytest.mark.parametrize(
    ("section", "folder"), [("builtin: memory_index", ".digitorn/memory"), ("dir: notes", "notes")]
)
def test_a_go_apps_first_fact_starts_its_memory_folder(world, editor, section, folder):
    project = world.scanned(files={"app.yaml": manifest(extra=f"context:\n  sections: [{{{section}}}]\n")})
    assert "It is in the prompt of helper" in words(call(editor, project, "memory_save", summary="Use bun"))
    assert (project.root / folder / "MEMORY.md").read_text() == "- Use bun\n"
