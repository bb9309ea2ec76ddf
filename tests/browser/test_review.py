from playwright.sync_api import expect

from tests.browser.chromium import sign_in
from tests.server import PASSWORD, add_admin, run, serving
from tests.world import made_up_secret, manifest, write


def test_reading_waiving_approving_and_revoking(world, page):
    shop = world.project(files={"app.yaml": manifest(), ".digitorn.md": "Be kind.\nAnswer in English.\n"})
    shop.commit()
    add_admin(world)
    run(world, "scan", world.code)
    run(world, "user", "add", "ci", "--password-stdin", stdin=PASSWORD)
    run(world, "user", "grant", "ci", "editor")
    token = run(world, "token", "create", "ci", "--scope", "gate").stdout.strip()

    def gate(*options):
        where = ("--hub", server.url, "--project", shop.key)
        return run(world, "gate", shop.root / "app.yaml", *where, *options, MEMORYHUB_TOKEN=token)

    def button(name):
        return page.get_by_role("button", name=name, exact=True)

    with serving(world) as server:
        sign_in(page, server.url)
        page.goto(gate("--request").stdout.split()[-1])
        button("Approve").click()
        expect(page.locator("h1")).to_contain_text("Approved")

        write(shop.root / ".digitorn.md", f"Be kind.\nPay with {made_up_secret()}\n")
        assert gate("--request").returncode == 1
        page.goto(f"{server.url}/reviews/?state=waiting")
        page.get_by_role("link", name="helper #2").click()
        expect(page.locator("del")).to_have_text("Answer in English.")
        expect(page.locator("ins")).to_contain_text("Pay with")
        expect(page.locator("#conversation")).to_contain_text("Approval is blocked by 1 error")
        expect(button("Approve")).to_have_count(0)

        page.wait_for_load_state()  # Widths mean nothing before the styles are in.
        page.set_viewport_size({"width": 390, "height": 800})
        page.get_by_text("The whole prompt").click()
        expect(page.locator("pre.prompt")).to_contain_text("Help.")
        page.get_by_text("Waive it").click()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.get_by_label("Why is this acceptable?").fill("It is a sandbox key.")
        page.keyboard.press("Enter")
        expect(page.locator("#findings")).to_contain_text("lead waived it")

        page.get_by_label("Your comment").fill("Fine for now.")
        button("Approve").click()
        expect(page.locator("#conversation")).to_contain_text("Fine for now.")
        assert gate().returncode == 0
        button("Revoke the approval").click()
        expect(page.locator("h1")).to_contain_text("Revoked")
        assert gate().returncode == 1
