"""A batch on a disk, on another machine and on a git remote."""

import shutil

import pytest

from projects.index import scanning
from projects.models import Checkout, InboxItem, PendingEdit, Proposal, RolloutItem
from projects.operations import rollouts
from projects.people import accounts
from tests.projects.machines.laptop import Laptop
from tests.remotes import origin as remotes
from tests.remotes.origin import Origin, refreshed
from tests.standards.fleet import (
    RULE,
    added,
    applied,
    files_in,
    planned,
    rolled_out,
    states,
    withdrawn,
    worked,
)
from tests.world import HEADER, Project, git, made_up_secret

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
State = RolloutItem.State


def test_a_laptop_gets_a_pending_edit_of_its_memory(world):
    laptop = Laptop(world.top / "laptop")
    project = laptop.project(store={"MEMORY.md": HEADER}, files={"AGENTS.md": "Be brief.\n"})
    laptop.sync()
    worked(standard := added(runtimes=["pizzapi", "codex"]))
    assert states(standard) == {"PizzaPi": "unreachable", "Codex": "unreachable"}
    laptop.sync(edits=True)
    scanning.check_known()
    assert states(standard) == {"PizzaPi": "missing", "Codex": "unreachable"}

    assert rolled_out(standard).items.get().state == State.QUEUED
    assert states(standard)["PizzaPi"] == "proposed" and project.index.read_text() == HEADER
    rolled_out(standard)
    assert PendingEdit.objects.count() == 1
    project.append("- learned meanwhile\n")
    laptop.sync(edits=True)
    assert states(standard)["PizzaPi"] == "loaded" and project.index.read_text().count(RULE) == 1

    withdrawn(standard)
    assert states(standard) == {"store/MEMORY.md": "proposed"}
    laptop.sync(edits=True)
    assert project.index.read_text() == f"{HEADER}- learned meanwhile\n" and states(standard) == {}


def test_an_edit_that_is_discarded_is_no_longer_proposed(world):
    laptop = Laptop(world.top / "laptop")
    project = laptop.project(store={"MEMORY.md": HEADER})
    laptop.sync(edits=True)
    rolled_out(standard := added())
    laptop.browser.post(f"{project.url}pending/{PendingEdit.objects.get().pk}/discard/")
    assert states(standard) == {"PizzaPi": "missing"}


@pytest.mark.parametrize("files", [{"CLAUDE.md": "Be brief."}, {"README.md": "x\n"}])
def test_a_remote_gets_a_proposal_and_another_to_withdraw_it(world, files):
    origin = Origin(world.top / "shop.git", files)
    checkout, tree = remotes.added(origin), origin.git("rev-parse", "HEAD^{tree}")
    rolled_out(standard := added(runtimes=["claude-code"]))
    refreshed(checkout)
    assert states(standard) == {"Claude Code": "proposed"}
    origin.merge(Proposal.objects.get().branch)
    refreshed(checkout)
    assert states(standard) == {"Claude Code": "loaded"}

    withdrawn(standard)
    refreshed(checkout)
    assert set(states(standard).values()) == {"proposed"}
    origin.merge(Proposal.objects.get(ended_at=None).branch)
    refreshed(checkout)
    assert origin.git("rev-parse", "HEAD^{tree}") == tree and states(standard) == {}


def test_withdrawing_closes_a_proposal_that_holds_nothing_else(world):
    origin = Origin(world.top / "shop.git", {"CLAUDE.md": "Be brief.\n"})
    checkout = remotes.added(origin)
    rolled_out(standard := added())
    rolled_out(other := added("tabs", "- Use tabs."))
    refreshed(checkout)
    withdrawn(other)
    assert len(origin.branches) == 2
    withdrawn(standard)
    refreshed(checkout)
    assert origin.branches == ["main"] and not PendingEdit.objects.exists() and states(standard) == {}


def test_withdrawing_notices_a_merge_that_was_not_fetched_yet(world):
    origin = Origin(world.top / "shop.git", {"CLAUDE.md": "Be brief.\n"})
    checkout = remotes.added(origin)
    rolled_out(standard := added())
    refreshed(checkout)
    origin.merge(Proposal.objects.get().branch)
    withdrawn(standard)
    refreshed(checkout)
    assert origin.text("CLAUDE.md", Proposal.objects.get(ended_at=None).branch) == "Be brief.\n"


def test_a_clone_of_a_followed_repository_is_left_to_git(world):
    origin = Origin(world.top / "shop.git", {"CLAUDE.md": "Be brief.\n"})
    remote = remotes.added(origin)
    git(world.code, "clone", "-q", origin.url, "shop")
    clone = Project(world, world.code / "shop")
    world.scan()
    rollout = rolled_out(standard := added())
    assert rollout.items.get(checkout=clone.checkout).state == State.LEFT_TO_GIT
    assert git(clone.root, "status", "--porcelain").stdout == b""
    refreshed(remote)
    origin.merge(Proposal.objects.get().branch)
    git(clone.root, "pull", "-q")
    refreshed(remote)
    scanning.check_known()
    assert states(standard, clone.checkout) == {"Claude Code": "loaded"}
    withdrawn(standard)
    assert git(clone.root, "status", "--porcelain").stdout == b""
    assert states(standard, clone.checkout) == {"workspace/CLAUDE.md": "left_over"}


def test_one_failure_stops_no_other_and_a_project_out_of_sight_is_not_green(world):
    first, gone, last = (world.project(name, files={"CLAUDE.md": "a\n"}) for name in "abc")
    world.scan()
    rollout = planned(standard := added())
    shutil.rmtree(gone.root)
    items = applied(rollout).items.order_by("pk")
    assert [item.kind for item in items] == ["written", "failed", "written"] and "is gone" in items[1].problem
    shutil.rmtree(last.root)
    world.scan()
    assert states(standard, first.checkout) == {"Claude Code": "loaded"}
    assert states(standard, last.checkout) == {"Claude Code": "unreachable"}


def test_a_batch_that_is_stopped_or_replaced_writes_no_more(world):
    world.scanned(files={"CLAUDE.md": "a\n"})
    before, standard = files_in(world.code), added()
    for end in (rollouts.stop, lambda rollout: added(text="Another rule.")):
        rollouts.begin(rollout := planned(standard), accounts.shell_account())
        end(rollout)
        worked(standard)
        assert files_in(world.code) == before


def test_a_batch_ends_with_its_authors_role(world, admin_user):
    world.scanned(files={"CLAUDE.md": "a\n"})
    rollouts.begin(rollout := planned(standard := added()), admin_user)
    admin_user.is_active = False
    admin_user.save()
    worked(standard)
    assert "may no longer edit" in rollout.items.get().problem and states(standard) == {
        "Claude Code": "missing"
    }


def test_a_plan_stores_no_secret_and_a_new_project_is_covered(world):
    secret = made_up_secret()
    world.scanned(files={"CLAUDE.md": f"Pay with {secret}\n"})
    item = planned(standard := added()).items.get()
    assert "Pay with" in str(item.shown) and secret[12:] not in str(item.shown)
    later = world.scanned("later", files={"GEMINI.md": "a\n"})
    assert states(standard, later.checkout) == {"Gemini": "missing"} and Checkout.objects.count() == 2


def test_the_inbox_gets_what_others_do_to_a_block_and_not_the_batch(world):
    own, other = world.project("own", files={"CLAUDE.md": "a\n"}), world.project(store={"MEMORY.md": HEADER})
    world.scan()
    rolled_out(added())
    rolled_out(standard := added(text="- Never rewrite main."))
    assert not InboxItem.objects.exists()
    path = own.root / "CLAUDE.md"
    good = path.read_text()
    for text in (good.replace("Never", "Do"), "a\n", f"{good}- more\n"):
        path.write_text(text)
        scanning.check_known()
        assert InboxItem.objects.get().checkout == own.checkout
    withdrawn(standard)
    assert InboxItem.objects.get().checkout == own.checkout and not (other.root / "AGENTS.md").exists()
