"""The navigation's counts and the report, in a real browser."""

import re

from playwright.sync_api import expect

from tests.browser.chromium import sign_in
from tests.server import add_admin, serving
from tests.world import HEADER, made_up_secret


def test_counts_follow_the_work_and_the_report_prints_on_one_page(world, page):
    shop = world.project(store={"MEMORY.md": HEADER}, files={"tests/AGENTS.md": f"{made_up_secret()}\n"})
    add_admin(world)
    with serving(world, world.code) as server:
        sign_in(page, server.url)
        expect(page.get_by_role("link", name=shop.key)).to_be_visible()
        navigation = page.get_by_role("navigation", name="Site")
        inbox, audit = (navigation.get_by_role("link", name=name, exact=True) for name in ("Inbox", "Audit"))
        shop.append("- Use bun\n")
        page.goto(server.url + shop.url)
        expect(inbox).to_have_text("Inbox1")
        expect(audit).to_have_accessible_description(re.compile("^1 group"))

        inbox.click()
        page.get_by_role("button", name="Accept", exact=True).click()
        expect(inbox).to_have_text("Inbox")

        audit.click()
        page.get_by_label("Severity").select_option("note")
        expect(page.get_by_role("heading", name="No finding matches")).to_be_visible()
        page.get_by_role("link", name="1 group Waiting for me").click()
        expect(page.locator("#results")).to_contain_text("1 finding in 1 group")

        page.goto(f"{server.url}/audit/policy/")
        page.get_by_role("link", name="Excluded paths").click()
        page.get_by_label("Paths to exclude").fill("tests/")
        page.get_by_role("button", name="Save the paths").dblclick()
        expect(page.get_by_role("heading", name="1 file is left unchecked")).to_be_visible()
        expect(audit).to_have_text("Audit")

        page.get_by_role("link", name="Report").click()
        expect(page.get_by_role("row", name="Turned off by policy −1")).to_be_visible()
        expect(page.get_by_role("button", name="Print")).to_be_visible()
        page.emulate_media(media="print")
        expect(navigation).to_be_hidden()
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
