"""Erasing says what is true afterwards."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from projects.checkouts import history
from projects.models import Activity, Blob, Revision, Starter
from projects.operations import erasing
from tests.world import HEADER, made_up_secret, manifest, words

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
SETTINGS = {
    "app.yaml": lambda secret: manifest().replace("Help.", f"Pay with {secret}"),
    ".pizzapi/config.json": lambda secret: json.dumps({"appendSystemPrompt": f"Pay with {secret}"}),
}


def erase(client, query="", **form):
    return client.post(f"/audit/erase/{query}", form, follow=True)


@pytest.mark.parametrize("name", SETTINGS)
def test_a_secret_that_is_still_in_a_setting_is_not_called_erased(world, lead, name):
    secret = made_up_secret()
    project = world.scanned(files={name: SETTINGS[name](secret)})
    finding = project.checkout.findings.get(rule="secret")
    for answer in (erase(lead, secret=secret), erase(lead, f"?finding={finding.pk}")):
        assert f"still in {project.root / name}" in words(answer)
        assert "Erased from" not in words(answer) and "notice success" not in answer.text


def test_old_versions_are_erased_with_a_warning_while_a_manifest_still_has_it(world, lead):
    secret = made_up_secret()
    project = world.scanned(store={"MEMORY.md": secret}, files={"app.yaml": SETTINGS["app.yaml"](secret)})
    project.index.write_text(HEADER)
    answer = erase(lead, secret=secret)
    assert f"still in {project.root}/app.yaml" in words(answer) and "notice success" not in answer.text
    assert not any(secret in blob.text for blob in Blob.objects.all())


def test_a_starter_is_erased_and_an_unknown_text_is_not_a_success(lead):
    starter = Starter.objects.create(name="Ours", text="- sign in with marmalade\n")
    assert "Erased from 1 other record." in words(erase(lead, secret="marmalade"))
    starter.refresh_from_db()
    assert starter.text == "- sign in with [erased]\n"
    again = erase(lead, secret="marmalade")
    assert "Nothing was erased" in words(again) and "notice success" not in again.text
    assert Activity.objects.filter(action="erased").count() == 1


def test_many_versions_are_erased_in_short_transactions(world):
    checkout, count = world.scanned(store={"MEMORY.md": HEADER}).checkout, 250
    for number in range(count):
        history.record(checkout, "store/old.md", f"- {number} marmalade\n".encode())
    with CaptureQueriesContext(connection) as captured:
        assert erasing.erase("marmalade").versions == count
    assert len(captured) < count
    assert sum(query["sql"].startswith('DELETE FROM "projects_blob"') for query in captured) >= 3
    texts = [
        revision.content for revision in Revision.objects.filter(file__name="store/old.md").exclude(blob=None)
    ]
    assert texts == [f"- {number} [erased]\n".encode() for number in reversed(range(count))]


def test_a_password_stays_masked_while_a_manifest_has_it(world, lead, viewer):
    password = f"Zq7{made_up_secret()[-9:]}x"
    files = {"app.yaml": manifest().replace("Help.", f"Greet {password} warmly")}
    project = world.scanned(store={"MEMORY.md": f"- The database password is {password}\n"}, files=files)
    project.index.write_text(HEADER)
    erase(lead, secret=password)
    page = viewer.get(f"{project.url}apps/app.yaml").text
    assert "warmly" in page and password not in page
    (project.root / "app.yaml").write_text(manifest())
    assert "Erased from 1 other record" in words(erase(lead, secret=password))
    assert not project.checkout.known_secrets.exists()
