"""Real processes on a PostgreSQL cluster of the test run's own."""

import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from memoryhub import config
from tests.postgres import execute
from tests.server import PASSWORD, add_admin, python, run, serving
from tests.world import HEADER, form_fields

NAME = "MEMORYHUB_DATABASE_URL"
WORD = secrets.token_hex(8)


@pytest.fixture
def hub(world, postgres):
    world.database_url = postgres.new_database()
    return world


def failure(world, **variables):
    done = run(world, "scan", **variables)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("mysql://u:WORD@h/d", "not a PostgreSQL URL"),
        ("postgresql://u:a@WORD@h/d", "%40"),
        ("postgresql://u:a/WORD@h/d", "%2F"),
        ("postgresql://u:WORD%zz@h/d", "percent-encoded"),
        ("postgresql://u:WORD%ff@h/d", "percent-encoded"),
        ("postgresql://h/d?WORD=1", "unknown parameter"),
        ("postgresql://u:WORD/d", "not a number"),
        ("postgresql://u:WORD@h", "names no database"),
    ],
)
def test_a_bad_url_names_the_cause_and_not_the_password(monkeypatch, url, cause):
    monkeypatch.setenv(NAME, url.replace("WORD", WORD))
    with pytest.raises(config.BadSetting, match=cause) as raised:
        config.postgres(NAME)
    assert WORD not in str(raised.value)


def test_a_url_is_decoded_and_its_parameters_passed_on(monkeypatch):
    monkeypatch.setenv(NAME, f"postgres://u:{WORD}%40%2F@[::1]:6000/d?sslmode=require&connect_timeout=3")
    found = config.postgres(NAME)
    assert [found[part] for part in ("PASSWORD", "HOST", "PORT", "NAME")] == [f"{WORD}@/", "::1", "6000", "d"]
    assert (found["OPTIONS"]["sslmode"], found["OPTIONS"]["connect_timeout"]) == ("require", "3")


def test_a_missing_driver_says_what_to_install(monkeypatch):
    monkeypatch.setenv(NAME, "postgresql:///d")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(config.BadSetting, match=r"pip install 'psycopg\[binary\]'"):
        config.postgres(NAME)


def test_an_unusable_database_is_reported_by_its_cause(hub, postgres):
    latin = postgres.new_database("TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
    assert "its encoding is LATIN1" in failure(hub, **{NAME: latin})
    execute(hub.database_url, f"CREATE USER u{WORD}; GRANT ALL ON SCHEMA public TO u{WORD}")
    humble = {NAME: hub.database_url.replace("hub@", f"u{WORD}@")}
    assert "CREATE EXTENSION pg_trgm" in failure(hub, **humble)
    execute(hub.database_url, "CREATE EXTENSION pg_trgm")
    assert run(hub, "scan", **humble).returncode == 0
    postgres.stop()
    message = failure(hub, **{NAME: hub.database_url.replace("hub@", f"hub:{WORD}@")})
    assert "The PostgreSQL database hub_" in message and "No such file" in message and WORD not in message


def test_hosts_that_start_together_migrate_and_scan_once(hub):
    for name in "abcde":
        hub.project(name, store={"MEMORY.md": HEADER + f"- {name}\n"})
    key = secrets.token_hex(32)

    def scan(host):
        return run(hub, "scan", hub.code, MEMORYHUB_HOME=str(hub.top / host), MEMORYHUB_SECRET_KEY=key)

    with ThreadPoolExecutor() as pool:
        assert [(done.returncode, done.stderr) for done in pool.map(scan, "xyz")] == [(0, "")] * 3
    for table in ("project", "checkout", "revision", "searchtext"):
        assert execute(hub.database_url, f"SELECT count(*) FROM projects_{table}") == [(5,)]
    assert "another secret key" in failure(hub)
    (hub.data / "secret-key").write_text(key)
    assert run(hub, "scan").returncode == 0


def test_a_lock_that_a_restart_ended_is_noticed(hub, postgres):
    code = """
from projects.database.locks import Lock
with Lock("job") as first, Lock("job") as second:
    print(first.take(), second.take(), flush=True)
    input()
    print(second.take(), first.take())
"""
    command = [sys.executable, "-m", "django", "shell", "-v0", "--settings=memoryhub.settings", "-c", code]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=hub.environment, text=True, **pipes) as process:
        assert process.stdout.readline() == "True False\n"
        postgres.stop()
        postgres.start()
        assert process.communicate("\n")[0] == "True False\n"


def test_a_writer_that_gave_up_waiting_can_write_again(hub):
    add_admin(hub)
    code = """
from django.db import OperationalError, connection, connections, transaction
from projects.models import Project
other = connections.create_connection("default")
other.set_autocommit(False)
connection.cursor().execute("SET lock_timeout = 50")
try:
    with transaction.atomic():
        Project.objects.create(name="first")
except OperationalError as error:
    print(error)
other.rollback()
with transaction.atomic():
    Project.objects.create(name="second\\0")
"""
    assert "lock timeout" in python(hub, code)
    assert execute(hub.database_url, "SELECT name FROM projects_project") == [("second␀",)]


def test_the_site_outlives_a_restart_and_hands_a_draft_back(hub, postgres):
    add_admin(hub)
    with serving(hub) as server, requests.Session() as browser:
        browser.trust_env = False
        form = form_fields(browser.get(f"{server.url}/login/"))
        browser.post(f"{server.url}/login/", form | {"username": "lead", "password": PASSWORD})
        postgres.stop("immediate")
        assert browser.get(f"{server.url}/healthz").status_code == 503
        draft = {"text": "my draft", "csrfmiddlewaretoken": browser.cookies["memoryhub_csrf"]}
        answer = browser.post(f"{server.url}/search/", draft)
        assert (answer.status_code, "my draft" in answer.text) == (503, True)
        postgres.start()
        statuses = {browser.get(f"{server.url}/", allow_redirects=False).status_code for _ in range(16)}
        assert statuses == {200}
