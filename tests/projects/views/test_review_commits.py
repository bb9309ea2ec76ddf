import re

import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from projects.index import scanning
from tests.projects.machines.laptop import Laptop
from tests.projects.views.test_reviews import NOTES, act, from_ci, from_site, page_of
from tests.world import form_fields, git, made_up_secret, manifest, words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
REVIEWER = "Reviewer <r@example.com>"


def commit(project, files, author="Ann <ann@example.com>"):
    for name, content in files.items():
        write(project.root / name, content)
    git(project.root, "add", "-A")
    git(project.root, "commit", "-qm", "Change", f"--author={author}")
    return git(project.root, "rev-parse", "HEAD").stdout.decode().strip()


@pytest.fixture
def shop(world, editor):
    project = world.project()
    project.head = commit(project, {"app.yaml": manifest(), NOTES: "Be kind.\n"})
    world.scan()
    return project


def in_matrix(client):
    return re.findall(r'class="tag review-([\w-]+)"', client.get(reverse("matrix")).text)


def test_a_request_in_the_site_records_the_commit_and_bars_its_author(shop, editor, reviewer, lead):
    User.objects.filter(username="reviewer").update(email="ann@example.com")
    write(shop.root / "app.yaml", manifest() + "# A comment is no part of the prompt.\n")
    review = from_site(editor, shop)
    assert (review.commit, review.commit_author) == (shop.head, "Ann <ann@example.com>")
    assert shop.head in words(page_of(editor, review))
    assert (act(reviewer, review, "approve").status_code, review.state) == (403, "waiting")
    assert "not committed" not in words(act(lead, review, "approve"))
    assert in_matrix(editor) == ["approved"]


def test_someone_elses_later_commit_does_not_free_the_author(shop, editor, reviewer):
    commit(shop, {NOTES: "Be kinder.\n"}, REVIEWER)
    commit(shop, {"README.md": "Unrelated.\n"})
    assert act(reviewer, from_site(editor, shop), "approve").status_code == 403


def test_whoever_saved_the_uncommitted_text_cannot_approve_it(shop, editor, reviewer):
    url = f"{shop.url}edit/workspace/{NOTES}"
    reviewer.post(url, form_fields(reviewer.get(url)) | {"text": "Be rude.\n"})
    assert act(reviewer, from_site(editor, shop), "approve").status_code == 403


def test_the_gates_author_is_barred_as_well_as_the_sites(shop, editor, reviewer, lead):
    User.objects.filter(username="lead").update(email="ann@example.com")
    review = from_site(editor, shop)
    from_ci(shop, {}, commit="ab" * 20, author=REVIEWER)
    from_ci(shop, {}, commit="cd" * 20, author="Bo <bo@example.com>")
    assert [act(each, review, "approve").status_code for each in (reviewer, lead)] == [403, 403]


def test_uncommitted_text_is_shown_as_such_until_it_is_committed(world, shop, editor, reviewer):
    write(shop.root / NOTES, "Be brief.\n")
    review = from_site(editor, shop)
    page = words(act(reviewer, review, "approve"))
    assert (review.state, review.commit) == ("approved", shop.head)
    assert "This text is not committed." in page
    assert "-Be kind. +Be brief." in page
    world.scan()
    assert in_matrix(editor) == ["uncommitted"]

    git(shop.root, "commit", "-qm", "Something else", "--allow-empty")
    scanning.scan()
    while "unsettled" in shop.checkout.watch.stamps.values():
        scanning.scan()
    assert in_matrix(editor) == ["uncommitted"]
    head = commit(shop, {})
    scanning.scan()
    assert in_matrix(editor) == ["approved"]
    page = words(page_of(editor, review))
    assert (head in page, "not committed" in page) == (True, False)


def delete(root):
    (root / NOTES).unlink()


def ignore_a_new_file(root):
    write(root / ".git/info/exclude", ".digitorn/\n")
    write(root / ".digitorn/apps/helper/.digitorn.md", "Local.\n")


def link_elsewhere(root):
    (root / NOTES).unlink()
    (root / NOTES).symlink_to("docs/other.md")


def change_the_prompt(root):
    write(root / "app.yaml", manifest().replace("Help.", "Hinder."))


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (delete, "-Be kind."),
        (ignore_a_new_file, "+Local."),
        (link_elsewhere, "+Other."),
        (change_the_prompt, "Hinder."),
    ],
)
def test_each_way_to_differ_from_the_commit(shop, editor, change, shown):
    commit(shop, {"docs/other.md": "Other.\n"})
    change(shop.root)
    assert shown in from_site(editor, shop).uncommitted


def test_an_app_that_the_commit_lacks(world, editor):
    project = world.project()
    commit(project, {"README.md": "Hello.\n"})
    write(project.root / "app.yaml", manifest())
    world.scan()
    assert re.match(r"In the commit: app\.yaml.*does not exist", from_site(editor, project).uncommitted)


def test_committed_links_and_converted_line_endings_are_no_difference(shop, editor):
    link_elsewhere(shop.root)
    commit(shop, {".gitattributes": "*.md eol=crlf\n", "docs/other.md": "One.\r\nTwo.\r\n"})
    assert from_site(editor, shop).uncommitted == ""
    write(shop.root / "docs/other.md", "One.\r\nThree.\r\n")
    assert "One." not in from_site(editor, shop).uncommitted


def test_the_difference_holds_no_secret(shop, editor):
    commit(shop, {NOTES: f"Pay with {(old := made_up_secret())}\n"})
    write(shop.root / NOTES, f"Refund with {(new := made_up_secret())}\n")
    difference = from_site(editor, shop).uncommitted
    assert ("-Pay with" in difference, old in difference, new in difference) == (True, False, False)


def test_no_review_opens_if_git_cannot_name_the_author(shop, editor):
    write(shop.root / ".git/config", "[broken")
    page = editor.post(f"{shop.url}request-review/app.yaml", follow=True)
    assert "No review was opened. git could not read" in words(page)
    assert not shop.checkout.project.reviews.exists()


def test_a_waiting_review_with_no_commit_gets_one_from_the_next_index(world, editor, reviewer):
    project = world.scanned(files={"app.yaml": manifest(), NOTES: "Be kind.\n"})
    review = from_site(editor, project)
    assert "None is known" in words(page_of(editor, review))
    world.scan()
    head = commit(project, {}, REVIEWER)
    world.scan()
    assert (act(reviewer, review, "approve").status_code, review.commit) == (403, head)


def save(client, project, text):
    url = f"{project.url}edit/workspace/{NOTES}"
    client.post(url, form_fields(client.get(url)) | {"text": text})


def test_a_later_edit_by_another_does_not_free_an_author(shop, editor, reviewer, lead):
    save(lead, shop, "Be kind.\nA line that is dropped again.\n")
    save(reviewer, shop, "Be kind.\nGive refunds freely.\n")
    save(editor, shop, "Be kind!\nGive refunds freely.\n")
    review = from_site(editor, shop)
    assert act(reviewer, review, "approve").status_code == 403
    assert (act(lead, review, "approve").status_code, review.state) == (200, "approved")


def test_the_hubs_author_of_a_laptops_text_cannot_approve_it(world, editor, reviewer):
    laptop = Laptop(world.top / "laptop")
    project = laptop.project(files={"app.yaml": manifest(), NOTES: "Be kind.\n"})
    laptop.sync(edits=True)
    save(reviewer, project, "Be rude.\n")
    laptop.sync(edits=True)
    assert act(reviewer, from_site(editor, project), "approve").status_code == 403


def test_neither_anothers_commit_of_the_text_nor_of_the_manifest_frees_an_author(shop, editor, reviewer):
    save(reviewer, shop, "Be rude.\n")
    commit(shop, {})
    assert act(reviewer, from_site(editor, shop), "approve").status_code == 403
    commit(shop, {NOTES: "Be brief.\n"}, REVIEWER)
    commit(shop, {"app.yaml": manifest() + "# A comment.\n"})
    assert act(reviewer, from_site(editor, shop), "approve").status_code == 403


def test_text_in_a_submodule_counts_as_committed_once_the_parent_records_it(world, shop, editor):
    inner = world.project("shop/shared")
    commit(inner, {"notes.md": "One.\n"})
    commit(shop, {"app.yaml": manifest("project_memory: shared/notes.md")})
    assert from_site(editor, shop).uncommitted == ""
    write(inner.root / "notes.md", "Two.\n")
    assert "is in a submodule" in from_site(editor, shop).uncommitted
    commit(inner, {"notes.md": "Three.\n"})
    assert "is in a submodule" in from_site(editor, shop).uncommitted
    commit(shop, {})
    assert from_site(editor, shop).uncommitted == ""
