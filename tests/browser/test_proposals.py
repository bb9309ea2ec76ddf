"""Proposing in a real browser, as someone who clicks twice and does not wait."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import sign_in, wait_until
from tests.remotes.origin import Origin
from tests.server import add_admin, run, serving
from tests.world import Project, git

AGENTS = "# Rules\n\n- Use tabs.\n"


@pytest.fixture
def origin(world, page):
    """A running hub that follows it, and has a clone of it."""
    origin = Origin(world.top / "shop.git", {"AGENTS.md": AGENTS, "CLAUDE.md": "@AGENTS.md\n"})
    git(world.code, "clone", "-q", origin.url, "shop")
    add_admin(world)
    key = json.loads(run(world, "repo", "add", origin.url, "--json").stdout)["key"]
    with serving(world, world.code) as server:
        sign_in(page, server.url)
        origin.page = f"{server.url}/projects/{key}/"
        origin.clones_page = server.url + Project(world, world.code / "shop").url
        yield origin


def proposed(origin):
    branches = [name for name in origin.branches if name != "main"]
    return [origin.text("AGENTS.md", name) for name in branches]


def test_edit_twice_and_watch_the_proposal_until_it_is_merged(page, origin):
    page.goto(f"{origin.page}edit/workspace/AGENTS.md")
    page.keyboard.press("Control+End")
    page.keyboard.type("- One.\n")
    page.get_by_role("button", name="Propose").dblclick()
    expect(page.locator("#draft-state")).to_have_text("Proposed")
    page.reload()
    expect(page.get_by_label("Text of AGENTS.md")).to_have_value(f"{AGENTS}- One.\n")
    page.keyboard.press("Control+End")
    page.keyboard.type("- Two.\n")
    page.keyboard.press("Control+s")
    page.get_by_role("link", name="See the proposal").click()
    expect(page.locator(".prose")).to_contain_text("+- Two.")
    assert proposed(origin) == [f"{AGENTS}- One.\n- Two.\n"]

    origin.merge(next(name for name in origin.branches if name != "main"))
    page.get_by_role("button", name="Check now").click()
    expect(page.get_by_text("Merged into main")).to_be_visible()


@pytest.mark.usefixtures("interception")
def test_a_proposal_that_waits_for_another_never_becomes_a_save_to_the_clone(world, page, origin):
    clone, held = world.code / "shop", []
    page.goto(f"{origin.clones_page}edit/workspace/AGENTS.md")
    page.route("**/edit/**", lambda route: held.append(route), times=1)
    area = page.get_by_label("Text of AGENTS.md")
    for line in ("- Mien.\n", "- Mine.\n"):
        area.fill(AGENTS + line)
        page.get_by_role("button", name="Propose").click()
    area.focus()
    wait_until(page, lambda: held)
    held[0].continue_()
    expect(page.locator("#draft-state")).to_have_text("Proposed")
    wait_until(page, lambda: proposed(origin) == [f"{AGENTS}- Mine.\n"])
    assert not git(clone, "status", "--porcelain").stdout

    page.get_by_role("button", name="Save to this clone").click()
    expect(page.locator("#draft-state")).to_have_text("Saved")
    assert (clone / "AGENTS.md").read_text() == f"{AGENTS}- Mine.\n"
