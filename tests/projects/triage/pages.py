"""The audit's list, ticked and sent as a browser would."""

import html
import re
from datetime import timedelta

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from projects.models import Finding, Grant
from tests.world import field, git, said

LAST_DAY = timezone.localdate() + timedelta(days=9)


def person(name, **roles):
    """Signed in. `roles` maps the name of each role to the projects where they have it."""
    user = User.objects.create_user(name)
    for role, projects in roles.items():
        for project in projects:
            number = {"viewer": 1, "editor": 2, "reviewer": 3}[role]
            Grant.objects.create(user=user, role=number, project=project.checkout.project)
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    client.user = user
    return client


def clones(world, count, **contents):
    made = [world.project(f"clone{n}", **contents) for n in range(count)]
    for each in made:
        git(each.root, "remote", "add", "origin", str(world.top / "shop.git"))
    return made


def ticks(page):
    return re.findall(r'type="checkbox" name="ticked" value="([^"]+)"', page.text)


def sizes(client, query=""):
    return [(row.lead.rule, row.size) for row in client.get(f"/audit/?{query}").context["rows"]]


def states(**which):
    return [finding.decision or finding.state for finding in Finding.objects.filter(**which).order_by("pk")]


def _target(page, form):
    return html.unescape(re.search(rf'<form id="{form}"[^>]*action="([^"]+)"', page.text)[1])


def message(response):
    return " ".join(said(str(each)) for each in response.context["messages"])


def act(client, page, action, ticked=None, **more):
    """On the `ticked` rows of a page, or else on all that match. Returns what the next page says of it."""
    chosen = {"matching": field(page, "matching")} if ticked is None else {"ticked": ticked}
    details = {"reason": "Accepted.", "last_day": LAST_DAY} if action == "waive" else {}
    form = {"action": action, "edition": field(page, "edition"), "confirmed": "yes"} | chosen | details | more
    return message(client.post(_target(page, "triage"), form, follow=True))


def undo(client):
    page = client.get("/audit/")
    return message(client.post(_target(page, "undo"), {"undo": field(page, "undo")}, follow=True))
