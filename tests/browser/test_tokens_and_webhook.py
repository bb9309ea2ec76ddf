import pytest
import requests
from playwright.sync_api import expect

from tests.browser.chromium import sign_in
from tests.receiver import receiving
from tests.server import add_admin, python, serving
from tests.world import HEADER, made_up_secret

_LET_A_MINUTE_PASS = """
from datetime import timedelta
from django.db.models import F
from projects.models import Delivery
Delivery.objects.update(due_at=F("due_at") - timedelta(minutes=1))
"""


def test_a_token_from_the_page_works_until_it_is_revoked(world, page, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    world.project(store={"MEMORY.md": HEADER})
    add_admin(world)
    with serving(world, world.code) as server:
        sign_in(page, server.url)
        page.goto(f"{server.url}/tokens/")
        page.get_by_label("Name").fill("Nightly")
        page.get_by_role("button", name="Create token").click()
        headers = {"Authorization": f"Bearer {page.get_by_label('Copy your new token').input_value()}"}
        assert requests.get(f"{server.url}/api/v1/projects", headers=headers).status_code == 200
        page.get_by_role("button", name="Revoke Nightly").click()
        expect(page.get_by_text("It no longer works")).to_be_visible()
        assert requests.get(f"{server.url}/api/v1/projects", headers=headers).status_code == 401


@pytest.mark.soak
def test_the_webhook_announces_an_agents_leak_and_retries_after_a_restart(world, page, monkeypatch, soak):
    monkeypatch.setenv("no_proxy", "*")
    project = world.project(store={"MEMORY.md": HEADER})
    add_admin(world)
    with receiving() as receiver:
        with serving(world, world.code) as server:
            sign_in(page, server.url)
            page.goto(f"{server.url}/webhook/")
            page.get_by_label("Address", exact=True).fill(receiver.url)
            page.get_by_role("button", name="Save").click()
            page.get_by_role("button", name="Send a test").click()
            expect(page.get_by_text("Delivered")).to_be_visible()
            assert receiver.wait().fields["url"] == f"{server.url}/"
            receiver.status = None
            project.append(f"- the key is {made_up_secret()}\n")
            unanswered = receiver.wait().fields
            page.reload()
            expect(page.get_by_text(f"1 new error in {project.key}")).to_be_visible()
        receiver.status = 200
        if not soak:  # The stopped server's claim on the message lasts a minute.
            python(world, _LET_A_MINUTE_PASS)
        with serving(world):
            assert receiver.wait().fields == unanswered
