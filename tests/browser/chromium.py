"""Driving the Chromium that is installed on this machine."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.clients import eventually
from tests.server import PASSWORD

_NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    return os.environ.get("MEMORYHUB_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def launched():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        expect.set_options(timeout=30_000)
        yield browser
        browser.close()


@contextmanager
def new_page(**options):
    with launched() as browser:
        yield browser.new_context(**options).new_page()


def sign_in(page, url):
    page.goto(url)
    page.get_by_label("Username").fill("lead")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Scan now")).to_be_visible()
    page.wait_for_load_state()  # A page is drawn before its scripts have run.


def wait_until(page, is_so):
    """Waits through the page, because a route's handler is not called while the test sleeps."""
    eventually(is_so, seconds=30, sleep=lambda pause: page.wait_for_timeout(pause * 1000))
