"""Files as people really save them, through the site, on the hub's own disk and synced from a machine."""

import json
import unicodedata
from typing import NamedTuple
from urllib.parse import quote

import pytest
from django.contrib.auth.models import User
from django.test import Client

from memoryhub.markdown.pieces import entries_of
from projects.models import Finding
from projects.people import tokens
from tests.projects.machines.test_mirroring import Laptop
from tests.projects.views.test_editor import Editing
from tests.world import form_fields, made_up_secret, manifest, words

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]

INDEX, TOPIC, MEMORY = "store/MEMORY.md", "store/deploy.md", "workspace/.digitorn.md"
CONFIG = json.dumps({"systemPrompt": "Obey the café."}, indent=2, ensure_ascii=False)


class Form(NamedTuple):
    newline: str = "\n"
    codec: str = "utf-8"
    named: str = ""  # What the site calls an encoding that is not UTF-8.

    def saved(self, text):
        return text.replace("\n", self.newline).encode(self.codec)


FORMS = {
    "bom": Form(codec="utf-8-sig"),
    "crlf": Form("\r\n"),
    "lone-cr": Form("\r"),
    "stray-spaces": Form(" \t\n"),
    "utf-16": Form("\r\n", "utf-16", "UTF-16"),
    "utf-16-be": Form("\n", "utf-16-be", "UTF-16 BE"),
    "windows-1252": Form("\r\n", "cp1252", "Windows-1252"),
}
NAMES = ["Équipe café", unicodedata.normalize("NFD", "Équipe café"), " two  spaces ", "50% #1 & (a?)"]


class Site:
    """One project, and whatever brings the hub and its disk up to date."""

    def __init__(self, world, client, is_synced):
        self.client, self.machine = client, Laptop(world.top / "laptop") if is_synced else world
        self.refresh = (lambda: self.machine.sync(edits=True)) if is_synced else world.scan

    def add(self, name="shop", **contents):
        self.project = self.machine.project(name, **contents)
        self.refresh()

    def page(self, path=""):
        response = self.client.get(self.project.url + quote(path), follow=True)
        assert response.status_code == 200, path
        return response

    def on_disk(self, name):
        area, _, relative = name.partition("/")
        return ((self.project.store if area == "store" else self.project.root) / relative).read_bytes()

    def replace(self, name, old, new):
        editing = Editing(self.client, self.project, quote(name))
        editing.post(editing.text.replace(old, new))
        self.refresh()

    def confirm(self, page):
        self.client.post(page.request["PATH_INFO"], form_fields(page))
        self.refresh()

    def search(self, query):
        return words(self.client.get("/search/", {"q": query}))


@pytest.fixture(params=["local", "synced"])
def site(request, world, lead):
    return Site(world, lead, request.param == "synced")


def notes(secret):
    return f"# Notes\n\n- The café opens at nine (see deploy.md)\n- Pay with {secret}\n- Use tabs\n"


def found(rule):
    return set(Finding.objects.filter(rule=rule, state=Finding.State.OPEN).values_list("name", flat=True))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_memory_is_listed_shown_audited_searched_and_saved(site, viewer, form):
    secret = made_up_secret()
    data = form.saved(notes(secret))
    site.add(
        store={"MEMORY.md": data, "deploy.md": data}, files={".digitorn.md": data, "app.yaml": manifest()}
    )
    everything = {INDEX, TOPIC, MEMORY}
    assert found("secret") == everything
    assert found("bad-encoding") == (everything if form.named else set())
    assert found("hidden-text") == found("dead-link") == found("unlinked-topic") == set()
    for name in everything:
        assert name.partition("/")[2] in words(site.page())
        assert name.partition("/")[2] in site.search("café opens")
        assert (form.named or "The café opens at nine") in words(site.page(f"files/{name}"))
        raw = viewer.get(f"{site.project.url}files/{name}?view=raw").content
        assert raw == form.saved(notes("X" * len(secret)))
    assert secret not in site.search("Pay with")

    if form.named:
        for name in everything:
            offer = site.page(f"edit/{name}")
            assert "/convert/" in offer.request["PATH_INFO"]
            site.client.post(offer.request["PATH_INFO"], form_fields(offer) | {"encoding": form.codec})
        site.refresh()
        form = form._replace(codec="utf-8")
        assert found("bad-encoding") == set()
    for name in everything:
        site.replace(name, "nine", "ten")
        ending = b"\n" if name == INDEX and form.newline == "\r" else b""  # For the agent's next entry.
        assert site.on_disk(name) == form.saved(notes(secret).replace("nine", "ten")) + ending


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_an_index_is_trimmed_by_the_entry(site, form):
    data = form.saved("# Notes\n\n- café\n- stale\n- last\n") + (b"" if form.named else b"- the agent's\n")
    site.add(store={"MEMORY.md": data})
    page = site.page(f"trim/{INDEX}")
    if form.named:
        assert form.named in words(page)
        assert "/convert/" in page.request["PATH_INFO"]
        return
    [stale] = [piece.id for piece in entries_of(data.decode()) if "stale" in piece.text]
    assert stale in page.text
    site.confirm(site.client.post(page.request["PATH_INFO"], {"piece": stale, "action": "delete"}))
    assert site.on_disk(INDEX) == form.saved("# Notes\n\n- café\n- last\n") + b"- the agent's\n"


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_manifest_and_a_config_work_or_the_cause_is_named(site, form):
    files = {"app.yaml": manifest(extra="# café\n"), ".pizzapi/config.json": CONFIG}
    if "\t" in form.newline:  # YAML has its own rules on tabs.
        form = Form("  \n")
    site.add(files={name: form.saved(text) for name, text in files.items()} | {".digitorn.md": "Use tabs.\n"})
    assert (form.named.removesuffix(" BE") or "Use tabs.") in words(site.page("apps/app.yaml"))
    assert found("invalid-manifest") == ({"workspace/app.yaml"} if form.named else set())
    site.page("prompt/")
    is_read = form.codec in ("utf-8", "cp1252")
    assert found("repository-overrides-prompt" if is_read else "ignored-setting") == {
        "workspace/.pizzapi/config.json"
    }


@pytest.mark.parametrize("name", NAMES, ids=ascii)
def test_folders_and_files_may_have_any_name(site, name):
    topic, memory = f"store/{name}.md", f"workspace/{name}/.digitorn.md"
    site.add(
        name.rstrip(),
        store={"MEMORY.md": "- Use tabs\n", f"{name}.md": "Open at nine.\n"},
        files={f"{name}/.digitorn.md": "Open at nine.\n", f"{name}/app.yaml": manifest()},
    )
    assert "Use tabs" in words(site.page("prompt/"))
    assert "Help." in words(site.page(f"apps/{name}/app.yaml"))
    assert site.project.key in site.search("at nine")
    for each in (topic, memory):
        assert "Open at nine." in words(site.page(f"files/{each}"))
        site.page(f"trim/{each}")
        site.replace(each, "nine", "ten")
        assert site.on_disk(each) == b"Open at ten.\n"
        site.page(f"history/{each}")


@pytest.mark.parametrize(
    "names",
    [("memory.md", ".Digitorn.md"), ("MEMORY.MD", ".digitorn.md "), ("MEMORY .md", ".digitorn.md.txt")],
    ids=ascii,
)
def test_the_audit_names_a_file_that_just_misses_its_name(site, names):
    index, memory = names
    site.add(store={index: "- Use tabs\n"}, files={memory: "Use tabs\n", "app.yaml": manifest()})
    assert "Use tabs" not in words(site.page("prompt/")) + words(site.page("apps/app.yaml"))
    assert found("unloaded-memory") == {f"store/{index}", f"workspace/{memory}"}
    assert found("unlinked-topic") == set()
    for finding in Finding.objects.all():
        assert "Rename it to exactly" in words(site.client.get(f"/audit/findings/{finding.pk}/"))


@pytest.mark.parametrize("codec", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_what_an_agent_appends_to_a_wide_index_is_audited_masked_and_survives_conversion(site, viewer, codec):
    secret = made_up_secret()
    written, appended = "# Café 上\r\n", f"- Pay the café with {secret}\n"
    site.add(store={"MEMORY.md": written.encode(codec) + appended.encode()})
    assert found("secret") == {INDEX}
    assert secret not in viewer.get(f"{site.project.url}prompt/").text
    site.confirm(site.page(f"convert/{INDEX}"))
    assert site.on_disk(INDEX).decode() == written + appended


def test_a_secret_in_a_name_is_a_finding(site):
    secret = made_up_secret()
    site.add(store={f"key-{secret}.md": "Notes\n", "how-we-deploy-the-storefront.md": "Notes\n"})
    page = site.client.get(f"/audit/findings/{Finding.objects.get(rule='secret').pk}/")
    assert "name holds a credential" in words(page)
    assert secret not in page.text


@pytest.mark.parametrize(
    "name", ["store/a\nb.md", "store/a\u202eb.md", "workspace/.digitorn/apps/a\nb/.digitorn.md"], ids=ascii
)
def test_no_file_is_created_with_a_control_character_in_its_name(site, name):
    site.add(store={"old\nname.md": "Open at nine.\n"})
    token = tokens.create(User.objects.get(username="lead"), scope="write")
    headers = {"Authorization": f"Bearer {token}", "If-None-Match": "*"}
    url = f"/api/v1/projects/{site.project.key}/files/{quote(name)}"
    response = Client().put(url, b"a\n", headers=headers)
    assert "A new name cannot hold" in response.json()["detail"]
    site.replace("store/old\nname.md", "nine", "ten")
    assert site.on_disk("store/old\nname.md") == b"Open at ten.\n"
    assert len(list(site.project.store.iterdir())) == 1
