from playwright.sync_api import expect

from tests.browser.chromium import sign_in
from tests.server import add_admin, run, serving
from tests.world import HEADER, entries

ONCE = HEADER + "- use bun\n"
TWICE = ONCE + "- use bun\n"
PORTS = "- The API listens on port 8080\n- The API listens on port 9090\n"
OPPOSED = "- Commit directly to main\n- Never commit directly to main\n"


def opened(page, server):
    sign_in(page, server.url)
    page.goto(f"{server.url}/cleanup/")
    return page.locator(".chore")


def test_working_the_queue_by_keyboard(world, page):
    shop = world.project(store={"MEMORY.md": TWICE + OPPOSED + PORTS})
    add_admin(world)
    run(world, "scan", world.code)
    with serving(world) as server:
        rows = opened(page, server)
        twice, opposed, ports = (rows.nth(n) for n in range(3))
        press = page.keyboard.press
        for key in "jaf":  # Nothing is applied before it has been shown.
            press(key)
        expect(twice.locator("del")).to_have_text("- use bun")
        press("Escape")
        expect(twice.locator("del")).to_have_count(0)
        press("f")
        expect(twice.get_by_role("button", name="Apply")).to_be_visible()
        shop.append("- from the agent\n")
        press("a")
        expect(twice).to_contain_text("Done: Drop the duplicate")
        expect(opposed).to_be_focused()

        expect(opposed.locator("mark")).to_have_text("Never")
        press("d")
        expect(ports).to_be_focused()
        press("k")
        press("u")
        expect(opposed.get_by_role("button", name="Dismiss")).to_be_visible()
        press("2")
        opposed.get_by_role("button", name="Apply").dblclick()
        expect(opposed).to_contain_text("Done: Keep one")

        expect(ports).to_be_focused()
        press("m")
        press("Control+a")
        page.keyboard.type("The API moved from 8080 to 9090")
        press("Control+Enter")
        expect(ports.locator("ins")).to_have_text("- The API moved from 8080 to 9090")
        press("a")
        expect(ports).to_contain_text("Done: Merge two entries")
        kept = ONCE + "- Never commit directly to main\n"
        assert shop.index.read_text() == kept + "- The API moved from 8080 to 9090\n- from the agent\n"
        press("u")
        expect(ports).to_contain_text("Undone")
        assert shop.index.read_text() == kept + PORTS + "- from the agent\n"
        page.reload()
        expect(rows).to_have_count(1)


def test_fixing_and_dismissing_in_bulk(world, page):
    shop, blog = (world.project(name, store={"MEMORY.md": TWICE}) for name in ("shop", "blog"))
    world.project("docs", store={"MEMORY.md": HEADER + OPPOSED + entries(200)})
    add_admin(world)
    run(world, "scan", world.code)
    with serving(world) as server:
        rows = opened(page, server)
        page.get_by_label("All", exact=True).check()
        page.keyboard.press("f")
        expect(page.get_by_role("heading", name="2 of 4 can be fixed")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press("a")
        expect(page.get_by_role("heading", name="2 fixed")).to_be_visible()
        page.reload()
        assert shop.index.read_text() == blog.index.read_text() == ONCE
        rows.filter(has_text="blog").get_by_role("button", name="Undo").click()
        expect(rows.filter(has_text="blog")).to_contain_text("Undone")
        assert (shop.index.read_text(), blog.index.read_text()) == (ONCE, TWICE)
        page.keyboard.press("Escape")

        page.get_by_role("link", name="Trim the file").click()
        page.get_by_role("link", name="Back to the queue").click()
        expect(rows).to_have_count(3)
        page.wait_for_load_state()
        for key in "jjxjxd":
            page.keyboard.press(key)
        expect(page.get_by_text("Dismissed 2 rows")).to_be_visible()
        expect(rows).to_have_count(1)
