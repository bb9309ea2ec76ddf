"""An impatient user clicks twice and reloads, on a hub that is slow enough for both clicks to be sent."""

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import sign_in, wait_until
from tests.server import PASSWORD, add_admin, python, run, serving
from tests.world import HEADER, entries, manifest

pytestmark = pytest.mark.usefixtures("interception")

START = HEADER + "- use bun\n"


@pytest.fixture
def hub(world, page):
    shop = world.project(store={"MEMORY.md": START, "ops.md": "- restart\n"}, files={"app.yaml": manifest()})
    shop.long = world.project("long", store={"MEMORY.md": HEADER + entries(205)})
    add_admin(world)
    with serving(world, world.code) as server:
        sign_in(page, server.url)
        shop.hub, shop.page = server.url, server.url + shop.url
        yield shop


def click_twice(page, button):
    """The first answer is kept from the browser until it has sent the second request, as on a slow line."""
    held = []

    def hold_first(route):
        if route.request.method == "POST" and not held:
            held.append(route.fetch(max_redirects=0))
        else:
            route.continue_()

    page.wait_for_load_state()  # Or the button could move from under the pointer.
    page.route("**/*", hold_first)
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.click(*middle)
    wait_until(page, lambda: held)
    with page.expect_event("load"):
        page.mouse.click(*middle)
    page.unroute("**/*")
    expect(page.locator(".notice.error:visible, .errorlist")).to_have_count(0)


def count(world, model):
    return int(python(world, f"from projects.models import {model}; print({model}.objects.count())"))


def test_a_fact_and_a_recap_are_added_once(page, hub):
    page.goto(f"{hub.page}remember/")
    page.locator("[name=summary]").fill("Deploy on Tuesdays")
    page.get_by_role("radio", name="PizzaPi").check()
    click_twice(page, page.get_by_role("button", name="Add the fact"))
    expect(page.locator(".notice.success")).to_have_count(1)
    assert hub.index.read_text().count("Deploy on Tuesdays") == 1
    page.goto(f"{hub.page}recaps/")
    page.locator("[name=summary]").fill("Moved to bun")
    click_twice(page, page.get_by_role("button", name="Add a recap"))
    assert (hub.store / "recaps.md").read_text().count("Moved to bun") == 1


def test_a_trim_a_rename_and_a_switch_report_their_success(world, page, hub):
    page.goto(f"{hub.hub}{hub.long.url}trim/store/MEMORY.md")
    page.locator("[name=piece]").first.check()
    page.locator("[name=topic]").fill("ports")
    page.get_by_role("button", name="Move to a topic").click()
    click_twice(page, page.get_by_role("button", name="Apply"))
    assert (hub.long.store / "ports.md").read_text().count("service 0 ") == count(world, "Step") == 1

    page.goto(f"{hub.page}rename/store/ops.md")
    page.locator("[name=to]").fill("runbook")
    click_twice(page, page.get_by_role("button", name="Rename"))
    expect(page.locator(".notice.success")).to_contain_text("Renamed")

    page.goto(f"{hub.page}switch/app.yaml?mode=off")
    click_twice(page, page.locator("main form[method=post] button.primary"))
    expect(page).to_have_url(f"{hub.page}apps/app.yaml")


def test_onboarding_creates_once_and_says_so(world, page, hub):
    web = world.project("web", files={"go.mod": "module web\n"})
    page.goto(f"{hub.hub}/onboard/?path={web.root}")
    page.get_by_role("button", name="Preview").click()
    click_twice(page, page.get_by_role("button", name="Create 1 file"))
    expect(page.get_by_text("Created 1 file in 1 project.")).to_be_visible()


def test_a_token_an_invitation_and_an_account_are_made_once(world, page, hub):
    page.goto(f"{hub.hub}/tokens/")
    page.get_by_label("Name").fill("Nightly")
    click_twice(page, page.get_by_role("button", name="Create token"))
    token = page.get_by_label("Copy your new token").input_value()
    page.reload()
    expect(page.get_by_label("Copy your new token")).to_have_value(token)

    page.goto(f"{hub.hub}/people/")
    page.locator("[value=invite]").click()
    expect(page.get_by_label("Send this link")).to_be_visible()
    page.reload()
    link = page.get_by_label("Send this link").input_value()
    assert count(world, "ApiToken") == count(world, "Invitation") == 1

    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("Username").fill("newcomer")
    for name in ("password1", "password2"):
        page.locator(f"[name={name}]").fill(PASSWORD)
    click_twice(page, page.get_by_role("button", name="Create and sign in"))
    expect(page.locator(".account summary")).to_have_text("newcomer")


def test_a_second_click_on_revert_meets_the_same_line(world, page, hub):
    hub.append("- first\n- second\n- third\n")
    run(world, "scan")
    page.goto(f"{hub.hub}/inbox/")
    rows = page.locator(".change ins")
    places = [row.bounding_box() for row in rows.all()]
    box = page.get_by_role("button", name="Revert added line 4").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(page.get_by_text("Reverted line 4, “- first”")).to_be_visible()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert [row.bounding_box() for row in rows.all()] == places
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("The revert is undone.")).to_be_visible()
    page.get_by_role("button", name="Revert added line 5").dblclick()
    expect(page.get_by_text("Reverted line 5")).to_be_visible()
    assert hub.index.read_text() == START + "- first\n- third\n"
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.locator(".change .notice.success")).to_have_text("Accepted.")
    assert count(world, "InboxItem") == 0


def test_a_reworded_save_replaces_one_whose_answer_was_lost(page, hub):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.goto(f"{hub.page}edit/store/MEMORY.md")
    area = page.locator("textarea[name=text]")
    page.route("**/edit/**", lose_the_answer, times=1)
    area.fill(START + "- deploy on Friday\n")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    hub.append("- the agent's\n")
    area.fill(START + "- never deploy on Friday\n")
    page.keyboard.press("Control+s")
    expect(page.locator("[data-saved]")).to_be_visible()
    assert hub.index.read_text() == START + "- never deploy on Friday\n- the agent's\n"


def test_a_phone_shows_the_whole_word_on_a_reverted_line(world, page, hub):
    hub.append("- first\n- second\n")
    run(world, "scan")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(f"{hub.hub}/inbox/")
    (button := page.locator(".revert").first).click()
    expect(button).to_have_text("Reverted")
    assert button.evaluate("button => button.scrollWidth <= button.clientWidth")
