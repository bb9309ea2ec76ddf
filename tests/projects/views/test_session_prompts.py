"""The previews of Claude Code, Codex and Gemini, on the site and in the API."""

import json
import re

import pytest

from projects.models import Blob, Role
from tests.projects.api.conftest import bearer  # noqa: F401  (A fixture.)
from tests.projects.homes import AGENTS, claude_store, codex_store, gemini_store
from tests.projects.views.test_prompts import shown_text
from tests.server import run
from tests.world import entries, git, made_up_secret, said, words, write

pytestmark = pytest.mark.django_db
FILES = {
    f"{folder}{name}": f"{text} <b>é</b>\n"
    for folder, text in (("", "Use tabs."), ("web/", "Use React."))
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
}


def api_url(project, runtime):
    return f"/api/v1/projects/{project.key}/previews/{runtime}"


def listing(page, title):
    return said(re.search(rf"<h2>{title}</h2>(.*?)</section>", page.text, re.S)[1])


@pytest.fixture
def api(bearer):  # noqa: F811
    return bearer


@pytest.mark.parametrize("start", ["", "web"])
@pytest.mark.parametrize("runtime", AGENTS)
def test_the_page_the_download_the_api_and_the_command_agree(world, editor, api, runtime, start):
    project = world.project(files=FILES)
    claude_store(world, project, {"MEMORY.md": entries(205)})
    gemini_store(world, project, {"MEMORY.md": "- private\n"})
    codex_store(world, {"memory_summary.md": entries(400)})
    world.scan()
    printed = run(world, "preview", runtime, project.root / start).stdout
    assert "Use tabs." in printed and ("Use React." in printed) == bool(start)
    url = f"{project.url}prompt/{runtime}/"
    assert shown_text(editor.get(url, {"start": start})) == printed
    assert editor.get(url, {"start": start, "raw": 1}).text == printed
    preview = api().get(api_url(project, runtime), {"start": start}).json()
    assert (preview["text"], preview["start"], preview["exact"]) == (printed, start, True)
    assert preview["files"] and all(file["text"] in printed for file in preview["files"])


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("..", "outside the workspace"),
        ("../other", "outside the workspace"),
        ("{code}/other", "outside the workspace"),
        ("away", "outside the workspace"),
        ("gone", "no folder gone"),
        ("CLAUDE.md", "not a folder"),
        ("inner", "another repository"),
        ("x" * 300, "a name that the file system refuses"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_start_folder_is_refused_with_its_cause(world, editor, api, start, cause):
    other = world.project("other", files={"CLAUDE.md": "Private words.\n"})
    project = world.project(files=FILES | {"inner/CLAUDE.md": "Private words.\n"})
    git(project.root / "inner", "init", "-q")
    (project.root / "away").symlink_to(other.root)
    world.scan()
    asked = {"start": start.format(code=world.code)}
    page = editor.get(f"{project.url}prompt/claude-code/", asked)
    answer = api().get(api_url(project, "claude-code"), asked)
    assert (page.status_code, answer.status_code) == (400, 422)
    assert cause in words(page) and cause in answer.json()["detail"]
    assert "Private words." not in page.text


def test_pizzapi_is_previewed_only_from_the_root(world, api):
    project = world.scanned(store={"MEMORY.md": "- a\n"}, files=FILES)
    assert api().get(api_url(project, "pizzapi"), {"start": "web"}).status_code == 422
    assert api().get(api_url(project, "pizzapi"), {"start": "."}).status_code == 200


def test_imports_form_a_tree_and_later_files_have_their_condition(world, editor, api):
    files = {
        "CLAUDE.md": "@docs/style.md and @docs/gone.md\n",
        "docs/style.md": "@deep.md\n",
        "docs/deep.md": "@../CLAUDE.md\n",
        ".claude/rules/api.md": "---\npaths: src/api/**\n---\nValidate.\n",
        ".claude/agents/critic.md": "---\nname: critic\ndescription: x\nmemory: project\n---\nReview.\n",
        ".claude/agent-memory/critic/MEMORY.md": "- be kind\n",
        "web/CLAUDE.md": "Use React.\n",
    }
    project = world.scanned(files=files)
    page = editor.get(f"{project.url}prompt/claude-code/")
    tree = re.findall(r'imported depth-(\d)">\s*<\w+ class="mono"[^>]*>([^<]+)', page.text)
    assert tree[:2] == [("1", "docs/style.md"), ("2", "docs/deep.md")] and ("1", "docs/gone.md") in tree
    assert "docs/gone.md Not loaded: it does not exist" in listing(page, "Loads at the start")
    later = listing(page, "Loads later")
    assert all(each in later for each in ("src/api/**", "web/CLAUDE.md", "agent-memory/critic/MEMORY.md"))
    assert 'href="?start=web"' in page.text
    places = api().get(api_url(project, "claude-code")).json()["candidates"]
    places = {place["path"].removeprefix(f"{project.root}/"): place for place in places}
    assert places["docs/deep.md"]["imported_by"] == str(project.root / "docs/style.md")
    assert places["web/CLAUDE.md"]["fate"] == "later"


def test_an_agent_that_is_not_in_use_shows_what_it_would_load(world, editor, api):
    project = world.scanned(files={"AGENTS.md": "Use tabs.\n"})
    page = editor.get(f"{project.url}prompt/codex/")
    assert "Codex is not in use here" in words(page) and "Use tabs." in shown_text(page)
    assert api().get(api_url(project, "codex")).json()["in_use"] is False


@pytest.mark.parametrize("start", ["", "web"])
@pytest.mark.parametrize("runtime", AGENTS)
def test_a_viewer_gets_no_secret_even_from_a_file_that_no_scan_reads(
    world, editor, viewer, api, runtime, start
):
    secret = made_up_secret()
    importers = {f"{start or '.'}/{name}": "@./keys.txt\n" for name in ("CLAUDE.md", "GEMINI.md")}
    holders = {f"{start or '.'}/{name}": f"Pay with {secret}\n" for name in ("AGENTS.md", "keys.txt")}
    project = world.scanned(files=importers | holders)
    url, asked = f"{project.url}prompt/{runtime}/", {"start": start}
    answers = [
        viewer.get(url, asked),
        viewer.get(url, asked | {"raw": 1}),
        api(Role.VIEWER).get(api_url(project, runtime), asked),
    ]
    assert all("Pay with" in answer.text and secret[8:] not in answer.text for answer in answers)
    assert "masked for viewers" in words(answers[0])
    assert secret in editor.get(url, asked).text


@pytest.mark.parametrize(
    ("runtime", "personal"),
    [("claude-code", ".claude/CLAUDE.md"), ("codex", ".codex/AGENTS.md"), ("gemini", ".gemini/GEMINI.md")],
)
def test_a_persons_own_instructions_are_not_shown_and_the_preview_says_so(world, editor, runtime, personal):
    write(world.home / personal, "Private words.\n")
    page = editor.get(f"{world.scanned(files=FILES).url}prompt/{runtime}/")
    assert "Private words." not in page.text and "This preview is not exact" in words(page)


@pytest.mark.parametrize("runtime", ["claude-code", "gemini"])
def test_an_import_cannot_show_another_project(world, editor, runtime):
    world.project("other", files={"notes.md": "Private words.\n"})
    project = world.project(
        files=dict.fromkeys(("CLAUDE.md", "GEMINI.md"), "@../other/notes.md\n@./link.md\n")
    )
    (project.root / "link.md").symlink_to("../other/notes.md")
    world.scan()
    for url in (project.url, f"{project.url}prompt/{runtime}/", f"{project.url}files/workspace/link.md"):
        assert "Private words." not in editor.get(url).text


def test_a_hook_that_feeds_the_prompt_is_named(world, editor):
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}}
    project = world.scanned(files=FILES | {".claude/settings.json": json.dumps(hooks)})
    page = words(editor.get(f"{project.url}prompt/claude-code/"))
    assert "A hook adds text that this preview cannot show" in page and ".claude/settings.json:1" in page


def test_a_limit_that_files_share_has_one_meter(world, editor):
    page = editor.get(f"{world.scanned(files=FILES).url}prompt/codex/", {"start": "web"})
    first = listing(page, "Loads at the start")
    assert first.count("/ 32,768 bytes") == 1 and first.endswith("2 files together")


@pytest.mark.parametrize(("own", "runtime"), [("CLAUDE.md", "claude-code"), ("GEMINI.md", "gemini")])
def test_an_import_does_not_show_or_store_a_persons_own_settings(world, viewer, own, runtime):
    local = ".claude/settings.local.json"
    settings = '{"env": {"PIN": "tangerine"}, "claudeMdExcludes": ["**/old.md"]}'
    project = world.scanned(
        files={own: f"@./{local}\n", local: settings, ".claude/rules/old.md": "Use CVS.\n"}
    )
    assert "tangerine" not in viewer.get(f"{project.url}prompt/{runtime}/").text
    assert not any("tangerine" in blob.text for blob in Blob.objects.all())
    assert project.checkout.findings.filter(rule="sensitive-file-loaded").exists()
    assert "Use CVS." not in viewer.get(f"{project.url}prompt/claude-code/?raw=1").text
