"""A password that an earlier release did not find, and stored as plain text."""

from contextlib import contextmanager

import pytest
from django.contrib.auth.models import User

from benchmarks.lines import filled
from memoryhub.audit import secrets
from memoryhub.curation.bundles.freezing import freeze
from memoryhub.files.source import Disk
from projects import reviews
from projects.models import Blob, Checkout, Finding, KnownSecret, ScanStatus, SearchText
from projects.operations import erasing
from tests.projects.machines.laptop import Laptop, save
from tests.projects.test_secret_names import all_of, api, crawl
from tests.world import HEADER, manifest, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
PASSWORD = filled("@RANDOM:alnum:14@")
ENTRY = f"- Staging Grafana: admin / {PASSWORD} (see gone.md)\n"  # Its dead link gives it an excerpt.


@pytest.fixture
def earlier_release(monkeypatch):
    """What is stored meanwhile is searched without the finders that go by context."""

    @contextmanager
    def running():
        with monkeypatch.context() as patch:
            for finder in (secrets.context, secrets.places):
                patch.setattr(finder, "find", lambda text: iter(()))
            secrets._result_for.cache_clear()
            yield
        secrets._result_for.cache_clear()
        Blob.objects.update(scanned_by="0.1.0")
        Checkout.objects.update(indexed_by="0.1.0")
        ScanStatus.objects.update(masked_by="")

    return running


def showing(viewer, project, value, *more):
    """The pages and API routes that show it to a viewer."""
    pages = crawl(viewer, project.url, "/inbox/", "/audit/", "/search/?q=Grafana", *more)
    pages |= {
        url: viewer.get(url)
        for finding in Finding.objects.all()
        for url in (finding.get_absolute_url(), "/audit/?state=closed", "/cleanup/")
    }
    reader, own = api("viewer", "read"), f"projects/{project.key}"
    routes = ("findings", "findings?state=closed", "search?q=Grafana", own, f"{own}/previews", "reviews")
    pages |= {route: reader.get(f"/api/v1/{route}") for route in routes}
    return sorted(url for url, page in pages.items() if value in all_of(page))


@pytest.fixture
def shop(world, earlier_release):
    """Only an old version says that it is a password. A topic still has it, with no such word."""
    with earlier_release():
        project = world.scanned(
            store={"MEMORY.md": HEADER + ENTRY, "tools.md": f"Grafana likes {PASSWORD}\n"}
        )
        write(project.index, HEADER + "- Grafana is behind the VPN (see tools.md)\n")
        world.scan()
        assert PASSWORD in str(list(Finding.objects.values_list("context")))
    return project


def test_it_is_masked_in_old_versions_and_wherever_else_it_is(world, shop, viewer):
    assert PASSWORD not in viewer.get("/inbox/").text  # Even before the first scan.
    assert showing(viewer, shop, PASSWORD)
    world.scan()
    assert showing(viewer, shop, PASSWORD) == []
    assert "tools.md" not in viewer.get(f"/search/?q={PASSWORD}").text


def test_it_is_masked_in_a_checkout_that_is_out_of_reach(world, shop, viewer):
    Checkout.objects.update(state=Checkout.OUT_OF_REACH[0])
    for folder in (shop.root, shop.store):
        folder.rename(world.top / f"away-{folder.name}")
    world.scan()
    assert showing(viewer, shop, PASSWORD) == []
    assert [text for text in SearchText.objects.values_list("text", "folded") if PASSWORD in str(text)] == []
    assert "tools.md" not in viewer.get(f"/search/?q={PASSWORD}").text
    assert "tools.md" in viewer.get("/search/?q=likes").text


def test_it_can_be_erased(world, shop, viewer):
    write(shop.store / "tools.md", "Grafana likes nothing\n")
    world.scan()
    assert erasing.erase(PASSWORD).versions == 2
    world.scan()
    assert not KnownSecret.objects.exists()
    assert [blob for blob in Blob.objects.all() if PASSWORD in blob.text] == []


def test_it_is_masked_in_an_edit_that_waits_for_a_machine(world, earlier_release, editor, viewer):
    with earlier_release():
        laptop = Laptop(world.top / "laptop")
        project = laptop.project(store={"MEMORY.md": HEADER})
        laptop.sync(edits=True)
        save(editor, project, HEADER + ENTRY)
    world.scan()
    assert PASSWORD in editor.get(f"{project.url}pending/").text
    assert showing(viewer, project, PASSWORD, f"{project.url}pending/") == []


def test_a_frozen_review_is_masked_and_keeps_its_digest(world, earlier_release, lead, viewer):
    def frozen():
        return freeze(Disk(), str(project.root), "app.yaml", {})

    with earlier_release():
        project = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": ENTRY})
        before = frozen()
        review = reviews.request_review(project.checkout, before, User.objects.get(username="lead"))
    assert frozen().digest == before.digest
    write(project.root / ".digitorn.md", "- Nothing\n")
    pages = [viewer.get(review.get_absolute_url()), api("viewer", "read").get(f"/api/v1/reviews/{review.pk}")]
    assert [("Staging Grafana" in page.text, PASSWORD in page.text) for page in pages] == [(True, False)] * 2


def test_a_value_that_could_be_a_name_is_masked_only_where_it_stands(world, viewer):
    project = world.scanned(
        store={
            "MEMORY.md": HEADER + "## Passwords\n\n- Router: Harbour2031\n- The door's PIN is 4071\n",
            "tools.md": "Harbour2031 listens on 4071\n",
        }
    )
    assert [finding.name for finding in Finding.objects.filter(rule="secret")] == ["store/MEMORY.md"] * 2
    index, topic = (
        viewer.get(f"{project.url}files/store/{name}?view=raw").text for name in ("MEMORY.md", "tools.md")
    )
    assert "Harbour2031" not in index and "4071" not in index
    assert topic == "Harbour2031 listens on 4071\n"
