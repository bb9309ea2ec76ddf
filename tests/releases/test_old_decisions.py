"""Decisions that release 0.1.0 stored without their scope get one in the upgrade."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.utils import timezone

from projects import findings, people
from projects.models import Checkout, Finding, Grant, Role, Waiver
from projects.operations.machines import joining
from tests.world import HEADER, manifest, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
upgrade = import_module("projects.migrations.0007_scope_of_old_decisions")
PIN = "project_memory: CLAUDE.md"


@pytest.mark.parametrize("had_risen", [False, True])
def test_a_waiver_covers_what_was_waived_and_ends_like_a_new_one(world, had_risen):
    shop = world.scanned(files={"app.yaml": manifest(PIN), "CLAUDE.md": "Notes.\n"})
    last_day = timezone.localdate() + timedelta(days=9)
    findings.waive(Finding.objects.get(), User.objects.create_user("lead"), "Fine.", last_day)
    Waiver.objects.update(severity="", rule_severity="", reach="", exposed=None)
    Finding.objects.update(waiver=None, exposed=None)
    if had_risen:  # And 0.1.0 went on calling it waived.
        write(shop.root / "app.yaml", manifest(f"{PIN}\n  triggers: [{{id: hook, type: http, path: /hook}}]"))
        Finding.objects.update(severity="error", rule_severity="error", rank=3)
    upgrade.scope_waivers(apps, None)
    Checkout.objects.mark_stale()
    world.scan()
    assert Finding.objects.get().state == ("open" if had_risen else "waived")
    write(shop.root / "CLAUDE.md", "Other notes.\n")
    world.scan()
    assert Waiver.objects.get().ending == ("severity" if had_risen else "text")


def test_a_role_that_was_carried_over_ends_at_the_separation_and_a_granted_one_stays(world):
    one, two = (world.scanned(name, store={"MEMORY.md": HEADER}) for name in ("one", "two"))
    admin, carried, granted = (User.objects.create_user(name) for name in ("lead", "carried", "granted"))
    for user in (carried, granted):
        people.grant(admin, user, Role.EDITOR, one.checkout.project)
    people.grant(admin, granted, Role.EDITOR, two.checkout.project)
    joining.join(one.checkout, two.checkout.project, admin, keep_roles=True)
    Grant.objects.update(carried_with=None)
    upgrade.tag_carried_roles(apps, None)
    joining.separate(one.checkout, admin)
    assert [grant.user for grant in two.checkout.project.grants.all()] == [granted]
