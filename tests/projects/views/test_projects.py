import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.projects.views.table import who_gets_what
from tests.world import HEADER, entries, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def listed(client, query=""):
    return re.findall(r'class="key"\s+href="/projects/([\w-]+)-\w{8}/', client.get(f"/{query}").text)


def test_an_empty_hub_offers_a_folder_or_the_demo(world, lead):
    assert "Add a folder" in words(lead.get("/"))
    lead.post("/folders/demo/")
    assert "storefront" in listed(lead)
    assert not (world.home / ".pizzapi").exists()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("code", "not an absolute path"), ("{top}/no", "does not exist"), ("{top}/data", "own data")],
)
def test_a_bad_folder_is_refused_with_its_cause(world, lead, path, cause):
    assert cause in words(lead.post("/folders/", {"path": path.format(top=world.top), "kind": "workspaces"}))


def test_the_list_filters_and_sorts(world, editor):
    world.project("alpha", files={"app.yaml": manifest(app_id="greeter"), ".digitorn.md": "Hello.\n"})
    world.project("bravo", store={"MEMORY.md": entries(210)})
    world.scanned("charlie", store={"MEMORY.md": f"- use {made_up_secret()}\n"})
    assert listed(editor) == ["charlie", "bravo", "alpha"]
    assert listed(editor, "?sort=key") == ["alpha", "bravo", "charlie"]
    assert listed(editor, "?sort=budget")[0] == "bravo"
    assert listed(editor, "?q=GREETER") == listed(editor, "?runtime=digitorn") == ["alpha"]
    assert listed(editor, "?show=healthy") == ["alpha"]
    assert listed(editor, "?show=over") == ["bravo"]
    assert listed(editor, "?q=%25%00&sort=nope&page=x") == []


def test_the_list_pages_with_a_fixed_number_of_queries(world, editor):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            editor.get("/")
        return len(captured)

    world.scanned("first", files={"app.yaml": manifest()})
    few = queries()
    for number in range(55):
        write(world.code / f"app{number:02}/app.yaml", manifest())
    world.scan()
    assert (len(listed(editor)), len(listed(editor, "?page=2"))) == (50, 6)
    assert queries() == few


def test_a_project_says_who_loads_each_file_or_why_nobody_does(world, editor):
    files = {"app.yaml": manifest(), ".digitorn.md": "Root.", ".digitorn/apps/helper/.digitorn.md": "Own."}
    project = world.scanned(store={"MEMORY.md": entries(205), "auth.md": "Topic."}, files=files)
    table = who_gets_what(editor.get(project.url))
    assert table["MEMORY.md"] == {
        "PizzaPi": "Cut From line 201.",
        "helper": "Not loaded It is PizzaPi’s own.",
    }
    assert table["auth.md"]["PizzaPi"] == "On demand"
    assert table[".digitorn.md"]["helper"].startswith("Not loaded It is shadowed")
    assert table[".digitorn/apps/helper/.digitorn.md"]["helper"] == "Loaded"


def test_opening_a_project_checks_the_disk(world, editor):
    project = world.scanned()
    write(project.root / "bots/app.yaml", manifest(app_id="newcomer"))
    write(project.index, HEADER)
    assert list(who_gets_what(editor.get(project.url))["MEMORY.md"]) == ["PizzaPi", "newcomer"]


def test_archiving_hides_a_project_and_touches_nothing(world, lead):
    project = world.scanned(store={"MEMORY.md": HEADER})
    lead.post(f"{project.url}archive/", {"archived": "yes"})
    world.scan()
    assert (listed(lead), listed(lead, "?show=archived")) == ([], ["shop"])
    assert project.index.read_text() == HEADER
    lead.post(f"{project.url}archive/")
    assert listed(lead) == ["shop"]


def test_names_from_a_workspace_stay_text(world, editor):
    files = {"app.yaml": manifest(app_id="<img src=x>"), ".digitorn.md": "<script>alert(1)</script>"}
    project = world.scanned("<b>shop", store={"<i>.md": "x", "recaps.md": "\n## t\n<u>done"}, files=files)
    pages = ["", "apps/app.yaml", "files/workspace/.digitorn.md", "edit/workspace/.digitorn.md", "history/"]
    for url in ["/", "/audit/", "/audit/apps/", *(project.url + page for page in pages)]:
        response = editor.get(url)
        assert response.status_code == 200
        assert not re.search(r"<img src=x|<script>alert|<b>shop|<i>\.md|<u>done", response.text), url
