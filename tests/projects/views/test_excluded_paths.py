"""The hub's excluded paths: their findings are off, and pages say how much that leaves unchecked."""

import pytest

from projects.models import ExcludedPaths, Finding, InboxItem, Review
from tests.world import HEADER, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
SAMPLE = "tests/samples/AGENTS.md"


@pytest.fixture
def secret():
    return made_up_secret()


@pytest.fixture
def shop(world, secret):
    return world.scanned(files={SAMPLE: f"Pay with {secret}\n", "tests/more/AGENTS.md": "Be brief.\n"})


def exclude(lead, patterns, at="/audit/"):
    return lead.post(f"{at}excluded/", {"patterns": patterns}, follow=True)


def state_of(project):
    return project.checkout.findings.get(rule="secret").state


def test_findings_go_off_and_come_back(shop, lead):
    assert "2 files are left unchecked" in words(exclude(lead, " tests/ \r\n\r\n"))
    assert (state_of(shop), shop.checkout.errors) == ("off", 0)
    for url in ("/audit/", "/audit/apps/", "/audit/policy/", shop.url):
        assert "leaves 2 files unchecked" in words(lead.get(url)), url
    exclude(lead, "")
    assert (state_of(shop), shop.checkout.errors) == ("open", 1)
    assert "unchecked" not in words(lead.get("/audit/"))


def test_a_project_adds_to_the_hubs_paths_or_takes_one_back(world, shop, lead, secret):
    blog = world.scanned("blog", files={SAMPLE: f"Pay with {secret}\n"})
    exclude(lead, "*.md")
    exclude(lead, f"!{SAMPLE}", shop.url)
    assert (state_of(shop), state_of(blog)) == ("open", "off")
    assert "leaves 1 file unchecked" in words(lead.get(shop.url))


def test_a_later_file_is_counted_masked_and_still_reviewed(world, shop, lead, viewer):
    exclude(lead, "tests/")
    write(shop.root / "tests/new/AGENTS.md", f"Use {(later := made_up_secret())}\n")
    world.scan()
    assert shop.checkout.errors == 0
    assert "leaves 3 files unchecked" in words(viewer.get("/audit/"))
    assert InboxItem.objects.get().file.name == "workspace/tests/new/AGENTS.md"
    assert "Use" in (inbox := words(viewer.get("/inbox/")))
    assert later not in inbox


def test_it_says_when_an_excluded_file_is_in_a_prompt_and_spares_no_store(world, lead, secret):
    files = {"CLAUDE.md": f"@{SAMPLE}\n", SAMPLE: "Be brief.\n"}
    shop = world.scanned(files=files, store={"MEMORY.md": f"{HEADER}- Pay with {secret}\n"})
    exclude(lead, "tests/\nMEMORY.md")
    assert "leaves 1 file unchecked. Text from 1 of them is in a prompt" in words(lead.get(shop.url))
    assert state_of(shop) == "open"


def test_a_deploy_review_checks_an_excluded_file(world, lead, reviewer, secret):
    shop = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": f"Pay with {secret}\n"})
    exclude(lead, "*")
    lead.post(f"{shop.url}request-review/app.yaml")
    response = reviewer.post(f"{Review.objects.get().get_absolute_url()}approve/", follow=True)
    assert "Approval is blocked" in words(response)
    assert Review.objects.get().state == "waiting"


def test_others_projects_are_not_counted(shop, lead, outsider):
    exclude(lead, "tests/")
    assert "0 files are left unchecked" in words(outsider.get("/audit/excluded/"))


def test_a_bad_pattern_keeps_what_was_typed(shop, lead):
    response = exclude(lead, "docs/\n../tests")
    assert "“../tests” has" in words(response)
    assert "docs/\n../tests" in response.text
    assert not ExcludedPaths.objects.exists()


def test_a_findings_page_says_why_it_is_off(world, lead):
    world.scanned(files={"tests/AGENTS.md": f"{made_up_secret()}\n"})
    url = Finding.objects.get().get_absolute_url()
    lead.post("/audit/policy/", {"secret": "off"})
    assert "the policy turns off its rule" in words(lead.get(url))
    lead.post("/audit/excluded/", {"patterns": "tests/"})
    assert "the policy excludes its file" in words(lead.get(url))
