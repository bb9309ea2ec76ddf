import re

import pytest
from django.contrib.auth.models import User

from projects.models import Activity, ApiToken, Grant, Role
from projects.people import tokens
from tests.server import add_admin, run
from tests.world import words

pytestmark = pytest.mark.both_databases

FORM = {"name": "CI", "scope": "gate", "days": 30}


def test_the_page_shows_a_token_once_and_keeps_only_its_hash(world, editor):
    project = world.scanned()
    response = editor.post("/tokens/", FORM | {"project": project.key})
    value = re.search(r"mhub_\w+", response.text)[0]
    token = tokens.check(value)
    assert (token.user.username, token.scope, token.project) == ("editor", "gate", project.checkout.project)
    assert round((token.expires_at - token.created_at).total_seconds() / 86400) == 30
    assert "no-store" in response["Cache-Control"]
    stored = [*ApiToken.objects.values(), *Activity.objects.values(), dict(editor.session)]
    assert value not in f"{stored}{editor.get('/tokens/').text}"


@pytest.mark.parametrize("bad", [{"days": 0}, {"days": 10**9}, {"scope": "admin"}, {"name": " "}])
def test_a_bad_form_makes_no_token(editor, bad):
    assert "errorlist" in editor.post("/tokens/", FORM | bad).text
    assert not ApiToken.objects.exists()


def test_a_token_names_only_a_project_that_its_user_may_see(world, outsider):
    mine, other = world.project("mine"), world.scanned("other")
    Grant.objects.create(user=User.objects.get(), role=Role.VIEWER, project=mine.checkout.project)
    assert f"There is no project {other.key}" in outsider.post("/tokens/", FORM | {"project": other.key}).text
    assert not ApiToken.objects.exists()


@pytest.mark.parametrize("revoker", ["editor", "lead"])
def test_its_user_or_an_admin_revokes_a_token(request, editor, reviewer, revoker):
    value = tokens.create(User.objects.get(username="editor"), "Nightly")
    address, client = f"/tokens/{tokens.check(value).pk}/revoke/", request.getfixturevalue(revoker)
    assert "Nightly" not in reviewer.get("/tokens/").text
    assert reviewer.post(address).status_code == 404
    assert "Nightly" in client.get("/tokens/").text
    client.post(address)
    assert "Revoked Nightly" in words(client.post(address, follow=True))
    with pytest.raises(tokens.Refused, match="revoked"):
        tokens.check(value)
    logged = Activity.objects.filter(detail__contains="API token").values_list("actor", "action")
    assert list(logged) == [(revoker, "revoked"), ("editor", "created")]


def test_the_command_prints_only_the_token_or_names_the_cause(world):
    add_admin(world)
    done = run(world, "token", "create", "lead", "--scope", "read", "--days", "1", "--name", "CI")
    assert re.fullmatch(r"mhub_[0-9a-f]{64}\n", done.stdout)
    for arguments, cause in (
        (["nobody"], "no user nobody"),
        (["lead", "--project", ""], "no project"),
        (["lead", "--days", "0"], "from 1 to"),
    ):
        refused = run(world, "token", "create", *arguments)
        assert (refused.returncode, refused.stdout) == (2, "")
        assert cause in refused.stderr
