"""A machine and the hub, with the real client talking to the real API in one process."""

from django.contrib.auth.models import User
from django.test import Client

from memoryhub.files.confined import Bounds
from memoryhub.sync.receipts import Receipts
from memoryhub.sync.session import Choice, Session
from projects.people import tokens
from tests.world import (
    World,
    field,
    form_fields,
)

EDIT = "edit/store/MEMORY.md"
_HOMES = {"claude-code": ".claude", "codex": ".codex", "gemini": ".gemini"}


class Refused(Exception):
    pass


class Laptop(World):
    def __init__(self, top, name="laptop", owner="dev"):
        top.mkdir(exist_ok=True)
        super().__init__(top)
        self.name, self.user = name, User.objects.get_or_create(username=owner)[0]
        self.token, self.requests = tokens.create(self.user, scope="sync"), []

    def post(self, route, body):
        self.requests.append((route, body))
        headers = {"Authorization": f"Bearer {self.token}"}
        url = f"/api/v1/machines/{self.name}/{route}"
        response = Client().post(url, body, "application/json", headers=headers)
        if response.status_code != 200:
            raise Refused(f"{response.status_code} {response.json()['detail']}")
        return response.json()

    def sync(self, *, edits=False, everything=False, workspaces=True):
        self.requests.clear()
        folders, homes = [str(self.code)] if workspaces else [], [str(self.home / ".pizzapi")]
        receipts = Receipts(str(self.data / "receipts")) if edits else None
        others = {area: [str(self.home / folder)] for area, folder in _HOMES.items()}
        choice = Choice(folders, homes, everything, receipts, Bounds(), others)
        return Session(choice, lambda *_: None).exchange(self.post)

    @property
    def browser(self):
        client = Client()
        client.force_login(self.user, "django.contrib.auth.backends.ModelBackend")
        return client


def save(client, project, text, page=EDIT):
    opened = client.get(project.url + page)
    return client.post(project.url + page, {"text": text, "base": field(opened, "base")}, follow=True)


def move_to_topic(client, project):
    url = f"{project.url}trim/store/MEMORY.md"
    choice = {"piece": field(client.get(url), "piece"), "action": "topic", "topic": "ports", "summary": "x"}
    return client.post(url, form_fields(client.post(url, choice)), follow=True)
