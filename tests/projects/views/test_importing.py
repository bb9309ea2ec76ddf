import pytest

from projects.models import Step
from tests.projects.views.table import who_gets_what
from tests.world import form_fields, words, write

pytestmark = pytest.mark.django_db
SHARED = {"AGENTS.md": "Use tabs.\n"}


def fix(client, project, runtime):
    url = f"{project.url}make-load/{runtime}/"
    return client.post(url, form_fields(client.get(url)), follow=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"Be brief.\n", b"@AGENTS.md\n\nBe brief.\n"),
        (b"# Title\r\nBe brief.\r\n", b"@AGENTS.md\r\n\r\n# Title\r\nBe brief.\r\n"),
        (b"---\nowner: dana\n---\nBe brief.", b"---\nowner: dana\n---\n@AGENTS.md\n\nBe brief."),
    ],
)
def test_one_line_makes_claude_code_load_it_and_can_be_undone(world, editor, before, after):
    project = world.scanned(files=SHARED | {"CLAUDE.md": before})
    assert "@AGENTS.md" in words(editor.get(f"{project.url}make-load/claude-code/"))
    assert (project.root / "CLAUDE.md").read_bytes() == before
    page = fix(editor, project, "claude-code")
    assert "Changed CLAUDE.md. Claude Code loads AGENTS.md." in words(page)
    assert who_gets_what(page)["AGENTS.md"]["Claude Code"] == "Loaded Imported by CLAUDE.md."
    assert (project.root / "CLAUDE.md").read_bytes() == after
    assert "Use tabs." in editor.get(f"{project.url}prompt/claude-code/?raw=1").text
    editor.post(f"{project.url}steps/{Step.objects.get().pk}/undo/")
    assert (project.root / "CLAUDE.md").read_bytes() == before


def test_an_agent_that_is_not_in_use_gets_a_new_file(world, editor):
    project = world.scanned(files=SHARED)
    page = fix(editor, project, "gemini")
    assert (project.root / "GEMINI.md").read_text() == "@./AGENTS.md\n"
    assert who_gets_what(page)["AGENTS.md"]["Gemini"] == "Loaded Imported by GEMINI.md."


def test_a_file_that_changed_since_the_preview_is_left_alone(world, editor):
    project = world.scanned(files=SHARED | {"CLAUDE.md": "Be brief.\n"})
    url = f"{project.url}make-load/claude-code/"
    shown = form_fields(editor.get(url))
    write(project.root / "CLAUDE.md", "Be thorough.\n")
    assert "Nothing was written" in words(editor.post(url, shown))
    assert (project.root / "CLAUDE.md").read_text() == "Be thorough.\n"


@pytest.mark.parametrize(
    ("runtime", "files", "cause"),
    [
        ("claude-code", SHARED | {"CLAUDE.md": "@AGENTS.md\n"}, "nothing to change"),
        ("claude-code", SHARED | {"CLAUDE.md": "Use  tabs.\n"}, "nothing to change"),
        ("claude-code", {"README.md": "Hello.\n"}, "no shared instructions"),
        ("claude-code", SHARED | {"CLAUDE.md": "AGENTS.md"}, "Restore the link"),
        ("gemini", SHARED | {"GEMINI.md": "AGENTS.md"}, "Restore the link"),
        ("codex", {"CLAUDE.md": "docs/ai.md", "docs/ai.md": "Use tabs.\n"}, "no shared instructions"),
        ("gemini", SHARED | {".gemini/settings.json": "{"}, "Fix that first"),
        ("codex", {"CLAUDE.md": "word " * 7000}, "Codex would not load all"),
        ("codex", SHARED | {"AGENTS.override.md": "Mine.\n"}, "No line of Markdown"),
        (
            "claude-code",
            SHARED | {"CLAUDE.md": "x\n", ".claude/settings.json": '{"claudeMdExcludes": ["**/AGENTS.md"]}'},
            "would not make Claude Code load it",
        ),
    ],
)
def test_a_fix_that_would_not_help_is_neither_offered_nor_made(world, editor, runtime, files, cause):
    project = world.scanned(files=files)
    url = f"{project.url}make-load/{runtime}/"
    assert url not in editor.get(project.url).text
    assert cause in words(editor.post(url, {"digest": "any"}, follow=True))
    assert {name: (project.root / name).read_text() for name in files} == files
    assert not Step.objects.exists()


def test_an_unknown_runtime_is_not_found(world, editor):
    assert editor.get(f"{world.scanned(files=SHARED).url}make-load/clippy/").status_code == 404


@pytest.mark.parametrize(("own", "line"), [("CLAUDE.md", "@AGENTS.md\n"), ("GEMINI.md", "@./AGENTS.md\n")])
def test_codex_gets_another_agents_instructions_by_a_move_to_agents_md(world, editor, own, line):
    text = "Use tabs.\n\n@./docs/style.md\n"
    project = world.scanned(files={own: text, "docs/style.md": "Be brief.\n"})
    assert who_gets_what(editor.get(project.url))[own]["Codex"].endswith("Make it load")
    assert "Codex still does not get what is imported: docs/style.md." in words(
        editor.get(f"{project.url}make-load/codex/")
    )
    assert f"Created AGENTS.md. Changed {own}. Codex loads AGENTS.md." in words(fix(editor, project, "codex"))
    assert [(project.root / name).read_text() for name in ("AGENTS.md", own)] == [text, line]
    editor.post(f"{project.url}steps/{Step.objects.get().pk}/undo/")
    assert (project.root / own).read_text() == text and not (project.root / "AGENTS.md").exists()


def test_saving_a_file_that_hides_agents_md_warns_before_and_after(world, editor):
    project = world.scanned(files=SHARED | {".claude/settings.json": "{}"})
    url, draft = f"{project.url}edit/workspace/CLAUDE.md", {"text": "Be brief.\n", "base": ""}
    assert "Claude Code would stop loading AGENTS.md." in words(editor.post(url, draft | {"preview": "1"}))
    (said,) = editor.post(url, draft, follow=True).context["messages"]
    assert said.level_tag == "warning" and "Claude Code no longer loads AGENTS.md." in said.message
