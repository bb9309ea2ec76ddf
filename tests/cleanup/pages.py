"""Using the clean-up queue as a browser does."""

import html
import re

from projects.models import Chore
from tests.world import HIDDEN_FIELD

QUEUE = "/cleanup/"
IN_PLACE = {"HX-Request": "true"}


def queued(client, query="", url=QUEUE):
    return [row.chore for row in client.get(url + query).context["rows"]]


def pairs():
    """The texts of each open pair."""
    rows = Chore.objects.filter(kind="related", state="open").order_by("pk")
    return [tuple(side["text"] for side in row.excerpts) for row in rows]


def keep(chore, text):
    return f"{chore.pk}:{next(side['mark'] for side in chore.excerpts if side['text'] == text)}"


def preview(client, *wishes, **fields):
    ticked = [getattr(wish, "pk", wish) for wish in wishes]
    return client.post(f"{QUEUE}preview/", {"ticked": ticked, **fields})


def apply(client, shown, **fields):
    posted = {}
    for name, value in HIDDEN_FIELD.findall(shown.text):
        posted.setdefault(name, []).append(html.unescape(value))
    return client.post(f"{QUEUE}apply/", posted | fields, follow=True)


def fix(client, *wishes, **fields):
    return apply(client, preview(client, *wishes, **fields), **fields)


def merge(client, chore, text):
    return fix(client, f"{chore.pk}:merge", **{f"{chore.pk}-text": text})


def undo(client, page, which=0):
    value = re.findall(r'name="undo"\s+value="([^"]*)"', page.text)[which]
    return client.post(f"{QUEUE}undo/", {"undo": value}, headers=IN_PLACE)


def decide(client, verb, *chores):
    return client.post(f"{QUEUE}{verb}/", {"ticked": [chore.pk for chore in chores]}, follow=True)
