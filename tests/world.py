"""Real folders, repositories and stores for the site's tests."""

import html
import os
import random
import re
import string
import subprocess
from functools import cached_property
from pathlib import Path

from memoryhub.runtimes.keys import key_of
from tests.postgres import SUITE_URL, new_database

HEADER = "# Project Memory\n\n"
HIDDEN_FIELD = re.compile(r'type="hidden"\s+name="(\w+)"\s+value="([^"]*)"')


def manifest(runtime="", app_id="helper", extra=""):
    block = f"runtime:\n  {runtime}\n" if runtime else ""
    agents = "agents:\n  - id: main\n    brain: {provider: ollama, model: m}\n    system_prompt: Help.\n"
    return f"app:\n  app_id: {app_id}\n  name: Helper\n{block}{extra}{agents}"


def entries(count):
    return "".join(f"- service {n} listens on port {8000 + n}\n" for n in range(count))


def made_up_secret():
    return "sk_live_" + "".join(random.choices(string.ascii_letters + string.digits, k=32))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def git(folder, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, **options
    )


def field(response, name):
    """The value of a form's hidden field."""
    return html.unescape(re.search(rf'name="{name}"\s+value="([^"]*)"', response.text)[1])


def form_fields(response):
    """The hidden fields of a page, as its form would post them."""
    pairs = HIDDEN_FIELD.findall(response.text)
    return {name: html.unescape(value) for name, value in pairs}


def said(page):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page)).split())


def words(response):
    return said(response.text)


class Project:
    def __init__(self, world, root):
        self.root = root
        self.key = key_of(str(root))
        self.store = world.home / ".pizzapi/memory" / self.key
        self.index = self.store / "MEMORY.md"
        self.url = f"/projects/{self.key}/"

    def append(self, text):
        with self.index.open("a") as index:
            index.write(text)

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", "Add files")

    @property
    def checkout(self):
        from projects.models import Checkout

        return Checkout.objects.get(key=self.key)


class World:
    def __init__(self, top):
        self.top = top
        self.home, self.code, self.data = top / "home", top / "code", top / "data"
        for folder in (self.home, self.code, self.data):
            folder.mkdir()

    def project(self, name="shop", *, store=None, files=None):
        project = Project(self, self.code / name)
        project.root.mkdir(parents=True)
        git(project.root, "init", "-q")
        for folder, contents in ((project.store, store), (project.root, files)):
            for relative, content in (contents or {}).items():
                write(Path(folder, relative), content)
        return project

    def scan(self):
        from projects.checkouts import folders
        from projects.index import scanning

        folders.register(str(self.code), "workspaces")
        return scanning.scan()

    def scanned(self, name="shop", **contents):
        project = self.project(name, **contents)
        self.scan()
        return project

    @cached_property
    def database_url(self):
        """That of its real processes, which a test may set. Empty for SQLite."""
        return new_database(os.environ[SUITE_URL]) if os.environ.get(SUITE_URL) else ""

    @property
    def environment(self):
        """For a real process that lives in this world."""
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        return inherited | {
            "HOME": str(self.home),
            "MEMORYHUB_HOME": str(self.data),
            "MEMORYHUB_DATABASE_URL": self.database_url,
        }
