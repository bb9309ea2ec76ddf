"""What a release stored opens whole, and the hub goes on from there as if nothing had happened."""

import gzip
import json
from zipfile import ZipFile

import psycopg
import pytest
import requests

from memoryhub.sync.messages import OfferAnswer, UploadAnswer
from projects.people import tokens
from tests.clients import Browser
from tests.releases import scenario
from tests.releases.frozen import read
from tests.releases.scenario import BLOG, SEEN_AT, SHOP, TOP
from tests.seams.with_quill import in_inbox
from tests.server import PASSWORD, python, run, serving
from tests.world import write

_UNSEEN = (
    *(f"code/shop/{name}" for name in ("GEMINI.md", ".claude/rules/style.md", ".pizzapi/skills/a/CLAUDE.md")),
    "code/shop/.github/copilot-instructions.md",
    "home/.claude/projects/-srv-code-shop/memory/topic.md",
    "home/.gemini/tmp/shop/memory/notes.md",
    "home/.codex/memories/memory_summary.md",
)
# The hub stood at TOP, and its files are now in the test's own folder.
_MOVE_AND_SIGN_UP = """
from django.contrib.auth.models import User
from projects.models import Checkout, Folder
for row in (*Folder.objects.all(), *Checkout.objects.filter(machine="")):
    for field in {{"path", "home"}} & vars(row).keys():
        setattr(row, field, getattr(row, field).replace({old!r}, {new!r}))
    if isinstance(row, Checkout):
        row.found_files = [path.replace({old!r}, {new!r}) for path in row.found_files]
    row.save()
lead = User.objects.get(username="lead")
lead.set_password({password!r})
lead.save()
"""


@pytest.fixture(params=["sqlite", "postgres"])
def engine(request, world):
    if request.param == "postgres":
        world.database_url = request.getfixturevalue("postgres").new_database()
    return request.param


@pytest.fixture(params=["database", "backup"])
def upgraded(request, release, engine, world):
    """A world whose hub is the release's."""
    if request.param == "backup":
        restored = run(world, "restore", release / "backup.zip", "--replace")
        assert restored.returncode == 0, restored.stderr
        return world
    with ZipFile(release / "backup.zip") as backup:
        (world.data / "secret-key").write_bytes(backup.read("secret-key"))
    if engine == "sqlite":
        content = gzip.decompress((release / "database.sqlite3.gz").read_bytes())
        (world.data / "memoryhub.sqlite3").write_bytes(content)
    else:
        with psycopg.connect(world.database_url) as database:
            database.execute(gzip.decompress((release / "database.postgres.sql.gz").read_bytes()))
    return world


def _rows(path):
    with ZipFile(path) as backup:
        return {
            name: [
                dict(zip(table["columns"], json.loads(line), strict=True))
                for line in backup.read(f"tables/{name}.jsonl").splitlines()
            ]
            for name, table in json.loads(backup.read("manifest.json"))["tables"].items()
        }


def _assert_every_row_is_kept(release, world):
    assert run(world, "backup", world.top / "now.zip").returncode == 0
    then, now = _rows(release / "backup.zip"), _rows(world.top / "now.zip")
    assert all(then[f"projects_{name}"] for name in ("revision", "waiver", "review", "step", "pendingedit"))
    for table, rows in then.items():
        kept = [{column: row[column] for column in rows[0]} for row in now[table]] if rows else []
        assert [row for row in rows if row not in kept] == [], table


class Api:
    def __init__(self, url):
        self._url, self._session = url, requests.Session()
        self._session.trust_env = False

    def call(self, scope, route, body=None):
        headers = {"Authorization": f"Bearer {scenario.token_for(scope)}"}
        url = f"{self._url}/api/v1/{route}"
        response = self._session.request("POST" if body else "GET", url, json=body, headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    def replay(self, scope, exchange):
        """Each request gets the answer that the release gave, apart from new fields."""
        for call in exchange:
            assert _in_order(call["answer"]) == _in_order(
                self.call(scope, call["route"], call["request"]), like=call["answer"]
            )


def _in_order(value, like=None):
    """Without the keys that `like` lacks, and with lists of digests sorted: their order is the database's."""
    like = value if like is None else like
    if isinstance(value, dict):
        return {key: _in_order(value[key], like[key]) for key in like}
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return sorted(value)
    if isinstance(value, list):
        return [_in_order(item, other) for item, other in zip(value, like, strict=True)]
    return value


def _add_what_the_release_did_not_see(world):
    for name in _UNSEEN:
        write(world.top / name, "This is untouched.\n")
    write(world.home / ".gemini/tmp/shop/.project_root", f"{SEEN_AT}/shop")


def test_a_hub_opens_whole_and_goes_on(release, upgraded):
    world = upgraded
    _assert_every_row_is_kept(release, world)
    scenario.lay_out(world.top, read(release, "files.json")["hub"])
    _add_what_the_release_did_not_see(world)
    python(world, _MOVE_AND_SIGN_UP.format(old=TOP, new=str(world.top), password=PASSWORD))
    assert run(world, "scan").stdout == "1 project, 1 changed.\n"
    index = world.home / f".pizzapi/memory/{SHOP}/MEMORY.md"

    with serving(world) as server:
        api, browser = Api(server.url), Browser(server.url)
        for key in (SHOP, BLOG):
            project = api.call("full", f"projects/{key}")
            assert (project["state"], project["problem"], project["errors"]) == ("active", "", 0)
            assert project["warnings"] == 0  # The dead link is still waived.
            # Only the laptop's old client has not looked for the newer runtimes.
            assert ("Not checked" in browser.read(project["url"])) == (key == BLOG)
        assert api.call("full", f"findings?project={SHOP}&state=waived")["count"] == 1

        inbox = browser.read("/inbox/")
        assert "an agent learned this" in inbox
        # The release's own step made the topic. Nobody has touched the rest.
        assert in_inbox(browser) == {(SHOP, "store/MEMORY.md"), (SHOP, "store/tools.md")}
        found = browser.read("/search/?q=untouched")
        assert [name for name in _UNSEEN if name.rpartition("/")[2] not in found] == []
        assert "deploy on <mark>Fridays" in browser.read("/search/?q=Fridays")

        gate = read(release, "gate.json")
        assert gate[0]["answer"]["status"] == "approved"
        api.replay("gate", gate)
        arguments = ["gate", world.code / "shop/app.yaml", "--hub", server.url, "--project", SHOP]
        assert run(world, *arguments, MEMORYHUB_TOKEN=scenario.token_for("gate")).returncode == 0

        api.replay("sync", read(release, "sync.json")["after_backup"])
        assert "publish on Mondays" in browser.read(f"/projects/{BLOG}/files/store/MEMORY.md?view=raw")
        assert "Nothing is waiting" in browser.read(f"/projects/{BLOG}/pending/")

        assert "- use bun\n" not in index.read_text()
        browser.submit(f"/projects/{SHOP}/steps/1/undo/", page=f"/projects/{SHOP}/")
        assert "- use bun\n" in index.read_text()
        assert index.read_text().endswith("- an agent learned this\n")


@pytest.mark.django_db
@pytest.mark.both_databases
def test_an_old_client_syncs_with_a_new_hub(release, client, django_user_model):
    token = tokens.create(django_user_model.objects.create_user("dev"), scope="sync")

    def post(call):
        headers = {"Authorization": f"Bearer {token}"}
        return client.post(f"/api/v1/{call['route']}", call["request"], "application/json", headers=headers)

    offer, upload = first = read(release, "sync.json")["first"]
    for call in first:
        assert _in_order(post(call).json(), like=call["answer"]) == _in_order(call["answer"])
    # Both sides work out the same digest, or the client would send everything each time.
    assert post(offer).json()["wanted"] == []
    assert OfferAnswer.model_validate(offer["answer"]).wanted
    assert UploadAnswer.model_validate(upload["answer"]).missing == []
