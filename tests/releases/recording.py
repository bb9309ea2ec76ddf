"""Uses a release as a team would, and keeps what it stores and sends. `make` runs this on its code."""

import gzip
import json
import os
import sys
from datetime import UTC, date, datetime
from pathlib import Path
from unittest import mock

from click.testing import CliRunner
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client

from memoryhub.cli import main
from memoryhub.cli.hub import Hub
from projects import folders
from projects.models import ApiToken, Finding, Review
from projects.people import tokens
from tests.releases import scenario, surface
from tests.releases.scenario import BLOG, SEEN_AT, SHOP, TOP
from tests.world import field, form_fields

_FAR_OFF = date(2999, 1, 1)


def record(into):
    scenario.lay_out(TOP, scenario.HUB_FILES | scenario.LAPTOP_FILES)
    lead, dev = User.objects.create_superuser("lead"), User.objects.create_superuser("dev")
    for scope, user in (("gate", dev), ("sync", dev), ("full", lead)):
        with mock.patch("secrets.token_hex", return_value=scenario.made_up(scope)):
            tokens.create(user, scope, scope)
    ApiToken.objects.update(expires_at=datetime(2999, 1, 1, tzinfo=UTC))
    browser = Client(headers={"host": "localhost"})
    browser.force_login(lead, "django.contrib.auth.backends.ModelBackend")

    _curate(browser)
    _write_json(into / "gate.json", _gate(browser))
    _write_json(into / "sync.json", _sync(browser))
    browser.logout()
    _run("backup", into / "backup.zip")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [f"{TOP}/copy.sqlite3"])
    (into / "database.sqlite3.gz").write_bytes(gzip.compress(Path(TOP, "copy.sqlite3").read_bytes(), mtime=0))

    on_disk = (path for area in ("code", "home") for path in sorted(Path(TOP, area).rglob("*")))
    hub = {str(p.relative_to(TOP)): p.read_text() for p in on_disk if p.is_file() and ".git" not in p.parts}
    _write_json(into / "files.json", {"hub": hub, "audited": scenario.AUDITED_FILES})
    scenario.lay_out(TOP, scenario.AUDITED_FILES)
    _run("audit", f"{TOP}/audited", "--write-baseline", into / "baseline.json")
    _write_json(into / "openapi.json", browser.get("/api/v1/openapi.json").json())
    _write_json(into / "python.json", surface.python_names())
    _write_json(into / "interfaces.json", surface.interfaces())


def _curate(browser):
    """Leaves history, a step that can be undone, a waiver, and a change in the inbox."""
    folders.register(f"{TOP}/code", "workspaces", SEEN_AT)
    _run("scan")
    _add_line(browser, SHOP, "- deploy on Fridays\n")
    trim = f"/projects/{SHOP}/trim/store/MEMORY.md"
    choice = {"piece": field(browser.get(trim), "piece"), "action": "topic", "topic": "tools"}
    _post(browser, trim, form_fields(browser.post(trim, choice)))
    with open(f"{TOP}/home/.pizzapi/memory/{SHOP}/MEMORY.md", "a") as index:
        index.write("- an agent learned this\n")
    _run("scan")
    finding = Finding.objects.get(rule="dead-link")
    _post(browser, finding.get_absolute_url(), {"reason": "The topic comes back.", "last_day": _FAR_OFF})


def _gate(browser):
    gate = ["gate", f"{TOP}/code/shop/app.yaml", "--hub", "http://localhost", "--project", SHOP]
    _exchange("gate", *gate, "--request", status=1)
    _post(browser, f"{Review.objects.get().get_absolute_url()}approve/", {"text": "I have read it."})
    return _exchange("gate", *gate)


def _sync(browser):
    """`first` brings the laptop to the hub. `after_backup` applies an edit that waits in the fixtures."""
    sync = [
        "sync",
        "--hub",
        "http://localhost",
        "--machine",
        "laptop",
        "--accept-edits",
        f"{TOP}/laptop/code",
    ]
    with mock.patch.dict(os.environ, HOME=f"{TOP}/laptop/home"):
        first = _exchange("sync", *sync)
    _add_line(browser, BLOG, "- publish on Mondays\n")
    with mock.patch.dict(os.environ, HOME=f"{TOP}/laptop/home"), transaction.atomic():
        later = _exchange("sync", *sync)
        transaction.set_rollback(True)
    return {"first": first, "after_backup": later}


def _add_line(browser, key, line):
    text = browser.get(f"/projects/{key}/files/store/MEMORY.md?view=raw").content.decode()
    editor = f"/projects/{key}/edit/store/MEMORY.md"
    _post(browser, editor, {"text": text + line, "base": field(browser.get(editor), "base")})


def _post(browser, url, fields):
    response = browser.post(url, fields)
    assert response.status_code == 302, response.text


def _exchange(scope, *arguments, status=0):
    """The requests of a real command, and the hub's answers."""
    exchanged = []

    def post(hub, route, body):
        headers = {"host": "localhost", "authorization": f"Bearer {scenario.token_for(scope)}"}
        response = Client().post(f"/api/v1/{route}", body, "application/json", headers=headers)
        assert response.status_code == 200, response.text
        exchanged.append({"route": route, "request": body, "answer": json.loads(response.content)})
        return response.json()

    with mock.patch.object(Hub, "post", post), mock.patch.dict(os.environ, MEMORYHUB_TOKEN="unused"):
        _run(*arguments, status=status)
    return exchanged


def _run(*arguments, status=0):
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    if done.exit_code != status:
        sys.exit(f"memoryhub {arguments[0]} ended with {done.exit_code}:\n{done.output}")


def _write_json(path, content):
    path.write_text(json.dumps(content, indent=1) + "\n")
