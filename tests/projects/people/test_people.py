import re
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone

from projects.models import Activity, Finding, Grant, Invitation, Revision
from tests.server import PASSWORD
from tests.world import HEADER, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
SIGN_UP = {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD, "email": "n@example.com"}


def link_in(response):
    return re.search(r'readonly value="http://testserver([^"]+)"', response.text)[1]


def test_an_invitation_works_once_and_gives_its_role_in_its_project(world, lead, client):
    other, project = world.project("other"), world.scanned()
    link = link_in(
        lead.post("/people/", {"action": "invite", "invite-role": 2, "invite-project": project.key})
    )
    assert link.split("/")[2] not in str(list(Invitation.objects.values()))
    client.post(link, SIGN_UP)
    assert (client.get(f"{project.url}new/").status_code, client.get(other.url).status_code) == (200, 404)
    assert User.objects.get(username="newcomer").email == "n@example.com"
    assert Client().post(link, SIGN_UP | {"username": "second"}).status_code == 404
    assert "lead invited someone as editor in shop" in words(lead.get("/activity/"))


def test_an_invitation_expires(lead, client):
    link = link_in(lead.post("/people/", {"action": "invite", "invite-role": 1}))
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.post(link, SIGN_UP).status_code == 404


def test_a_groups_role_counts_until_it_is_taken_away(world, lead, outsider):
    project, group = world.scanned(), Group.objects.create(name="platform")
    User.objects.get(username="outsider").groups.add(group)
    form = {"action": "grant", "grant-holder": f"group-{group.pk}", "grant-role": 1}
    assert "There is no project nope" in words(lead.post("/people/", form | {"grant-project": "nope"}))
    lead.post("/people/", form | {"grant-project": project.key})
    assert outsider.get(project.url).status_code == 200
    lead.post(f"/people/roles/{Grant.objects.get().pk}/revoke/")
    assert outsider.get(project.url).status_code == 404
    assert "lead granted viewer in shop to the group platform" in words(lead.get("/activity/"))


def test_a_password_is_reset_by_a_link_and_changed_by_its_owner(lead, editor, client):
    link = link_in(lead.post(f"/people/{User.objects.get(username='editor').pk}/reset/"))
    client.post(client.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert "expired" in words(Client().get(link))
    assert editor.get("/").status_code == 302  # Older sessions end.
    client.post("/login/", {"username": "editor", "password": PASSWORD})
    client.post(
        "/password/",
        {"old_password": PASSWORD, "new_password1": PASSWORD[::-1], "new_password2": PASSWORD[::-1]},
    )
    assert User.objects.get(username="editor").check_password(PASSWORD[::-1])


def test_a_proxys_header_counts_only_when_switched_on_and_from_the_proxy(settings):
    def signed_in(client, name, address="127.0.0.1"):
        headers = {"X-Forwarded-User": name} if name else {}
        return client.get("/", headers=headers, REMOTE_ADDR=address).status_code

    assert signed_in(Client(), "someone") == 302
    settings.SSO_HEADER, settings.SSO_PROXIES = "X-Forwarded-User", [ip_network("127.0.0.1")]
    client = Client()
    assert signed_in(client, "someone", "127.0.0.2") == 302
    assert [signed_in(client, name) for name in ("someone", "", "not valid")] == [200, 302, 403]
    user = User.objects.get()
    assert (user.is_superuser, user.has_usable_password(), user.grants.exists()) == (False, False, False)
    User.objects.update(is_active=False)
    assert signed_in(client, "someone") == 403


def test_the_log_records_changes_and_cannot_be_changed(world, lead, editor, outsider):
    project = world.scanned(store={"MEMORY.md": HEADER})
    editor.post(f"{project.url}remember/", {"tool": "memory_save", "summary": "Use bun"})
    lead.post("/admin/auth/group/add/", {"name": "platform"})
    assert "lead added the group platform" in words(lead.get("/activity/"))
    assert "editor changed MEMORY.md" in words(editor.get("/activity/"))
    assert "platform" not in editor.get("/activity/").text
    assert "MEMORY.md" not in outsider.get("/activity/").text
    entry, entries = Activity.objects.first(), Activity.objects.all()
    for change in (entry.save, entry.delete, entries.delete, lambda: entries.update(actor="x")):
        with pytest.raises(TypeError):
            change()


def test_a_viewer_sees_no_secret_even_one_that_the_cap_splits_or_history_holds(world, viewer, editor):
    split, old, inline, given = (made_up_secret() for _ in range(4))
    files = {
        "app.yaml": manifest().replace("Help.", f"'Use {inline} and {{{{env.A}}}}'"),
        ".digitorn.md": f"{'a' * 3975} {split}",
    }
    project = world.scanned(store={"MEMORY.md": f"- {old}\n".encode("utf-16")}, files=files)
    write(project.index, HEADER)
    editor.post(f"{project.url}apps/app.yaml", {"env": f"A={given[8:]}"}, follow=True)
    pages = ["apps/app.yaml", "apps/app.yaml?raw=1", "trim/workspace/.digitorn.md"]
    pages += [f"files/workspace/.digitorn.md?view={view}" for view in ("", "source", "raw")]
    urls = [project.url + page for page in pages] + [f.get_absolute_url() for f in Finding.objects.all()]
    urls += [
        f"{r.get_absolute_url()}?view={v}"
        for r in Revision.objects.all()
        for v in ("", "text", "raw", "restore")
    ]

    def seen_by(client):
        responses = [client.get(url) for url in urls]
        assert {response.status_code for response in responses} == {200}
        text = (
            b"".join(response.content for response in responses).replace(b"\0", b"").decode(errors="replace")
        )
        return [secret[8:20] in text for secret in (split, old, inline, given)]

    assert seen_by(editor) == [True] * 4
    assert seen_by(viewer) == [False] * 4
    assert "masked for viewers" in words(viewer.get(urls[0]))
    assert "4,016 / 4,000" in words(viewer.get(urls[0]))


def test_a_password_stays_masked_after_the_wording_that_gave_it_away_is_gone(world, viewer):
    password = "Zq7" + made_up_secret()[-10:]
    project = world.scanned(store={"t.md": f"log in with {password}\n"})
    write(project.index, f"- db password is {password}\n")
    world.scan()
    assert Finding.objects.filter(rule="secret").count() == 2
    write(project.index, HEADER)
    world.scan()
    for url in (
        "/search/?q=log",
        f"{project.url}files/store/t.md",
        Revision.objects.last().get_absolute_url(),
    ):
        assert "log in with" in words(viewer.get(url))
        assert password not in viewer.get(url).text


def test_the_matrix_masks_a_password_that_another_file_gives_away(world, viewer):
    password = "Zq7" + made_up_secret()[-10:]
    files = {"app.yaml": manifest(f"project_memory: {password}.md")}
    world.scanned(store={"MEMORY.md": f"- the database password is {password}\n"}, files=files)
    page = viewer.get("/audit/apps/").text
    assert "helper" in page
    assert password not in page
