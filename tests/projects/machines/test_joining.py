"""Joining clones into one project."""

import pytest

from projects.models import (
    Grant,
    Role,
)
from tests.world import (
    HEADER,
    git,
    made_up_secret,
    words,
)

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def test_clones_are_offered_for_joining_and_only_an_admin_joins_them(world, laptop, lead):
    here, there = world.project(store={"MEMORY.md": HEADER}), laptop.project(store={"MEMORY.md": HEADER})
    git(here.root, "remote", "add", "origin", "git@example.com:acme/shop.git")
    git(there.root, "remote", "add", "origin", f"https://ci:{made_up_secret()}@example.com/acme/shop")
    world.scan()
    laptop.sync()
    owner, own_project = laptop.browser, there.checkout.project_id
    assert owner.get(here.url).status_code == 404
    assert here.key not in owner.get(there.url).text
    assert f"{there.url}join/?to={here.key}" in lead.get("/machines/").text
    assert owner.post(f"{there.url}join/", {"to": here.key}).status_code == 403

    assert "dev as editor" in words(lead.get(f"{there.url}join/?to={here.key}"))
    lead.post(f"{there.url}join/", {"to": here.key})
    laptop.sync()
    assert there.checkout.project_id == here.checkout.project_id
    assert owner.get(here.url).status_code == 404
    assert there.key in words(lead.get(here.url))
    lead.post(f"{there.url}join/", {"separate": ""})
    assert there.checkout.project_id == own_project
    lead.post(f"{there.url}join/", {"to": here.key, "keep_roles": "on"})
    assert Grant.objects.get(project=here.checkout.project).role == Role.EDITOR
