"""Real processes that know the made-up runtime, and its files."""

import re
from pathlib import Path

from tests.world import write

QUILL = {"PYTHONPATH": str(Path(__file__).with_name("installed"))}
NOTES = "# Notes\n- brew tea first\n"


def quill_store(world, root, files=(), home=None):
    store = (home or world.home / ".quill") / "books" / re.sub("[^A-Za-z0-9]", "-", str(root))
    for name, text in dict(files).items():
        write(store / name, text)
    return store


def in_inbox(browser):
    """Each changed file's project and name."""
    return set(re.findall(r'href="/projects/([^/"]+)/files/([^"?#]+)', browser.read("/inbox/")))
