"""A waiver ends, for good, when what it was about changes."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from projects import findings
from projects.models import Review, Waiver
from projects.operations.machines import joining
from tests.projects.machines.laptop import Laptop
from tests.world import entries, field, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
PINNED = manifest("project_memory: CLAUDE.md")
TRIGGER = "project_memory: CLAUDE.md\n  triggers: [{id: hook, type: http, path: /hook}]"
NOTES = "developer-notes-loaded"


def waive(client, finding, **more):
    form = {"reason": "Accepted.", "last_day": timezone.localdate() + timedelta(days=9), **more}
    return client.post(finding.get_absolute_url(), form, follow=True)


def finding_of(project, rule=NOTES):
    return project.checkout.findings.get(rule=rule)


@pytest.fixture
def shop(world, reviewer):
    shop = world.scanned(files={"app.yaml": PINNED, "CLAUDE.md": "Run make test.\n"})
    waive(reviewer, finding_of(shop))
    assert finding_of(shop).state == "waived"
    return shop


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("CLAUDE.md", "The admin page is /ops.\n", "the file that it covered changed"),
        ("app.yaml", manifest(TRIGGER), "severity rose"),
        ("app.yaml", manifest(), "was changed or removed"),
    ],
)
def test_it_ends_for_good_and_says_why(world, shop, reviewer, name, text, why):
    fingerprint, before = finding_of(shop).fingerprint, (shop.root / name).read_text()
    write(shop.root / name, text)
    world.scan()
    assert finding_of(shop).state != "waived"
    write(shop.root / name, before)
    world.scan()
    finding = finding_of(shop)
    assert (finding.state, finding.fingerprint) == ("open", fingerprint)
    assert shop.checkout.app_summaries.get().worst == finding
    assert why in words(reviewer.get(finding.get_absolute_url()))
    assert why in words(reviewer.get("/activity/"))


def test_it_outlasts_moved_lines_other_line_endings_and_a_milder_policy(world, shop):
    write(shop.root / "app.yaml", f"# Our helper.\n{PINNED}")
    write(shop.root / "CLAUDE.md", "Run make test.\r\n")
    world.scan()
    for levels in ({NOTES: "note"}, {NOTES: "off"}, {}):
        findings.set_policy(None, levels)
    assert finding_of(shop).state == "waived"
    findings.set_policy(None, {NOTES: "error"})
    assert finding_of(shop).state == "open"


def test_a_key_waived_while_unloaded_blocks_approval_once_it_is_pinned(world, editor, reviewer):
    shop = world.scanned(files={"app.yaml": manifest(), "AGENTS.md": f"Pay with {made_up_secret()}\n"})
    assert finding_of(shop, "secret").reach == "unmodelled"
    waive(reviewer, finding_of(shop, "secret"))
    write(shop.root / "app.yaml", manifest("project_memory: AGENTS.md"))
    editor.post(f"{shop.url}request-review/app.yaml")
    review = Review.objects.get()
    assert shop.checkout.errors == 1
    assert reviewer.post(f"{review.get_absolute_url()}approve/").status_code == 409


def test_a_rise_in_reach_alone_ends_it(world, reviewer):
    line = f"- pay with {made_up_secret()}\n"
    shop = world.scanned(store={"MEMORY.md": entries(205) + line})
    waive(reviewer, cut := finding_of(shop, "secret"))
    write(shop.index, line)
    world.scan()
    loaded = finding_of(shop, "secret")
    assert (cut.reach, loaded.reach, cut.severity) == ("cut", "injected", loaded.severity)
    assert (loaded.state, Waiver.objects.get().ending) == ("open", "reach")


def test_it_is_not_given_for_what_the_page_did_not_show(world, reviewer):
    shop = world.scanned(files={"app.yaml": PINNED, "CLAUDE.md": "Run make test.\n"})
    shown = field(reviewer.get(finding_of(shop).get_absolute_url()), "base")
    write(shop.root / "CLAUDE.md", "The admin page is /ops.\n")
    answer = waive(reviewer, finding_of(shop), base=shown)
    assert "changed after the page showed it" in words(answer) and "Accepted." in answer.text
    assert not Waiver.objects.exists()
    waive(reviewer, finding_of(shop), base=field(answer, "base"))
    assert finding_of(shop).state == "waived"


def test_a_clone_with_another_text_neither_shares_it_nor_ends_it(world, shop, reviewer):
    clone = world.scanned("clone", files={"app.yaml": PINNED, "CLAUDE.md": "Another branch.\n"})
    joining.join(clone.checkout, shop.checkout.project, User.objects.get(), keep_roles=False)
    world.scan()
    assert [finding_of(each).state for each in (shop, clone)] == ["waived", "open"]
    waive(reviewer, finding_of(clone))
    assert [finding_of(each).state for each in (shop, clone)] == ["waived", "waived"]
    write(clone.root / "app.yaml", manifest())
    world.scan()
    assert finding_of(shop).state == "waived"


def test_withdrawing_nothing_says_so(shop, reviewer):
    url = f"{finding_of(shop).get_absolute_url()}withdraw/"
    assert "is withdrawn" in words(reviewer.post(url, follow=True))
    assert "nothing was withdrawn" in words(reviewer.post(url, follow=True))


@pytest.mark.parametrize(("mended", "state"), [((), "waived"), ((manifest(),), "open")])
def test_it_waits_while_a_typo_hides_its_finding(world, shop, mended, state):
    for text in (PINNED + "agents: [\n", *mended, PINNED):
        write(shop.root / "app.yaml", text)
        world.scan()
    assert finding_of(shop).state == state


def test_it_outlasts_a_sync_of_the_stores_alone(world, reviewer):
    laptop = Laptop(world.top / "laptop")
    shop = laptop.project(store={"MEMORY.md": "- a\n"}, files={"app.yaml": PINNED, "CLAUDE.md": "Notes.\n"})
    laptop.sync()
    waive(reviewer, finding_of(shop))
    laptop.sync(everything=True, workspaces=False)
    laptop.sync()
    assert finding_of(shop).state == "waived"


def test_it_outlasts_its_rule_being_turned_off_and_on(world, reviewer):
    findings.set_policy(None, {NOTES: "note"})
    shop = world.scanned(files={"app.yaml": PINNED, "CLAUDE.md": "Notes.\n"})
    waive(reviewer, finding_of(shop))
    for level in ("off", "note"):
        findings.set_policy(None, {NOTES: level})
    assert finding_of(shop).state == "waived"
