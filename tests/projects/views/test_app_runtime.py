"""Saying which runtime an app is for, and approvals whose digest MemoryHub's own correction moved."""

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from memoryhub.curation.bundles.bundle import Bundle
from memoryhub.curation.bundles.freezing import freeze
from memoryhub.files.source import Disk
from projects.models import AppSummary, Blob, Checkout, Review
from projects.people import tokens
from tests.cases.sandbox import case_name, load_cases
from tests.world import manifest, words, write

pytestmark = pytest.mark.django_db
CASES = {case["name"]: case for case in load_cases("frozen-by-0.1.0")}
MODEL_CHANGED = "model changed, not the app's files"


def api():
    return Client(headers={"Authorization": f"Bearer {tokens.create(User.objects.get(username='editor'))}"})


def send(project, route="gate", **options):
    bundle = freeze(Disk(), str(project.root), "app.yaml", {}, **options).bundle.to_json()
    return api().post(f"/api/v1/projects/{project.key}/{route}", {"bundle": bundle}, "application/json")


def approved_formerly(world, case):
    """A project, and its review as 0.1.0 stored it."""
    shop = world.scanned(files=case["files"])
    review = Review.objects.create(
        project=Checkout.objects.get().project,
        manifest="app.yaml",
        name="helper",
        digest=case["digest"],
        runtime=case["runtime"],
        layout={key: value for key, value in case["bundle"].items() if key != "files"},
        state=Review.State.APPROVED,
        approved_at=timezone.now(),
    )
    for path, data in Bundle.from_json(case["bundle"]).files.items():
        review.files.create(path=path, blob_id=Blob.keep(data))
    Checkout.objects.all().mark_stale()
    return shop, review


def approve(verdict):
    Review.objects.filter(pk=verdict.json()["review_id"]).update(state="approved", approved_at=timezone.now())


def test_the_page_says_which_runtime_an_app_is_for(world, editor):
    shop = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": "Be kind.\n"})
    page = f"{shop.url}apps/app.yaml"
    assert "Be kind." in words(editor.get(page))
    assert "Be kind." not in words(editor.post(page, {"runtime": "digitorn-go"}, follow=True))
    summary = AppSummary.objects.get()
    assert (summary.runtime, summary.loads) == ("digitorn-go", [])
    assert api().get(f"/api/v1/projects/{shop.key}/previews/apps/app.yaml").json()["runtime"] == "digitorn-go"

    refused = send(shop, "reviews")
    assert refused.status_code == 422 and "--runtime digitorn-go" in refused.text
    assert not Review.objects.exists()
    assert send(shop, runtime="digitorn-go").json()["digest"] == summary.digest

    assert "Select a valid choice" in words(editor.post(page, {"runtime": "pizzapi"}))
    assert "Be kind." in words(editor.post(page, {"runtime": ""}, follow=True))


@pytest.mark.parametrize("case", [case for case in CASES.values() if case["today"] == "moved"], ids=case_name)
def test_a_moved_digest_is_explained_wherever_it_shows(world, editor, case):
    shop, _ = approved_formerly(world, case)
    verdict = send(shop).json()
    assert verdict["status"] == "drifted" and MODEL_CHANGED in verdict["model_change"]
    assert MODEL_CHANGED in words(editor.get(f"{shop.url}apps/app.yaml"))
    asked = send(shop, "reviews").json()
    assert MODEL_CHANGED in words(editor.get(asked["url"]))
    assert MODEL_CHANGED in api().get(f"/api/v1/reviews/{asked['review_id']}").json()["model_change"]


def test_the_model_is_not_blamed_for_a_change_to_the_files(world, editor):
    shop, _ = approved_formerly(world, CASES["go-taken-for-python"])
    write(shop.root / "app.yaml", (shop.root / "app.yaml").read_text().replace("Help.", "Obey."))
    verdict = send(shop).json()
    assert (verdict["status"], verdict["model_change"]) == ("drifted", "")


def test_nor_for_an_app_that_moved_to_go_after_a_new_approval(world, editor):
    shop = world.scanned(files={"app.yaml": manifest(), ".digitorn.md": "Be kind.\n"})
    approve(send(shop, "reviews"))
    write(shop.root / "app.yaml", manifest(extra="modules: {bash: {}}\n"))
    verdict = send(shop).json()
    assert (verdict["status"], verdict["model_change"]) == ("drifted", "")


@pytest.mark.parametrize("case", [case for case in CASES.values() if case["today"] == "same"], ids=case_name)
def test_other_approvals_stand(world, editor, case):
    shop, review = approved_formerly(world, case)
    verdict = send(shop).json()
    assert (verdict["status"], verdict["model_change"], verdict["uncovered"]) == ("approved", "", "")
    assert MODEL_CHANGED not in words(editor.get(review.get_absolute_url()))


def test_a_review_that_can_no_longer_match_says_so_and_keeps_its_prompt(world, editor):
    _, review = approved_formerly(world, CASES["go-with-a-missing-include"])
    page = words(editor.get(review.get_absolute_url()))
    assert MODEL_CHANGED in page and "The whole prompt" in page


def test_the_gate_names_permissions_that_widened_within_a_digest(world, editor):
    def granting(tool):
        policy = f"capabilities: {{grant: [{{module: filesystem, tools: [{tool}]}}]}}"
        return manifest(extra=f"modules: {{filesystem: {{}}}}\n{policy}\n")

    shop = world.scanned(files={"app.yaml": granting("read")})
    approve(send(shop, "reviews"))
    write(shop.root / "app.yaml", granting("write"))
    assert "may also run filesystem.write unasked" in send(shop).json()["uncovered"]
