import pytest
from django.contrib.auth.models import Group, User

from projects.models import Folder
from tests.server import PASSWORD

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


def admins():
    return sorted(User.objects.filter(is_superuser=True, is_active=True).values_list("username", flat=True))


def leave(client, way, *names):
    ids = [User.objects.get(username=name).pk for name in names]
    if way == "delete selected":
        form = {"action": "delete_selected", "_selected_action": ids, "post": "yes"}
        return client.post("/admin/auth/user/", form)
    if way == "delete":
        return client.post(f"/admin/auth/user/{ids[0]}/delete/", {"post": "yes"})
    kept = "is_active" if way == "demote" else "is_superuser"
    return client.post(f"/admin/auth/user/{ids[0]}/change/", {"username": names[0], kept: "on"})


@pytest.mark.parametrize("way", ["demote", "disable", "delete", "delete selected"])
def test_the_last_admin_cannot_leave(lead, way):
    User.objects.create_superuser("former", is_active=False)
    assert "Make someone else an admin first" in leave(lead, way, "lead").text
    assert admins() == ["lead"]
    User.objects.create_superuser("second")
    leave(lead, "delete selected", "lead", "second")
    assert admins() == ["lead", "second"]
    leave(lead, way, "lead")
    assert admins() == ["second"]
    assert lead.get("/admin/").status_code == 302


def test_a_superuser_who_is_not_staff_opens_the_admin(client, viewer):
    User.objects.create_user("boss", password=PASSWORD, is_superuser=True)
    form = {"username": "boss", "password": PASSWORD, "next": "/admin/auth/user/"}
    assert "viewer" in client.post("/admin/login/", form, follow=True).text
    assert viewer.get("/admin/auth/user/").status_code == 302
