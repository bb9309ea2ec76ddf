"""An invalidation is never lost, and a failing checkout is not tried at every pass."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.files.errors import HubError
from projects.checkouts.looking import look
from projects.index import indexing, scanning
from projects.models import App, Checkout
from tests.world import HEADER, manifest

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def rules(project):
    return set(project.checkout.findings.filter(state="open").values_list("rule", flat=True))


@pytest.fixture
def shop(world):
    """Its app's pin is missing, until a value that is given in the site says where its workdir is."""
    text = manifest('project_memory: notes.md\n  workdir: "{{env.ROOT}}"')
    shop = world.scanned(files={"app.yaml": text, "old/README.txt": "", "new/notes.md": "Hello.\n"})
    App.objects.create(project=shop.checkout.project, manifest="app.yaml", env={"ROOT": f"{shop.root}/old"})
    Checkout.objects.mark_stale()
    world.scan()
    assert "missing-pin" in rules(shop)
    return shop


def change_the_value(shop):
    App.objects.update(env={"ROOT": f"{shop.root}/new"})
    Checkout.objects.mark_stale()


def test_a_slow_index_does_not_overwrite_an_invalidation(world, shop):
    reading = indexing.read(look(shop.checkout))
    change_the_value(shop)
    indexing.store([reading])
    world.scan()
    assert "missing-pin" not in rules(shop)


def test_a_page_that_was_overtaken_looks_again(shop):
    Checkout.objects.mark_stale()
    checkout = shop.checkout
    change_the_value(shop)
    indexing.fresh_look(checkout)
    assert "missing-pin" not in rules(shop)


def test_a_failing_checkout_rests_for_longer_each_time(world, monkeypatch):
    project, tries = world.scanned(store={"MEMORY.md": HEADER}), []

    def fail(seen):
        tries.append(seen)
        raise HubError("The disk is failing.")

    with monkeypatch.context() as patched:
        patched.setattr(indexing, "read", fail)
        project.append("- new\n")
        rests = []
        for _ in range(12):
            Checkout.objects.update(retry_at=timezone.now())
            scanning.check_known()
            rests.append(project.checkout.retry_at - timezone.now())
        assert rests[:10] == sorted(rests[:10]) and rests[-1] <= timedelta(minutes=10)
        scanning.check_known()
        scanning.scan(is_routine=True)
        assert len(tries) == 12
    scanning.scan()
    assert (project.checkout.problem, project.checkout.failures) == ("", 0)
