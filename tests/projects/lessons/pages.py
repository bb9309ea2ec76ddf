"""Clones with stores, and using the pages of shared lessons as a browser would."""

import html
import re
from typing import NamedTuple

from tests.projects.homes import claude_store, gemini_store
from tests.world import HEADER, field, said, write


def index(*facts):
    return {"MEMORY.md": HEADER + "".join(f"- {fact}\n" for fact in facts)}


def cloned(repository, place, store=None, *, claude=None, gemini=None):
    """On the hub's disk or on a machine, and known to the hub."""
    clone = repository.clone_to(place)
    for name, text in (store or {}).items():
        write(clone.store / name, text)
    clone.claude = claude_store(place, clone, claude) if claude else None
    clone.gemini = gemini_store(place, clone, gemini) if gemini else None
    if hasattr(place, "sync"):
        place.sync(edits=True)
    else:
        place.scan()
    return clone


class Row(NamedTuple):
    id: str
    text: str


def rows(client, project, query=""):
    page = client.get(f"{project.url}lessons/{query}").text
    found = page.split('<div class="lesson">')[1:]
    return [Row(re.search(r'for="entry-(\w+)"', row)[1], said(row)) for row in found]


def ids(client, project, *words):
    found = rows(client, project)
    return [next(row.id for row in found if word in row.text) for word in words]


def wording_on(page):
    return html.unescape(re.search(r"<textarea[^>]*>\n(.*?)</textarea>", page.text, re.S)[1])


def promotion(client, project, *words):
    return client.get(f"{project.url}lessons/promote/", {"entry": ids(client, project, *words)})


def promote(client, project, wording, **fields):
    """Previews it, and then applies it."""
    url, fields = f"{project.url}lessons/promote/", {"wording": wording, **fields}
    digest = field(client.post(url, fields), "digest")
    return client.post(url, fields | {"digest": digest, "apply": ""}, follow=True)


def seeding(client, project, target, area, *words):
    query = {"entry": ids(client, project, *words), "target": f"{target.checkout.pk}-{area}"}
    return client.get(f"{project.url}lessons/seed/", query)


def confirm(client, preview):
    address = preview.wsgi_request.get_full_path()
    return client.post(address, {"digest": field(preview, "digest"), "apply": ""}, follow=True)
