import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from projects.models import ApiToken, Role
from projects.people import tokens
from tests.world import HEADER, manifest

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
LISTS = ("/api/v1/projects", "/api/v1/findings", "/api/v1/search?q=memory")


def operations(client):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def test_no_operation_takes_a_session_in_place_of_a_token(client, lead):
    found = operations(client)
    assert ("get", "/api/v1/projects") in found
    for method, path in [*found, ("get", "/api/v1/"), ("get", "/api/v1/docs")]:
        for caller in (client, lead):
            response = caller.generic(method, re.sub(r"{\w+}", "1", path))
            assert response.status_code == 401, (method, path)
            assert response["WWW-Authenticate"] == "Bearer"
            assert "Authorization: Bearer" in response.json()["detail"]


def test_a_session_adds_nothing_to_a_token(world, lead):
    world.scanned()
    token = tokens.create(User.objects.create_user("outsider"))
    assert lead.get("/api/v1/projects", headers={"Authorization": f"Bearer {token}"}).json()["items"] == []


def test_a_token_does_not_open_the_site(bearer):
    assert bearer().get("/tokens/").status_code == 302


@pytest.mark.parametrize(
    ("end", "cause"),
    [
        (lambda: tokens.revoke(ApiToken.objects.get(), "lead"), "revoked"),
        (lambda: ApiToken.objects.update(expires_at=timezone.now() - timedelta(seconds=1)), "expired"),
        (lambda: User.objects.update(is_active=False), "not active"),
        (lambda: User.objects.all().delete(), "does not know"),
    ],
)
def test_a_token_stops_and_says_why(bearer, end, cause):
    client = bearer()
    assert client.get("/api/v1/projects").status_code == 200
    assert ApiToken.objects.get().used_at
    end()
    response = client.get("/api/v1/projects")
    assert response.status_code == 401
    assert cause in response.json()["detail"]


def test_the_stored_hash_is_no_token(bearer):
    bearer()
    headers = {"Authorization": f"Bearer {ApiToken.objects.get().digest}"}
    assert Client().get("/api/v1/projects", headers=headers).status_code == 401


@pytest.mark.parametrize("limit", ["role", "token"])
def test_another_project_looks_like_none(world, bearer, limit):
    contents = {"store": {"MEMORY.md": HEADER + "- see gone.md\n" * 300}, "files": {"app.yaml": manifest()}}
    mine, other = world.project("mine", **contents), world.scanned("other", **contents)
    client = bearer(within=mine) if limit == "role" else bearer(project=mine.checkout.project)
    for path in LISTS:
        text = client.get(path).text
        assert mine.key in text
        assert other.key not in text
    routes = [(method, path) for method, path in operations(client) if "{ref}" in path]
    for method, path in [*routes, ("get", "/api/v1/findings?project={ref}")]:
        if method != "post":
            hidden, missing = (
                client.generic(
                    method,
                    path.format(ref=ref, name="store/MEMORY.md", manifest="app.yaml", runtime="pizzapi"),
                )
                for ref in (other.key, "none-00000000")
            )
            assert (hidden.status_code, hidden.json()) == (404, missing.json()), (method, path)


@pytest.mark.parametrize(
    ("role", "scope", "held"),
    [
        (Role.REVIEWER, "full", "reviewer"),
        (Role.REVIEWER, "write", "editor"),
        (Role.REVIEWER, "read", "viewer"),
        (Role.VIEWER, "full", "viewer"),
    ],
)
def test_a_token_has_the_lesser_of_role_and_scope(world, bearer, role, scope, held):
    project = world.scanned()
    assert bearer(role, scope=scope).get(f"/api/v1/projects/{project.key}").json()["role"] == held


def test_a_gate_token_reads_nothing(world, bearer):
    project, client = world.scanned(store={"MEMORY.md": HEADER}), bearer(scope="gate")
    assert client.get(f"/api/v1/projects/{project.key}/files/store/MEMORY.md").status_code == 404
    for path in LISTS:
        response = client.get(path)
        assert response.status_code == 403
        assert "gate scope" in response.json()["detail"]


def test_a_wrong_route_or_method_is_explained_in_json(bearer):
    client = bearer()
    unknown, refused = client.get("/api/v1/projects/"), client.post("/api/v1/projects")
    assert (unknown.status_code, refused.status_code) == (404, 405)
    assert "openapi.json" in unknown.json()["detail"]
    assert refused.json() == {"detail": "This route takes GET."}
