import pytest
from django.contrib.auth.models import Group, User

from projects.models import Folder

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def test_the_admin_registers_and_removes_a_folder(world, lead):
    project = world.project(files={".digitorn.md": "Use ruff.\n"})
    lead.post("/admin/projects/folder/add/", {"path": str(world.code), "kind": "workspaces"})
    assert project.checkout.state == "active"
    lead.post(f"/admin/projects/folder/{Folder.objects.get().pk}/delete/", {"post": "yes"})
    assert project.checkout.state == "unregistered"
    assert project.checkout.files.count() == 1


def test_the_admin_lists_users(lead):
    assert "lead" in lead.get("/admin/auth/user/").text


def test_the_admin_puts_a_user_in_a_group(lead, viewer):
    lead.post("/admin/auth/group/add/", {"name": "team"})
    user = User.objects.get(username="viewer")
    form = {"username": "viewer", "is_active": "on", "groups": Group.objects.get().pk}
    lead.post(f"/admin/auth/user/{user.pk}/change/", form)
    assert [group.name for group in user.groups.all()] == ["team"]
