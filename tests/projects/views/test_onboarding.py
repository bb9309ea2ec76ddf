import html
import re

import pytest

from memoryhub.runtimes.keys import key_of
from projects.models import Checkout, Folder, Revision, Starter
from tests.world import HEADER, field, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def ticked(response):
    """What the page of choices would post, untouched."""
    data = {"starter": "minimal", "step": "preview"}
    for name, value in re.findall(r'type="checkbox"\s+name="(\w+)"\s+value="([^"]*)" checked', response.text):
        data.setdefault(name, []).append(html.unescape(value))
    return data


def preview(client, folder, **changes):
    url = f"/onboard/?path={folder}"
    return client.post(url, ticked(client.get(url)) | changes)


def submit(client, folder, shown, step="create"):
    plans = re.findall(r'name="plan"\s+value="([^"]*)"', shown.text)
    return client.post(
        f"/onboard/?path={folder}", {"choices": field(shown, "choices"), "plan": plans, "step": step}
    )


def test_nothing_is_kept_until_the_last_step_and_history_names_the_author(world, lead):
    project = world.project(
        files={"app.yaml": manifest(), "go.mod": "module x\n", "CLAUDE.md": "## A\n<b>b</b>\n"}
    )
    shown = preview(lead, world.code, section=f"{project.key}:CLAUDE.md#a", runtime=["pizzapi", "digitorn"])
    for expected in ("create 2 files in 1 project", "<project-memory>", "go test ./...", "<b>b</b>", "Help."):
        assert expected in words(shown)
    assert (Folder.objects.count(), Checkout.objects.count(), project.store.exists()) == (0, 0, False)

    assert "Created 2 files in 1 project." in words(submit(lead, world.code, shown))
    assert "## A\n\n<b>b</b>" in (project.root / ".digitorn.md").read_text()
    assert Folder.objects.get().path == str(world.code)
    assert set(Revision.objects.filter(action="created").values_list("file__name", "author_name")) == {
        ("store/MEMORY.md", "lead"),
        ("workspace/.digitorn.md", "lead"),
    }
    assert (project.checkout.errors, project.checkout.warnings, project.checkout.has_store) == (0, 0, True)


def test_only_the_plan_that_was_shown_is_applied(world, lead):
    changed, same = world.project("changed"), world.project("same")
    bad = world.project("bad", files={"app.yaml": manifest("project_memory: ../x.md")})
    shown = preview(lead, world.code)
    assert "1 refused" in words(shown)
    write(changed.root / "Makefile", "test:\n")
    assert "changed after the preview" in words(submit(lead, world.code, shown))
    assert [project.store.exists() for project in (changed, bad, same)] == [False, False, True]


def test_going_back_keeps_the_choices(world, lead):
    world.project("a")
    kept = world.project("b")
    back = submit(lead, world.code, preview(lead, world.code, project=kept.key, facts=[]), "choose")
    assert (ticked(back)["project"], "facts" in ticked(back)) == ([kept.key], False)


def test_a_plain_folder_starts_from_another_project(world, lead):
    old = world.scanned("old", store={"MEMORY.md": f"{HEADER}- Ship on Mondays\n"})
    folder = world.top / "notes"
    folder.mkdir()
    assert f'value="project:{old.checkout.pk}"' in lead.get(f"/onboard/?path={folder}").text
    submit(lead, folder, preview(lead, folder, starter=f"project:{old.checkout.pk}"))
    checkout = Checkout.objects.get(path=folder, state="active")
    assert "Ship on Mondays" in words(lead.get(f"{checkout.get_absolute_url()}files/store/MEMORY.md"))


def test_a_team_starter_is_edited_used_as_text_and_deleted(world, lead):
    project = world.project()
    lead.post("/onboard/starters/", {"name": "<i>Ours</i>", "text": "- first"})
    starter = Starter.objects.get()
    lead.post(
        f"/onboard/starters/{starter.pk}/", {"name": starter.name, "text": "- {{ user }} {0}\r\n- <hr>"}
    )
    assert "<i>" not in lead.get("/onboard/starters/").text
    submit(lead, world.code, preview(lead, world.code, starter=f"team:{starter.pk}"))
    assert b"- {{ user }} {0}\n- <hr>\n" in project.index.read_bytes()
    lead.post(f"/onboard/starters/{starter.pk}/delete/")
    assert "does not exist any more" in words(preview(lead, world.code, starter=f"team:{starter.pk}"))


def test_a_starter_with_a_secret_or_a_built_in_name_is_refused(world, lead):
    page = words(lead.post("/onboard/starters/", {"name": "minimal", "text": f"a\n{made_up_secret()}"}))
    assert "Line 2 holds a secret" in page
    assert "A built-in starter has this name" in page
    assert not Starter.objects.exists()


def test_bad_input_gets_a_reason(world, lead):
    world.project()
    for path, reason in (
        ("code", "not an absolute path"),
        (world.top / "no", "not exist"),
        (world.data, "own data"),
    ):
        assert reason in words(lead.get("/onboard/", {"path": path}))
    assert "at least one project" in words(preview(lead, world.code, project=[]))
    assert "at least one agent" in words(preview(lead, world.code, runtime=["other"]))


@pytest.mark.parametrize("url", ["/onboard/", "/onboard/starters/", "/onboard/starters/1/delete/"])
def test_it_is_for_admins(world, editor, url):
    assert editor.post(url).status_code == 403


def test_every_project_is_ticked_or_unticked_at_once(world, lead):
    keys = [world.project(name).key for name in ("a", "b")]
    assert "project" not in ticked(preview(lead, world.code, step="none"))
    assert ticked(preview(lead, world.code, step="all", project=[]))["project"] == keys


def test_a_hub_in_a_container_writes_where_agents_will_look(world, lead):
    project = world.project(files={"app.yaml": manifest("workdir: /srv/code/shop/bot")})
    (notes := world.code / "notes").mkdir()
    Folder.objects.create(path=str(world.code), kind="workspaces", agent_path="/srv/code")
    for folder in (project.root, notes):
        submit(lead, folder, preview(lead, folder))
    assert (project.root / "bot/.digitorn.md").is_file()
    stores = {store.name for store in project.store.parent.iterdir()}
    assert stores == {key_of("/srv/code/shop"), key_of("/srv/code/notes")}


@pytest.mark.parametrize(
    ("files", "home", "expected"),
    [
        ({}, "", ["pizzapi"]),
        ({}, ".codex", ["codex"]),
        ({"app.yaml": manifest()}, "", ["pizzapi", "digitorn"]),
        ({"CLAUDE.md": "a\n", "GEMINI.md": "b\n"}, ".codex", ["claude-code", "gemini"]),
        ({"CLAUDE.md": "a\n", "AGENTS.md": "b\n"}, ".codex", ["claude-code", "codex"]),
    ],
)
def test_five_agents_are_offered_and_those_in_use_are_ticked(world, lead, files, home, expected):
    world.project(files=files)
    (world.home / home).mkdir(exist_ok=True)
    page = lead.get(f"/onboard/?path={world.code}")
    offered = re.findall(r'name="runtime"\s+value="([^"]*)"', page.text)
    assert offered == ["pizzapi", "digitorn", "claude-code", "codex", "gemini"]
    assert ticked(page)["runtime"] == expected


def test_both_pages_say_who_loads_the_shared_file_and_history_keeps_the_old_text(world, lead):
    project = world.project(files={"CLAUDE.md": "Use tabs.\n", "AGENTS.override.md": "Mine.\n"})
    shown = preview(lead, world.code, runtime=["claude-code", "codex", "gemini"])
    assert "This will create 2 files and change 1 in 1 project." in words(shown)
    for page in (words(shown), words(submit(lead, world.code, shown))):
        assert "Claude Code loads AGENTS.md. CLAUDE.md imports it." in page
        assert "Gemini loads AGENTS.md. GEMINI.md imports it." in page
        assert re.search(r"Codex does not load AGENTS.md. [^.]*\.md [^.]*AGENTS.override.md", page)
    assert (project.root / "CLAUDE.md").read_text() == "@AGENTS.md\n\nUse tabs.\n"
    assert Revision.objects.filter(file__name="workspace/CLAUDE.md").count() == 2
    assert "There is nothing to create." in words(
        preview(lead, world.code, runtime=["claude-code", "gemini"])
    )


def test_text_is_moved_only_where_that_is_ticked(world, lead):
    moved, kept = (world.project(name, files={"CLAUDE.md": "Use tabs.\n"}) for name in "ab")
    submit(lead, world.code, preview(lead, world.code, move=moved.key))
    assert [(each.root / "CLAUDE.md").read_text() for each in (moved, kept)] == [
        "@AGENTS.md\n",
        "@AGENTS.md\n\nUse tabs.\n",
    ]
    assert (moved.root / "AGENTS.md").read_text() == "Use tabs.\n"
