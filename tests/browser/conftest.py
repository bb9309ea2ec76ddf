import pytest

from tests.browser.chromium import find_chromium, new_page


@pytest.fixture
def page():
    """A page on which a script error or a blocked resource fails the test."""
    if not find_chromium():
        pytest.skip("Chromium is not on PATH; install it, or name it in MEMORYHUB_CHROMIUM")
    problems = []
    with new_page(permissions=["clipboard-read", "clipboard-write"]) as page:
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        yield page
    assert problems == []
