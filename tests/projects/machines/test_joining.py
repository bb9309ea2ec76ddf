"""Joining clones into one project."""

import pytest

from projects.models import (
    Grant,
    Role,
)
from tests.projects.machines.laptop import EDIT, Laptop, save
from tests.world import (
    HEADER,
    git,
    made_up_secret,
    manifest,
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


@pytest.fixture
def clones(world, laptop, db):
    """Of one repository, on the laptops of two teammates."""
    other = Laptop(world.top / "other", "other", "mate")
    mine, theirs = (each.project(store={"MEMORY.md": HEADER}) for each in (laptop, other))
    laptop.sync(edits=True)
    other.sync(edits=True)
    return mine, theirs, other


def join(lead, project, target, **options):
    return lead.post(f"{project.url}join/", {"to": target.key, **options})


def test_carried_roles_end_when_the_clones_are_separated(clones, laptop, lead):
    mine, theirs, other = clones
    join(lead, mine, theirs, keep_roles="on")
    save(laptop.browser, theirs, HEADER + "- from a teammate\n")
    lead.post(f"{mine.url}join/", {"separate": ""})
    other.sync(edits=True)
    assert theirs.index.read_text() == HEADER
    assert laptop.browser.get(theirs.url).status_code == 404
    assert other.browser.get(mine.url).status_code == 404
    assert laptop.browser.get(mine.url + EDIT).status_code == 200


def test_a_role_is_carried_beside_a_lower_one_which_outlasts_it(clones, laptop, lead):
    mine, theirs, _ = clones
    Grant.objects.create(project=theirs.checkout.project, user=laptop.user, role=Role.VIEWER)
    join(lead, mine, theirs, keep_roles="on")
    assert laptop.browser.get(theirs.url + EDIT).status_code == 200
    lead.post(f"{mine.url}join/", {"separate": ""})
    assert [grant.role for grant in theirs.checkout.project.grants.filter(user=laptop.user)] == [Role.VIEWER]


def test_an_owner_keeps_their_own_checkout_and_gains_nothing_else(clones, laptop, lead):
    mine, theirs, _ = clones
    join(lead, mine, theirs)
    owner = laptop.browser
    assert mine.key in owner.get("/").text and theirs.key not in owner.get("/").text
    save(owner, mine, HEADER + "- my own\n")
    laptop.sync(edits=True)
    assert mine.index.read_text() == HEADER + "- my own\n"
    assert owner.get(theirs.url).status_code == 404
    assert theirs.key not in owner.get(mine.url).text
    assert "joined" not in words(owner.get("/activity/"))
    people = words(lead.get("/people/"))
    assert "Set aside" in people and "Editor Every project" not in people


def test_an_owner_neither_sees_nor_sets_the_joined_projects_values_and_reviews(world, laptop, lead):
    files = {"app.yaml": manifest().replace("Help.", '"Greet with {{env.WORD}}."'), ".digitorn.md": "Hi.\n"}
    here, mine = world.scanned(files=files), laptop.project(files=files)
    laptop.sync(edits=True)
    lead.post(f"{here.url}apps/app.yaml", {"env": "WORD=marmalade"})
    review = lead.post(f"{here.url}request-review/app.yaml").url
    join(lead, mine, here)
    owner, page = laptop.browser, f"{mine.url}apps/app.yaml"
    assert "marmalade" in lead.get(page).text
    live = owner.post(f"{mine.url}live/workspace/.digitorn.md", {"text": "Hello.\n", "pane": "prompt"})
    for answer in (owner.get(page), live):
        assert "Greet with" in answer.text and "marmalade" not in answer.text
    assert owner.post(page, {"env": "WORD=other"}).status_code == 403
    assert owner.post(f"{mine.url}request-review/app.yaml").status_code == 403
    assert owner.get(review).status_code == 404


def test_a_carried_role_is_not_carried_further(world, clones, laptop, lead):
    mine, theirs, other = clones
    third = world.scanned(store={"MEMORY.md": HEADER})
    join(lead, mine, theirs, keep_roles="on")
    join(lead, theirs, third, keep_roles="on")
    assert [grant.user for grant in third.checkout.project.grants.all()] == [other.user]
    lead.post(f"{theirs.url}join/", {"separate": ""})
    join(lead, mine, third, keep_roles="on")
    assert [grant.user for grant in third.checkout.project.grants.all()] == [laptop.user]
    assert laptop.browser.get(theirs.url).status_code == 404
