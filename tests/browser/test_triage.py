from collections import Counter

from playwright.sync_api import expect

from tests.browser.chromium import sign_in
from tests.server import add_admin, rows, run, serving
from tests.world import HEADER, git, made_up_secret, write

STORED = """
SELECT f.rule, f.state, w.kind, u.username FROM projects_finding f
LEFT JOIN projects_waiver w ON w.id = f.waiver_id LEFT JOIN auth_user u ON u.id = f.assignee_id
"""


def neglected_fleet(world):
    """Thirty clones with 30 copies of a sample key, 20 real keys, 90 dead links and 360 unlinked topics."""
    sample, made = made_up_secret(), []
    for n in range(30):
        links = "".join(f"- See [part {k}](gone-{k}.md)\n" for k in range(3))
        index = HEADER + links + (f"- Refunds use {made_up_secret()}\n" if n < 20 else "")
        store = {"MEMORY.md": index} | {f"topic-{k}.md": f"Fact {k}\n" for k in range(12)}
        made.append(world.project(f"shop{n}", store=store, files={"CLAUDE.md": f"Keys look like {sample}\n"}))
        git(made[-1].root, "remote", "add", "origin", str(world.top / "shop.git"))
    add_admin(world)
    run(world, "scan", world.code)
    return made


def stored(world):
    return Counter(map(tuple, rows(world, STORED)))


def test_500_findings_are_triaged_in_four_actions(world, page):
    neglected_fleet(world)
    with serving(world) as server:
        sign_in(page, server.url)
        page.goto(f"{server.url}/audit/")
        notice, results, press = (
            page.get_by_role("status").first,
            page.locator("#results"),
            page.keyboard.press,
        )
        expect(results).to_contain_text("500 findings in 81 groups")

        expect(page.locator(".triage-row").first).to_contain_text("30 findings in 30 checkouts")
        press("j")
        press("f")
        expect(page.get_by_label("Why is it wrong?")).to_be_focused()
        page.keyboard.type("The sample in our docs")
        press("Enter")
        expect(notice).to_contain_text("Marked 30 findings in 1 group as false positives.")

        page.get_by_label("Rule", exact=True).select_option("secret")
        page.get_by_label("All 20 that match").check()
        page.get_by_role("button", name="Assign").dblclick()
        expect(page.locator(".triage-row", has_text="Assigned to")).to_have_count(20)

        page.get_by_label("Rule", exact=True).select_option("dead-link")
        page.get_by_label("All 90 that match").check()
        page.get_by_role("button", name="Waive…").click()
        page.get_by_label("Why is this acceptable?").fill("The topics return next sprint")
        page.get_by_role("button", name="Waive", exact=True).dblclick()
        expect(notice).to_contain_text("Waived 90 findings in 30 groups until")

        page.get_by_label("Rule", exact=True).select_option("unlinked-topic")
        page.get_by_label("All 360 that match").check()
        press("f")
        page.get_by_role("button", name="Mark as false positive").click()
        expect(notice).to_contain_text("Marked 360 findings in 30 groups")
        [(admin,)] = rows(world, "SELECT username FROM auth_user WHERE is_superuser")
        assert stored(world) == {
            ("secret", "waived", "false-positive", None): 30,
            ("secret", "open", None, admin): 20,
            ("dead-link", "waived", "waiver", None): 90,
            ("unlinked-topic", "waived", "false-positive", None): 360,
        }

        page.wait_for_load_state()
        press("u")
        expect(notice).to_contain_text("Undid the false-positive mark on 360 findings.")
        assert stored(world)["unlinked-topic", "open", None, None] == 360

        page.get_by_label("All 360 that match").check()
        page.locator("[name=ticked]").first.uncheck()  # What was unticked must not be swept up.
        expect(page.locator("[data-tally]")).to_have_text("288 ticked")
        press("Enter")
        press("a")
        expect(notice).to_contain_text("Assigned 288 findings in 24 groups")


def test_it_works_without_javascript_and_leaves_a_late_finding_open(world, chromium, page):
    shop = world.project(store={"MEMORY.md": "- a fact\n", "one.md": "1\n", "two.md": "2\n"})
    add_admin(world)
    run(world, "scan", world.code)
    with chromium.new_context(java_script_enabled=False) as context, serving(world) as server:
        sign_in(page, server.url)
        context.add_cookies(page.context.cookies())
        page = context.new_page()
        page.goto(f"{server.url}/audit/")
        page.get_by_label("All 2 that match").check()
        write(shop.store / "late.md", "3\n")
        context.request.get(server.url + shop.url)  # A look at the project indexes it.
        page.get_by_role("button", name="False positive…").click()
        page.get_by_role("button", name="Mark as false positive").click()
        expect(page.get_by_role("status").first).to_contain_text("Left out: 1 is new or changed")
        assert sorted(state for _, state, *_ in stored(world).elements()) == ["open", "waived", "waived"]
        page.get_by_role("button", name="Undo", exact=True).click()
        expect(page.locator("#results")).to_contain_text("3 findings in 1 group")
