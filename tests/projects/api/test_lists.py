import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from projects.models import Checkout, Project
from tests.world import HEADER, entries, made_up_secret

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
LISTS = ("/api/v1/projects?q=shop", "/api/v1/findings?state=any", "/api/v1/search?q=service")
LONG = {"MEMORY.md": HEADER + entries(300)}


@pytest.mark.parametrize("path", LISTS)
def test_next_leads_through_every_item_once(world, bearer, path):
    for number in range(5):
        world.project(f"shop{number}", store=LONG)
    world.scan()
    client, items, following = bearer(), [], f"{path}&limit=2"
    while following:
        page = client.get(following).json()
        assert 1 <= len(page["items"]) <= 2
        items, following = items + page["items"], page["next"]
    assert items == client.get(path).json()["items"]
    assert len(items) == page["count"] >= 5


@pytest.mark.parametrize("path", LISTS)
def test_queries_do_not_grow_with_the_fleet(world, bearer, path):
    client, counts = bearer(), []
    for names in (["shop"], ["shop1", "shop2", "shop3"]):
        for name in names:
            world.project(name, store=LONG)
        world.scan()
        client.get(path)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).json()["count"] >= len(names)
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("limit=0", "limit"), ("offset=1" + "0" * 30, "offset"), ("severity=x", "severity"), ("rule=x", "rule")],
)
def test_a_bad_parameter_is_named(bearer, bad, cause):
    response = bearer().get(f"/api/v1/findings?{bad}")
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_one_project_is_read_from_the_disk(world, bearer):
    project, client = world.scanned(store={"MEMORY.md": HEADER}), bearer()
    project.append(f"- the key is {made_up_secret()}\n")
    shown = client.get(f"/api/v1/projects/{project.key}").json()
    assert (shown["errors"], shown["path"], shown["url"]) == (1, str(project.root), project.url)
    shutil.rmtree(project.root)
    shutil.rmtree(project.store)
    assert client.get(f"/api/v1/projects/{project.key}").json()["state"] == "unreachable"
    assert client.get(f"/api/v1/projects/{project.key}/files").status_code == 409


def test_archived_projects_are_listed_on_request(world, bearer):
    project, client = world.scanned(store=LONG), bearer()
    Project.objects.update(archived_at=timezone.now())
    assert [client.get(path).json()["count"] for path in LISTS] == [0, 0, 0]
    assert client.get("/api/v1/projects?archived=true").json()["items"][0]["archived"] is True
    assert client.get(f"/api/v1/findings?project={project.key}").json()["count"] > 0


def test_a_shared_key_names_the_choices(world, bearer):
    project, client = world.scanned(), bearer()
    first = project.checkout
    Checkout.objects.create(project=Project.objects.create(name="twin"), home="/other", key=project.key)
    Checkout.objects.update(shares_key=True)
    response = client.get(f"/api/v1/projects/{project.key}")
    assert response.status_code == 409
    assert f"{project.key}~{first.pk}" in response.json()["detail"]
    assert client.get(f"/api/v1/projects/{project.key}~{first.pk}").status_code == 200


def test_findings_are_filtered_and_masked(world, bearer):
    secret, client = made_up_secret(), bearer()
    project = world.scanned(store={"MEMORY.md": f"{HEADER}- the key is {secret}\n{entries(300)}"})
    response = client.get("/api/v1/findings?severity=error&reach=injected")
    (finding,) = response.json()["items"]
    assert (finding["project"], finding["path"], finding["line"]) == (project.key, str(project.index), 3)
    assert secret not in response.text
    assert client.get("/api/v1/findings").json()["count"] > 1
    assert client.get("/api/v1/findings?state=closed").json()["count"] == 0


def test_search_gives_each_lines_reach_and_no_secret(world, bearer):
    secret, client = made_up_secret(), bearer()
    world.scanned(store={"MEMORY.md": f"{HEADER}- quokka key {secret}\n{entries(300)}- Quokka\n"})
    response = client.get("/api/v1/search?q=quokka")
    (match,) = response.json()["items"]
    assert [(hit["line"], hit["reach"]) for hit in match["hits"]] == [(3, "injected"), (304, "cut")]
    assert secret not in response.text
    assert [client.get("/api/v1/search", {"q": q}).json()["count"] for q in (secret, "")] == [0, 0]
    assert client.get("/api/v1/search?q=listens").json()["items"][0]["more"] == 280
