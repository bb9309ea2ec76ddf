import pytest

from tests.browser.chromium import find_chromium, launched


# Not for the whole session: while Playwright runs, its event loop makes Django refuse queries.
@pytest.fixture(scope="package")
def chromium():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH; install it, or name it in MEMORYHUB_CHROMIUM")
    with launched() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """A page on which a script error or a blocked resource fails the test. It has cookies of its own."""
    problems = []
    with chromium.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield page
    assert problems == []


@pytest.fixture
def interception(page):
    """For a test that calls `page.route`. This route matches nothing, and keeps interception on throughout.

    Chromium turns it on and off some time after it is asked to. A request sent just after the first
    route is added can slip past it, and one sent as the last route is removed can hang.
    """
    page.route("http://unused.invalid/", lambda route: route.abort())
