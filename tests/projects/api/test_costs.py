"""Rights are checked before a body is parsed, and no request earns a large reply."""

import json

import pytest
from django.contrib.auth.models import User
from django.test import Client

from projects.models import Machine, Role
from projects.people import tokens
from tests.world import HEADER

pytestmark = pytest.mark.django_db
LAYOUT = {"key": "shop-0123abcd", "home": "/home/dev/.pizzapi"}
MANY = 60_000
HUGE = {
    "folders": ("offer", {"checkouts": [], "folders": [1] * MANY}),
    "homes": ("offer", {"checkouts": [], "homes": ["/a"] * MANY}),
    "checkouts": ("offer", {"checkouts": [{}] * 29_000}),
    "outcomes": ("upload", {"layout": LAYOUT, "replaces": "", "outcomes": [1] * MANY}),
    "contents": ("upload", {"layout": LAYOUT, "replaces": "", "contents": dict.fromkeys(range(MANY), 1)}),
    "links": ("upload", {"layout": LAYOUT | {"links": {"x" * 10**6: 1}}, "replaces": ""}),
    "nodes": ("upload", {"layout": LAYOUT | {"nodes": {f"/{n}": {"mode": 1} for n in range(MANY)}}}),
    "entries": ("upload", {"layout": LAYOUT | {"nodes": {"/": {"mode": 1, "entries": [1] * 600_000}}}}),
}


def post(token, path, body):
    headers = {"Authorization": f"Bearer {token}"}
    return Client().post(f"/api/v1/{path}", body, "application/json", headers=headers)


def test_a_body_is_not_parsed_for_a_token_without_the_right(world, outsider):
    project, user = world.scanned(store={"MEMORY.md": HEADER}), User.objects.get()
    Machine.objects.create(name="theirs", owner=User.objects.create_user("other"))
    refusals = [
        post(tokens.create(user, scope="read"), "machines/m/offer", "{broken"),
        post(tokens.create(user, scope="sync"), "machines/theirs/upload", "{broken"),
        post(tokens.create(user), f"projects/{project.key}/gate", "{broken"),
        post(tokens.create(user), "reviews/1/comments", "{broken"),
    ]
    assert [refusal.status_code for refusal in refusals] == [403, 403, 404, 404]
    assert post(tokens.create(user, scope="sync"), "machines/m/offer", "{broken").status_code == 400
    user.grants.create(role=Role.VIEWER)
    assert post(tokens.create(user), f"projects/{project.key}/reviews", "{broken").status_code == 403


@pytest.mark.parametrize("name", HUGE)
def test_a_long_list_gets_a_short_reply_that_names_it(outsider, name):
    route, body = HUGE[name]
    answer = post(tokens.create(User.objects.get(), scope="sync"), f"machines/m/{route}", json.dumps(body))
    assert answer.status_code == 422
    assert name in answer.json()["detail"] and len(answer.content) < 1000
