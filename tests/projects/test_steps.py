"""A plan ends whole or undone, wherever the database fails or the process dies."""

import signal
import subprocess
from contextlib import contextmanager

import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, connection

from memoryhub.curation.plan import Change, Plan
from memoryhub.files import write
from memoryhub.files.errors import WriteError
from projects.checkouts.history import Edit
from projects.checkouts.looking import look
from projects.edits import repairing, steps
from projects.models import Step
from tests.server import add_admin, python, run
from tests.world import HEADER, made_up_secret, words

pytestmark = pytest.mark.both_databases

BEFORE = {"MEMORY.md": HEADER + "- use bun\n- keep this\n", "old.md": "Stale.\n"}
AFTER = {"tools.md": "- use bun\n", "MEMORY.md": HEADER + "- keep this\n- Tools (see tools.md)\n"}
AGENT = "- from the agent\n"


def plan_for(store):
    """It creates, changes and deletes."""
    sides = ((name, BEFORE.get(name), AFTER.get(name)) for name in {**AFTER, **BEFORE})
    return Plan(
        "Tidy", tuple(Change(f"{store}/{name}", a and a.encode(), b and b.encode()) for name, a, b in sides)
    )


def on_disk(project):
    return {path.name: path.read_text() for path in project.store.iterdir()}


@contextmanager
def database_failing(at, count):
    """From the query numbered `at`, that many fail. Yields the failures, which grow."""
    seen, failed = [], []

    def run_or_fail(execute, sql, *arguments):
        seen.append(sql)
        if len(seen) > at and len(failed) < count:
            failed.append(sql)
            raise OperationalError("the disk is gone")
        return execute(sql, *arguments)

    with connection.execute_wrapper(run_or_fail):
        yield failed


def at_every_query(count, prepare, act):
    """Fails each query in turn. Yields whether `act` returned, until it needs no more queries than that."""
    for at in range(1000):
        subject = prepare()
        with database_failing(at, count) as failed:
            try:
                act(subject)
            except OperationalError:
                has_returned = False
            else:
                has_returned = True
        if not failed:
            assert at > 10
            return
        yield has_returned


@pytest.fixture
def shop(world, transactional_db, monkeypatch):
    monkeypatch.setattr(write, "GRACE_SECONDS", 0)
    return world.scanned(store=BEFORE)


@pytest.fixture
def author(transactional_db):
    return User.objects.create_user("author")


def reset(project, files):
    Step.objects.all().delete()
    for path in project.store.iterdir():
        path.unlink()
    for name, text in files.items():
        (project.store / name).write_text(text)
    return look(project.checkout)


outages = pytest.mark.parametrize("count", [1, 10_000], ids=["one query", "from then on"])


@outages
def test_a_failing_database_leaves_a_plan_whole_or_undone(shop, author, count):
    outcomes = set()
    for is_done in at_every_query(
        count, lambda: reset(shop, BEFORE), lambda seen: steps.apply(seen, plan_for(shop.store), author)
    ):
        assert on_disk(shop) == (AFTER if is_done else BEFORE)
        shop.append(AGENT)
        files = on_disk(shop)
        steps.settle_interrupted()
        assert on_disk(shop) == files
        assert list(Step.objects.values_list("state", "undone_at")) == [("whole", None)] * is_done
        outcomes.add(is_done)
    assert outcomes == {True, False}


@outages
def test_a_failing_database_leaves_an_undo_whole_or_undone(shop, author, count):
    def applied():
        step = steps.apply(reset(shop, BEFORE), plan_for(shop.store), author)
        return look(shop.checkout), step

    for is_done in at_every_query(count, applied, lambda given: steps.undo(*given, author)):
        steps.settle_interrupted()
        assert on_disk(shop) == (BEFORE if is_done else AFTER)
        step = Step.objects.get()
        assert (step.state, bool(step.undone_at)) == ("whole", is_done)


def test_a_secret_goes_from_every_file_or_from_none(world, shop, author):
    secret = made_up_secret()
    files = dict.fromkeys(("MEMORY.md", "pay.md"), f"- pay with {secret} (see pay.md)\n")
    reset(shop, files)
    world.scan()
    fingerprint = shop.checkout.findings.filter(rule="secret").first().fingerprint

    def planned():
        seen = reset(shop, files)
        return seen, repairing.fix_for(seen, fingerprint).plan

    for is_done in at_every_query(
        10_000, planned, lambda given: repairing.apply(*given, given[1].digest, Edit(author))
    ):
        steps.settle_interrupted()
        assert [secret in text for text in on_disk(shop).values()] == [not is_done] * 2
        assert not Step.objects.exists()  # Nothing offers to bring the secret back.


def test_what_cannot_be_taken_back_is_shown_and_can_be_undone_later(shop, author, lead, monkeypatch):
    def refuse(path, *arguments):
        (shop.store / "MEMORY.md").chmod(0o400)
        raise WriteError(f"{path} is read-only.")

    with monkeypatch.context() as patched, pytest.raises(WriteError, match="Part of it stays written"):
        patched.setattr(write, "delete", refuse)
        steps.apply(look(shop.checkout), plan_for(shop.store), author)
    assert on_disk(shop) == BEFORE | AFTER  # The moved entry is not taken from its new place.
    assert "was interrupted" in words(lead.get(shop.url))
    shop.index.chmod(0o600)
    page = lead.post(f"{shop.url}steps/{Step.objects.get().pk}/undo/", follow=True)
    assert on_disk(shop) == BEFORE
    assert "was interrupted" not in words(page)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("MEMORY.md", "- Tools", "- Tooling"),
        ("MEMORY.md", "- Tools (see tools.md)\n", ""),
        ("tools.md", "bun", "bun 2"),
    ],
)
def test_an_edit_before_a_step_is_settled_loses_and_doubles_nothing(shop, author, lead, name, old, new):
    plan = plan_for(shop.store)
    step = steps.apply(look(shop.checkout), Plan("Move", plan.changes[:2]), author)
    Step.objects.update(state="applying")  # As if the database had failed just before the last query.
    (shop.store / name).write_text(AFTER[name].replace(old, new))
    edited = on_disk(shop)
    steps.settle_interrupted()
    assert on_disk(shop) == edited
    is_unclear = name == "MEMORY.md"
    assert ("was interrupted" in words(lead.get(shop.url))) == is_unclear
    if is_unclear:
        undo = f"{shop.url}steps/{step.pk}/undo/"
        assert "nothing was undone" in words(lead.post(undo, follow=True))
        assert "was interrupted" not in words(lead.post(undo, {"dismiss": ""}, follow=True))
        assert on_disk(shop) == edited


def test_a_repeat_that_fails_takes_nothing_from_the_first(shop, author):
    def sent_twice():
        seen = reset(shop, BEFORE)
        steps.apply(seen, plan_for(shop.store), author)
        return seen

    for _ in at_every_query(1, sent_twice, lambda seen: steps.apply(seen, plan_for(shop.store), author)):
        steps.settle_interrupted()
        assert on_disk(shop) == AFTER


def test_a_step_that_a_live_process_is_writing_is_left_alone(shop, author, monkeypatch):
    delete = write.delete

    def after_a_pass(*arguments):
        assert Step.objects.get().state == "applying"
        steps.settle_interrupted()
        return delete(*arguments)

    monkeypatch.setattr(write, "delete", after_a_pass)
    steps.apply(look(shop.checkout), plan_for(shop.store), author)
    assert on_disk(shop) == AFTER


_DIE_AFTER_WRITES = """
import os, signal
from django.contrib.auth.models import User
from projects.checkouts.looking import look
from projects.edits import plans, steps
from projects.models import Checkout
from memoryhub.curation.plan import Change, Plan
write, done = plans.write, []
def write_then_die(*arguments):
    done.append(write(*arguments))
    if len(done) == {count}:
        os.kill(os.getpid(), signal.SIGKILL)
plans.write = write_then_die
steps.apply(look(Checkout.objects.get()), {plan!r}, User.objects.get())
"""


@pytest.mark.parametrize(("writes", "outcome"), [(1, BEFORE), (2, BEFORE), (3, AFTER)])
def test_the_next_scan_settles_the_step_of_a_killed_process(world, writes, outcome):
    project = world.project(store=BEFORE)
    add_admin(world)
    run(world, "scan", world.code)
    with pytest.raises(subprocess.CalledProcessError) as death:
        python(world, _DIE_AFTER_WRITES.format(count=writes, plan=plan_for(project.store)))
    assert death.value.returncode == -signal.SIGKILL
    assert "tools.md" in on_disk(project)
    project.append(AGENT)
    assert run(world, "scan").stderr == ""
    assert on_disk(project) == outcome | {"MEMORY.md": outcome["MEMORY.md"] + AGENT}
    states = python(
        world, "from projects.models import Step; print([step.state for step in Step.objects.all()])"
    )
    assert states == ("['whole']\n" if outcome is AFTER else "[]\n")
