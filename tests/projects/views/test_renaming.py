"""What a rename mends, and what it says of the rest."""

import pytest

from tests.world import manifest, words

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
MENTIONS = (
    "- (see {0} for details)\n- (see {0}, misc.md)\n- see {0}.\n- **{0}**, ./{0}#top and [{0}](<{0}>)\n"
    "- 详见{0}。\n\n[r]: {0}\n"
)
OTHER_FILES = "- devops.md, dev-ops.md, a.ops.md, ops.md.bak, ops.mdx and `my ops.md`\n"


def rename(client, project, name, to):
    return words(client.post(f"{project.url}rename/{name}", {"to": to}, follow=True))


def test_every_mention_of_a_topic_is_mended_and_no_other_name(world, editor):
    store = {"MEMORY.md": MENTIONS.format("ops.md") + OTHER_FILES, "ops.md": "x", "my ops.md": "y"}
    project = world.scanned(store=store)
    assert "No memory file mentions the old name" in rename(editor, project, "store/ops.md", "run")
    assert project.index.read_text() == MENTIONS.format("run.md") + OTHER_FILES


@pytest.mark.parametrize(
    ("store", "files", "place"),
    [
        ({"MEMORY.md": "```\ncat ops.md\n```\n"}, {}, "line 2 of MEMORY.md"),
        ({"MEMORY.md": "- docs/ops.md, ../ops.md, https://a.com/?f=ops.md\n"}, {}, "line 1 of MEMORY.md"),
        ({"MEMORY.md": "- edit ops.md\n"}, {"ops.md": "The repository's own."}, "line 1 of MEMORY.md"),
        ({"t.md": "(see ops.md)\n".encode("utf-16")}, {}, "line 1 of t.md"),
        ({}, {"AGENTS.md": "\nRead [[ops]].\n"}, "line 2 of AGENTS.md"),
    ],
    ids=["code", "paths", "ambiguous", "UTF-16", "workspace"],
)
def test_what_is_left_is_named_and_not_called_mended(world, editor, store, files, place):
    project = world.scanned(store={"ops.md": "x", **store}, files=files)
    before = [(project.store / name).read_bytes() for name in store]
    told = rename(editor, project, "store/ops.md", "run")
    assert f"Renamed. The old name is still in {place}." in told
    assert [(project.store / name).read_bytes() for name in store] == before


def test_a_rename_says_who_loses_the_file(world, editor):
    project = world.scanned(store={"MEMORY.md": "- a\n"})
    assert "no longer in the prompt of PizzaPi" in rename(editor, project, "store/MEMORY.md", "old")


def test_a_link_to_a_renamed_file_of_the_workspace_is_named(world, editor):
    files = {"app.yaml": manifest("project_memory: a.md"), "a.md": "x", "AGENTS.md": "[A](a.md)\n"}
    told = rename(editor, world.scanned(files=files), "workspace/a.md", "docs/a.md")
    assert ("still in line 1 of AGENTS.md" in told, "no longer in the prompt" in told) == (True, False)


def test_a_name_in_underscores_is_mended_and_a_topic_does_not_become_the_recaps(world, editor):
    text = "- _{0}_, __{0}__, dev_ops.md_ and _ops.md\n"
    project = world.scanned(store={"MEMORY.md": text.format("ops.md"), "ops.md": "x"})
    assert "is the log of recaps" in rename(editor, project, "store/ops.md", "recaps")
    rename(editor, project, "store/ops.md", "run")
    assert project.index.read_text() == text.format("run.md")


def test_a_go_section_that_still_names_the_file_is_reported(world, editor):
    sections = "context:\n  sections:\n    - dir: notes\n    - file: notes/a.md\n"
    project = world.scanned(files={"app.yaml": manifest(extra=sections), "notes/a.md": "x"})
    assert "The old name is still in line 7 of app.yaml" in rename(
        editor, project, "workspace/notes/a.md", "notes/b.md"
    )
