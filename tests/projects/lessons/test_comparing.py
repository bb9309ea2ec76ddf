"""The page that compares people's stores."""

import shutil
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.audit.secrets import MASK
from projects.checkouts import folders
from projects.models import Checkout
from projects.operations.demo import add_demo
from tests.projects.families.team import let_files_settle, let_view, worktree_of
from tests.projects.homes import codex_store
from tests.projects.lessons.pages import cloned, index, rows
from tests.world import entries, made_up_secret, words, write

pytestmark = pytest.mark.both_databases
PNPM = "Install with pnpm, never with npm."


def test_what_several_people_learned_comes_first(world, repository, machine, lead):
    hub = cloned(repository, world, index("The cart is slow.", "Run the tests first", PNPM))
    cloned(repository, machine("one"), claude={"MEMORY.md": "- Always install with pnpm, never with npm\n"})
    cloned(repository, machine("two"), gemini=index(PNPM, "Run tests first."))
    first, second, third = (row.text for row in rows(lead, hub))
    assert first.startswith(f"{PNPM} The hub’s user (PizzaPi), two (Gemini) Always install")
    assert first.endswith("one (Claude Code) 3 people")
    assert "In the instructions AGENTS.md, line 3 2 people" in second
    assert third.startswith("The cart is slow.")
    assert [len(rows(lead, hub, q)) for q in ("?show=shared", "?show=new", "?person=one", "?q=CART")] == [
        2,
        2,
        1,
        1,
    ]


def test_one_persons_machines_agents_and_worktrees_count_once(repository, machine, lead):
    laptop, desktop = machine("laptop", "dev"), machine("desktop", "dev")
    clone = cloned(repository, laptop, index(PNPM), claude=index(PNPM))
    write(worktree_of(laptop, clone, "fix").index, f"- {PNPM}\n")
    laptop.sync()
    cloned(repository, desktop, index(PNPM))
    codex_store(desktop, {"memory_summary.md": "v1\n- Another project uses yarn.\n"})
    desktop.sync()
    [row] = rows(lead, clone)
    assert "dev (PizzaPi), dev (Claude Code) 1 person" in row.text
    assert "All of these are one person’s" in words(lead.get(f"{clone.url}lessons/"))


def test_two_homes_on_the_hub_are_two_people(world, repository, lead):
    clone = cloned(repository, world, index(PNPM))
    write(world.top / "second/.pizzapi/memory" / clone.key / "MEMORY.md", f"- {PNPM}\n")
    folders.register(str(world.top / "second"), "pizzapi-home")
    world.scan()
    clone.url = Checkout.objects.first().get_absolute_url()
    assert "The hub’s user (PizzaPi), second (PizzaPi) 2 people" in rows(lead, clone)[0].text


def test_a_store_whose_owner_is_hidden_is_read_through_the_worktree(world, repository, outsider):
    worktree = worktree_of(world, cloned(repository, world, claude=index(PNPM)), "fix")
    world.scan()
    let_view(User.objects.get(username="outsider"), worktree.checkout)
    assert rows(outsider, worktree)[0].text.startswith(PNPM)


def test_a_checkout_without_a_role_leaves_no_trace(world, repository, machine):
    cloned(repository, world, index(PNPM, "The hub knows this."))
    own = cloned(repository, laptop := machine("laptop"), index(PNPM))
    [row] = rows(laptop.browser, own)
    assert "1 person" in row.text and "hub" not in row.text


def test_a_secret_is_masked_for_everyone_and_in_everyones_store(world, repository, machine, lead, viewer):
    password = made_up_secret()[-14:] + "7q"
    hub = cloned(repository, world, index(f"The database password is {password}"))
    cloned(repository, machine("laptop"), index(f"Type {password} at the prompt"))
    for client in (lead, viewer):
        assert password not in client.get(f"{hub.url}lessons/").text
        assert [MASK in row.text and "Holds a secret" in row.text for row in rows(client, hub)] == [True] * 2
        assert rows(client, hub, f"?q={password}") == []


def test_an_entry_shows_without_a_scan(world, repository, lead):
    hub = cloned(repository, world, index(PNPM))
    hub.append("- A new fact arrived.\n")
    assert len(rows(lead, hub)) == 2


def test_no_store_is_explained(world, repository, lead):
    assert "No private memory to compare" in words(lead.get(f"{cloned(repository, world).url}lessons/"))


def test_what_could_not_be_read_is_named(world, repository, machine, lead):
    hub = cloned(repository, world, index(PNPM) | {"huge.md": "x" * 3_000_000})
    gone = cloned(repository, laptop := machine("laptop"), index(PNPM))
    shutil.rmtree(gone.root)
    shutil.rmtree(gone.store)
    laptop.sync()
    page = words(lead.get(f"{hub.url}lessons/"))
    assert f"{gone.key} on laptop: It cannot be reached" in page
    assert "These could not be read: store/huge.md" in page


def test_it_is_paged_and_more_people_take_no_more_queries(repository, machine, lead):
    def queries():
        let_files_settle()
        rows(lead, clone)
        with CaptureQueriesContext(connection) as seen:
            assert len(rows(lead, clone)) == 50
        return len(seen)

    clone = cloned(repository, machine("first"), {"MEMORY.md": entries(60)})
    few = queries()
    for name in ("second", "third", "fourth"):
        cloned(repository, machine(name), {"MEMORY.md": entries(60)})
    assert queries() == few
    assert len(rows(lead, clone, "?page=2")) == 10


def test_the_demo_has_facts_that_two_people_learned(world, lead):
    add_demo()
    project = SimpleNamespace(url=Checkout.objects.exclude(machine="").get().get_absolute_url())
    shared = rows(lead, project, "?show=shared")
    assert len(shared) > 3 and sum("In the instructions" in row.text for row in shared) == 1


def test_a_secret_in_a_topics_name_is_not_shown(world, repository, lead):
    secret = made_up_secret()
    hub = cloned(
        repository, world, index(f"Pay by card (see {secret}.md)") | {f"{secret}.md": "- Ask first\n"}
    )
    page = lead.get(f"{hub.url}lessons/").text
    assert "Pay by card" in page and secret[8:].lower() not in page.lower()
