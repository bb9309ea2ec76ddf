"""What a role hides stays hidden in free text, in history, and however many secrets there are."""

import secrets
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from projects.models import Grant, Revision, Role
from tests.world import HEADER, field, git, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def made_up_password():
    return f"Zq7{secrets.token_hex(9)}x"  # A shorter one gets a fingerprint that is slow on purpose.


@pytest.mark.parametrize("is_known_first", [True, False])
def test_a_password_in_a_waivers_reason_is_masked(world, reviewer, viewer, is_known_first):
    password = made_up_password()
    telling = f"- The database password is {password}\n"
    project = world.scanned(store={"MEMORY.md": "- (see gone.md)\n" + telling * is_known_first})
    url = project.checkout.findings.get(rule="dead-link").get_absolute_url()
    reviewer.post(
        url, {"reason": f"Like {password}, a test value.", "last_day": timezone.localdate() + timedelta(1)}
    )
    project.append(telling)
    page = viewer.get(url)
    assert "Like ••••••••, a test value." in words(page) and password not in page.text


def test_every_known_secret_is_masked_and_found_however_many_there_are(world, viewer):
    passwords = [made_up_password() for _ in range(620)]
    store = {
        f"db{n}.md": "".join(f"The database password is {each}\n" for each in passwords[n::10])
        for n in range(10)
    }
    store |= {f"bare{n}.md": "".join(f"- try {each}\n" for each in passwords[n::10]) for n in range(10)}
    project = world.scanned(store=store)
    assert project.checkout.findings.filter(rule="secret", name__contains="bare").count() == len(passwords)
    pages = "".join(viewer.get(f"{project.url}files/store/bare{n}.md").text for n in range(10))
    assert "try" in pages and not [each for each in passwords if each in pages]


def test_a_viewer_reads_no_manifest_in_history_or_beside_a_finding(world, editor, viewer):
    token = "blue harbour seven"  # Nothing gives it away.
    text = manifest("project_memory: gone.md", extra=f"variables: {{bot: {token}}}\n")
    project = world.scanned(files={"app.yaml": text})
    assert token not in viewer.get(project.checkout.findings.get().get_absolute_url()).text
    switch = f"{project.url}switch/app.yaml?mode=off"
    editor.post(switch, {"base": field(editor.get(switch), "base")})
    assert Revision.objects.count() == 2
    for url in (revision.get_absolute_url() for revision in Revision.objects.all()):
        assert token in editor.get(f"{url}?view=raw").text
        for view in ("", "text", "raw", "restore"):
            page = viewer.get(f"{url}?view={view}")
            assert token not in page.text and "only editors read" in words(page)


def test_a_split_store_names_no_other_project(world, outsider):
    main = world.project(store={"MEMORY.md": HEADER}, files={"README.md": "Shop\n"})
    main.commit()
    git(main.root, "worktree", "add", "-q", str(world.code / "takeover"))
    write(type(main)(world, world.code / "takeover").index, HEADER)
    world.scan()
    Grant.objects.create(user=User.objects.get(), project=main.checkout.project, role=Role.VIEWER)
    finding = main.checkout.findings.get(rule="split-store")
    for url in (main.url, "/audit/", "/audit/export.csv", finding.get_absolute_url()):
        page = outsider.get(url).text
        assert "Other worktrees" in page and "takeover" not in page


def test_a_finding_does_not_quote_a_password_that_only_history_gives_away(world, viewer):
    password = made_up_password()
    project = world.scanned(store={"MEMORY.md": f"- The database password is {password}\n"})
    write(project.index, f"- try {password} \u202e now\n- (see {password}.md)\n")
    world.scan()
    assert {finding.rule for finding in project.checkout.findings.filter(state="open")} == {
        "hidden-text",
        "dead-link",
    }
    for url in ("/audit/", "/inbox/", "/audit/export.json", project.url):
        assert password not in viewer.get(url).text
