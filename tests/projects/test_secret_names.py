"""A secret in a file's name, as each role gets it."""

import html
import re
import secrets

import pytest
from django.contrib.auth.models import User
from django.test import Client

from memoryhub.audit.secrets import MASK
from memoryhub.curation.bundles.freezing import freeze
from memoryhub.files.source import Disk
from projects import reviews
from projects.models import Activity, Grant, KnownSecret, Role
from projects.operations import erasing
from projects.people import tokens
from tests.world import HEADER, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
NOTES = "Open at nine.\n"


@pytest.fixture
def secret():
    return made_up_secret()


@pytest.fixture
def shop(world, secret):
    project = world.scanned(store={"MEMORY.md": HEADER}, files={"AGENTS.md": "Be brief.\n"})
    write(project.store / f"key-{secret}.md", NOTES * 10)
    write(project.root / f"apps/{secret}/app.yaml", manifest())
    write(project.root / f"apps/{secret}/.digitorn.md", NOTES)
    world.scan()
    return project


def api(username, scope):
    token = tokens.create(User.objects.get(username=username), scope=scope)
    return Client(headers={"Authorization": f"Bearer {token}"})


def all_of(response):
    return f"{response.headers}{response.text}"


def crawl(client, *starts):
    """Each page about projects that links lead to, by its URL."""
    pages, waiting = {}, list(starts)
    while waiting:
        if (url := waiting.pop()) not in pages:
            response = pages[url] = client.get(url)
            links = [*re.findall(r'href="([^"#]+)', response.text), response.get("Location", "")]
            links = [url.partition("?")[0] * link.startswith("?") + html.unescape(link) for link in links]
            waiting += [link for link in links if re.match("/(projects|search)/.|/audit/(find|export)", link)]
    return pages


def test_no_page_shows_it_to_a_viewer_and_every_link_works(shop, secret, viewer):
    pages = crawl(viewer, "/", "/inbox/", "/audit/", "/audit/apps/", "/search/?q=nine")
    assert [url for url, page in pages.items() if secret[8:] in all_of(page) or page.status_code >= 400] == []
    for part in ("/files/store/key-masked-", "/apps/apps/masked-", "/history/store/key-masked-", "view=raw"):
        assert any(part in url for url in pages), part
    more = next(page for url, page in pages.items() if "file=store%2Fkey-masked-" in url)
    assert more.text.count("<mark>") == 10


def test_a_read_token_gets_a_name_that_opens_the_file(shop, secret, lead):
    reader, url = api("lead", "read"), f"/api/v1/projects/{shop.key}"
    for route in (f"{url}/files", f"{url}/previews", "/api/v1/search?q=nine"):
        assert "masked-" in reader.get(route).text and secret[8:] not in reader.get(route).text
    (name,) = (file["name"] for file in reader.get(f"{url}/files").json()["items"] if "key-" in file["name"])
    assert reader.get(f"{url}/files/{name}").text == NOTES * 10
    assert secret[8:] not in reader.get(f"{url}/files/{name}x").text
    assert secret in api("lead", "write").get(f"{url}/files").text


def test_it_stays_masked_once_the_file_is_renamed_and_the_secret_erased(world, shop, secret, editor, viewer):
    assert f"key-{secret}.md" in editor.get(shop.url).text
    renamed = editor.post(f"{shop.url}rename/store/key-{secret}.md", {"to": "hours"})
    assert renamed.url == f"{shop.url}files/store/hours.md"
    (shop.root / "apps" / secret).rename(shop.root / "apps/door")
    world.scan()
    assert "from key-masked-" in words(viewer.get(f"{shop.url}history/"))
    erasing.erase(erasing.secret_of(shop.checkout.findings.filter(rule="secret").first()))
    page = viewer.get(f"{shop.url}history/")
    assert "Deleted apps/masked-" in words(page) and secret[8:] not in page.text


def test_a_role_in_another_project_neither_reveals_it_nor_suffers(world, shop, secret, outsider):
    own = world.scanned("own", store={"MEMORY.md": f"- pay with {secret}\n"})
    for project, role in ((shop, Role.VIEWER), (own, Role.EDITOR)):
        Grant.objects.create(user=User.objects.get(), project=project.checkout.project, role=role)
    inbox = outsider.get("/inbox/").text
    stand_in = re.search(r"masked-\w+", inbox)[0]
    assert secret[8:] not in inbox
    assert f"- pay with {secret}\n</textarea>" in outsider.get(f"{own.url}edit/store/MEMORY.md").text
    outsider.post(f"{own.url}edit/store/{stand_in}.md", {"text": NOTES, "base": ""})
    assert (own.store / f"{stand_in}.md").read_text() == NOTES


def test_it_is_masked_in_a_review_of_a_branch(world, secret, editor, viewer):
    project, branch = world.scanned(files={"app.yaml": manifest()}), world.top / "branch"
    write(branch / secret / "app.yaml", manifest())
    frozen = freeze(Disk(), str(branch), f"{secret}/app.yaml", {})
    review = reviews.request_review(project.checkout, frozen, User.objects.get(username="editor"))
    for url in ("/reviews/", review.get_absolute_url()):
        page = viewer.get(url).text
        assert "masked-" in page and secret[8:] not in page


def test_the_activity_log_never_holds_it(shop, secret, editor):
    editor.post(f"{shop.url}apps/apps/{secret}/app.yaml", {"env": "A=b"})
    assert Activity.objects.get().detail == f"the deployment values of apps/{MASK}/app.yaml"


def test_it_is_masked_before_the_index_has_it(world, secret, viewer, monkeypatch):
    project = world.scanned(store={"MEMORY.md": HEADER})
    monkeypatch.setattr("projects.index.indexing.index", lambda seen: None)
    write(project.store / f"{secret}.md", NOTES)
    page = viewer.get(project.url).text
    assert "masked-" in page and secret[8:] not in page


def test_it_is_masked_however_it_is_escaped(world, viewer):
    halves = secrets.token_hex(8), secrets.token_hex(8)
    secret = "+&é ".join(halves)
    project = world.scanned(store={"MEMORY.md": HEADER, f"{secret}.md": NOTES * 10})
    KnownSecret.objects.create(checkout=project.checkout, value=secret, in_name=True)
    pages = [*crawl(viewer, project.url, "/search/?q=nine").values()]
    pages.append(api("viewer", "read").get(f"/api/v1/projects/{project.key}/files"))
    assert [page.request["PATH_INFO"] for page in pages if halves[1] in all_of(page)] == []
    assert all(page.status_code < 400 for page in pages)
