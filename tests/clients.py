"""What talks to a real server: another machine, and a browser without JavaScript."""

import html
import re
import time

import pytest
import requests

from tests.server import PASSWORD, run
from tests.world import HIDDEN_FIELD, World


class Machine(World):
    def __init__(self, hub, name):
        (hub.top / name).mkdir()
        super().__init__(hub.top / name)
        self.name = name
        self.token = run(hub, "token", "create", "lead", "--scope", "sync").stdout.strip()

    def options(self, url):
        return ["sync", "--hub", url, "--machine", self.name]

    def sync(self, url, *more):
        return run(self, *self.options(url), *more, MEMORYHUB_TOKEN=self.token)


class Browser(requests.Session):
    def __init__(self, url, cookies=None):
        super().__init__()
        self.url, self.trust_env = url, False
        if cookies:
            self.cookies.update(cookies)
        else:
            self.submit("/login/", username="lead", password=PASSWORD)

    def twin(self, url):
        """Signed in already, since checking a password is slow on purpose."""
        return Browser(url, self.cookies)

    def submit(self, path, page=None, **fields):
        return self.post(self.url + path, _hidden_fields(self.read(page or path)) | fields).text

    def confirm(self, path, page):
        """Send the form of a page that a post has returned."""
        return self.post(self.url + path, _hidden_fields(page)).text

    def edit(self, path, change):
        """Open the editor, change its text, and save as its script does. Returns the answer to the save."""
        page = self.get(self.url + path)
        page.raise_for_status()
        text = html.unescape(re.search(r'<textarea name="text"[^>]*>\n(.*?)</textarea>', page.text, re.S)[1])
        form = _hidden_fields(page.text) | {"text": change(text)}
        return self.post(self.url + path, form, headers={"HX-Request": "true"})

    def read(self, path):
        return self.get(self.url + path).text


def eventually(check, pause=0.05, *, seconds=60, sleep=time.sleep):
    """The first true result of `check`. The limit is only there to end a test that has failed."""
    limit = time.monotonic() + seconds
    while time.monotonic() < limit:
        if result := check():
            return result
        sleep(pause)
    pytest.fail("It never happened.")


def _hidden_fields(page):
    return {name: html.unescape(value) for name, value in HIDDEN_FIELD.findall(page)}
