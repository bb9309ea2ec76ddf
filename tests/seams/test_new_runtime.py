"""A runtime that shared code has never heard of gets everything, through real commands and a real server."""

import json
import re
import shutil
from pathlib import Path

import pytest

from memoryhub.runtimes.registry import RUNTIMES
from tests.clients import Browser, Machine
from tests.seams.with_quill import NOTES, QUILL, in_inbox, quill_store
from tests.server import add_admin, python, run, serving
from tests.world import HEADER, Project, made_up_secret, said, write

pytestmark = pytest.mark.both_databases


def scan(world, *arguments, **variables):
    done = run(world, "scan", *arguments, **(QUILL | variables))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def findings(browser):
    exported = json.loads(browser.read("/audit/export.json"))["findings"]
    return sorted((each["project"], each["rule"], Path(each["path"]).name) for each in exported)


def test_shared_code_does_not_know_it():
    top = Path(__file__).parents[2]
    files = [path for part in ("memoryhub", "projects", "templates") for path in (top / part).rglob("*.*")]
    sources = [path for path in files if path.suffix in (".py", ".html")]
    assert len(sources) > 100
    assert [path for path in sources if "quill" in path.read_text().lower()] == []


def test_the_command_line_previews_and_audits_it(world):
    shop = world.project(files={"QUILL.md": "Be brief.\n"})
    index = NOTES + f"- pay with {made_up_secret()} [more](gone.md)\n- a\n- a\n- lost\n"
    other_home = world.top / "elsewhere/.quill"
    store = quill_store(world, shop.root, {"NOTES.md": index, "alone.md": "Unlinked.\n"}, other_home)
    named = ("--home", f"quill={other_home}")

    shown = run(world, "preview", "quill", shop.root, *named, **QUILL).stdout
    assert shown == "<quill>\nBe brief.\n</quill>\n<quill>\n" + index.removesuffix("- lost\n") + "</quill>\n"
    found = json.loads(run(world, "audit", world.code, "--format", "json", *named, **QUILL).stdout)[
        "findings"
    ]
    rules = ["dead-link", "duplicate-entry", "secret", "truncated-memory", "unlinked-topic"]
    assert sorted(each["rule"] for each in found) == rules
    assert {Path(each["path"]).parent for each in found} == {store}
    assert "[more](alone.md)" in next(each["fix"] for each in found if each["rule"] == "unlinked-topic")

    refused = run(world, "audit", world.code, *named)
    assert (refused.returncode, "RUNTIME is one of pizzapi" in refused.stderr) == (2, True)


def test_it_is_discovered_listed_previewed_edited_audited_and_searched(world):
    shop = world.project(store={"MEMORY.md": HEADER + "- use bun\n"}, files={"QUILL.md": "Be brief.\n"})
    store = quill_store(world, shop.root, {"NOTES.md": NOTES})
    plain = Project(world, world.code / "plain")  # Outside git, its store alone makes it a project.
    plain.root.mkdir()
    quill_store(world, plain.root, {"NOTES.md": NOTES + f"- pay with {made_up_secret()}\n"})
    add_admin(world)
    assert scan(world, world.code) == "2 projects, 2 changed.\n"
    token = {"Authorization": f"Bearer {run(world, 'token', 'create', 'lead', **QUILL).stdout.strip()}"}

    with serving(world, **QUILL) as server:
        browser = Browser(server.url)
        listed = browser.read("/?runtime=quill")
        assert shop.key in listed and plain.key in listed and "PizzaPi, Quill" in said(listed)
        assert in_inbox(browser) == set()
        assert findings(browser) == [(plain.key, "secret", "NOTES.md")]
        assert f"{shop.url}files/quill/NOTES.md" in browser.read("/search/?q=tea")

        assert f'href="{shop.url}prompt/quill/"' in browser.read(shop.url)
        prompt = f"<quill>\nBe brief.\n</quill>\n<quill>\n{NOTES}</quill>\n"
        assert browser.read(f"{shop.url}prompt/quill/?raw=1") == prompt
        preview = browser.get(f"{server.url}/api/v1/projects/{shop.key}/previews/quill", headers=token)
        assert preview.json()["text"] == prompt
        assert "use bun" in browser.read(f"{shop.url}prompt/") and "tea" not in browser.read(
            f"{shop.url}prompt/"
        )
        assert "PizzaPi has not run here" in browser.read(f"{plain.url}prompt/pizzapi/")

        browser.edit(f"{shop.url}edit/quill/NOTES.md", lambda text: text + "- warm the pot\n")
        assert (store / "NOTES.md").read_text() == NOTES + "- warm the pot\n"
        assert browser.read(f"{shop.url}history/quill/NOTES.md").count("/versions/") >= 2

        trim = f"{shop.url}trim/quill/NOTES.md"
        piece = re.search(r'name="piece"\s+value="([^"]+)"', browser.read(trim))[1]
        browser.confirm(trim, browser.submit(trim, piece=piece, action="topic", topic="tea", summary="Tea"))
        assert (store / "NOTES.md").read_text() == "# Notes\n- Tea [more](tea.md)\n- warm the pot\n"
        assert (store / "tea.md").stat().st_mode & 0o777 == 0o600
        browser.submit(f"{shop.url}rename/quill/tea.md", to="drinks")
        assert "[more](drinks.md)" in (store / "NOTES.md").read_text()
        assert shop.index.read_text() == HEADER + "- use bun\n"

        opened = browser.get(f"{server.url}{shop.url}new/?runtime=quill&topic=cups")
        assert opened.url.endswith("/edit/quill/cups.md")
        write(store / "NOTES.md", NOTES + "- from the agent\n")
        browser.read(shop.url)
        assert (shop.key, "quill/NOTES.md") in in_inbox(browser)


def test_it_is_synced_without_its_settings_and_edited_from_the_hub(world):
    add_admin(world)
    laptop = Machine(world, "laptop")
    shop, key = laptop.project(files={"QUILL.md": "Be brief.\n"}), made_up_secret()
    store = quill_store(laptop, shop.root, {"NOTES.md": NOTES})
    write(laptop.home / ".quill/settings.json", json.dumps({"apiKey": key}))

    def sync(*more, **variables):
        options = [*laptop.options(server.url), laptop.code, "--accept-edits", *more]
        done = run(laptop, *options, MEMORYHUB_TOKEN=laptop.token, **variables)
        assert done.returncode == 0, done.stderr
        return done.stdout

    with serving(world, **QUILL) as server:
        browser = Browser(server.url)
        sync()  # A client that does not know the runtime.
        assert "Not checked: Quill" in said(browser.read("/")) and shop.key not in browser.read(
            "/?show=healthy"
        )
        assert "Upgrade it there" in browser.read(f"{shop.url}prompt/quill/")

        assert "only the settings that shape a prompt" in sync("--dry-run", **QUILL)
        sync(**QUILL)
        assert "Not checked" not in said(browser.read("/")) and shop.key in browser.read("/?show=healthy")
        assert in_inbox(browser) == set()
        assert NOTES in browser.read(f"{shop.url}prompt/quill/?raw=1")
        assert "0 updated" in sync(**QUILL)

        browser.edit(f"{shop.url}edit/quill/NOTES.md", lambda text: text + "- warm the pot\n")
        write(laptop.home / ".quill/settings.json", json.dumps({"apiKey": key, "notes": False}))
        assert "Applied an edit" in sync(**QUILL)
        assert (store / "NOTES.md").read_text() == NOTES + "- warm the pot\n"
        assert browser.read(f"{shop.url}prompt/quill/?raw=1") == "<quill>\nBe brief.\n</quill>\n"
    count = "from projects.models import Blob\n"
    count += f"print(sum({key.encode()} in b.content for b in Blob.objects.all()))"
    assert python(world, count) == "0\n"


def test_an_older_hub_takes_the_rest_of_a_newer_clients_snapshot(world):
    add_admin(world)
    laptop = Machine(world, "laptop")
    shop = laptop.project(store={"MEMORY.md": HEADER + "- use bun\n"})
    quill_store(laptop, shop.root, {"NOTES.md": NOTES})
    with serving(world) as server:
        options = [*laptop.options(server.url), laptop.code]
        assert run(laptop, *options, MEMORYHUB_TOKEN=laptop.token, **QUILL).returncode == 0
        assert "use bun" in Browser(server.url).read(f"{shop.url}prompt/")
    scan(world)
    with serving(world, **QUILL) as server:  # After its own upgrade, the hub needs no new sync.
        browser = Browser(server.url)
        assert NOTES in browser.read(f"{shop.url}prompt/quill/?raw=1")
        assert "Not checked" not in said(browser.read(shop.url))


def test_an_upgrade_puts_only_real_changes_in_the_inbox(world):
    files = {"AGENTS.md": "Be kind.\n", "QUILL.md": "Be brief.\n", "docs/QUILL.md": "Unused.\n"}
    shop = world.project(store={"MEMORY.md": HEADER}, files=files)
    store = quill_store(world, shop.root, {"NOTES.md": NOTES})
    add_admin(world)
    assert run(world, "scan", world.code).returncode == 0
    shop.append("- learned during the upgrade\n")
    write(shop.store / "new.md", "So is this.\n")
    # A page can index the project again before any scan has searched it for the new runtime.
    early = "from projects.index.indexing import fresh_look; from projects.models import Checkout\n"
    early += "print(*fresh_look(Checkout.objects.get()).survey.runtimes)"
    assert python(world, early, **QUILL).split() == list(RUNTIMES)
    scan(world)
    with serving(world, **QUILL) as server:
        browser = Browser(server.url)
        changed = {(shop.key, "store/MEMORY.md"), (shop.key, "store/new.md")}
        assert "docs/QUILL.md" in browser.read(shop.url)
        assert in_inbox(browser) == changed
        write(store / "later.md", "The agent wrote this.\n")
        browser.read(shop.url)
        assert in_inbox(browser) == {*changed, (shop.key, "quill/later.md")}


def test_a_shared_store_has_one_owner_which_hands_its_history_on(world):
    first = world.project("a_b")
    store = quill_store(world, first.root, {"NOTES.md": NOTES + f"- pay with {made_up_secret()}\n"})
    add_admin(world)
    scan(world, world.code)
    second = world.project("a-b")  # It has the same slug, and sorts first.
    write(store / "NOTES.md", (store / "NOTES.md").read_text() + "- from the agent\n")
    scan(world)
    with serving(world, **QUILL) as server:
        browser = Browser(server.url)
        shared = [(each.key, "shared-store", store.name) for each in (first, second)]
        assert findings(browser) == sorted([(first.key, "secret", "NOTES.md"), *shared])
        assert in_inbox(browser) == {(first.key, "quill/NOTES.md")}
        assert second.key not in browser.read("/search/?q=tea")
        assert "/versions/" not in browser.read(f"{second.url}history/")
        assert "from the agent" in browser.read(f"{second.url}prompt/quill/?raw=1")
        assert f"shares this project’s store with {first.key}" in said(browser.read(second.url))
        assert browser.get(f"{server.url}{second.url}edit/quill/NOTES.md").status_code == 409

        shutil.rmtree(first.root)
        scan(world)
        assert findings(browser) == [(second.key, "secret", "NOTES.md")]
        assert in_inbox(browser) == {(second.key, "quill/NOTES.md")}
        assert browser.read(f"{second.url}history/").count("/versions/") == 2

        # Its next owner is new to the hub, and the agent's line is still not reviewed.
        write(second.index, HEADER)
        scan(world)
        third = Project(world, second.root.rename(world.code / "a.b"))
        scan(world)
        assert in_inbox(browser) == {(third.key, "quill/NOTES.md"), (second.key, "store/MEMORY.md")}


def test_a_store_outlives_its_workspace_and_is_merged_after_a_move(world):
    old = world.project()
    quill_store(world, old.root, {"NOTES.md": NOTES})
    unknown = quill_store(world, "/gone/blog", {"NOTES.md": NOTES, "origin": "/gone/blog"})
    add_admin(world)
    scan(world, world.code)
    new = Project(world, old.root.rename(world.code / "store"))
    assert scan(world).startswith("3 projects")
    with serving(world, **QUILL) as server:
        browser = Browser(server.url)
        blog = Project(world, Path("/gone/blog")).key
        orphans = [
            (blog, "orphaned-store", unknown.name),
            (old.key, "orphaned-store", quill_store(world, old.root).name),
        ]
        assert findings(browser) == orphans
        browser.submit(f"{old.url}merge/?into={new.key}")
        assert (quill_store(world, new.root) / "NOTES.md").read_text() == NOTES


def test_each_persons_store_has_a_checkout_of_its_own(world):
    shop, theirs = world.project(), world.top / "other/.quill"
    quill_store(world, shop.root, {"NOTES.md": "- coffee instead\n"}, theirs)
    add_admin(world)
    assert scan(world, world.code, "--home", f"quill={theirs}") == "2 projects, 2 changed.\n"
    quill_store(world, shop.root, {"NOTES.md": NOTES})
    assert scan(world).startswith("2 projects")
    with serving(world, **QUILL) as server:
        browser = Browser(server.url)
        own, other = (f"/projects/{shop.key}~{number}/" for number in (1, 2))
        assert browser.read(f"{own}files/quill/NOTES.md?view=raw") == NOTES
        assert browser.read(f"{other}files/quill/NOTES.md?view=raw") == "- coffee instead\n"
        browser.submit("/folders/2/unregister/", page="/folders/")
        assert "coffee" not in browser.read(f"{other}files/quill/NOTES.md?view=raw")
        assert "coffee" not in browser.read(f"{other}prompt/quill/")
