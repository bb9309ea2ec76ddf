import http.client
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server import PASSWORD, run, serving
from tests.world import HEADER

pytestmark = pytest.mark.both_databases


def test_scan_registers_and_remembers_a_folder(world):
    world.project(store={"MEMORY.md": HEADER})
    assert run(world, "scan", world.code).stdout == "1 project, 1 changed.\n"
    world.project("other")
    assert run(world, "scan").stdout.startswith("2 projects")
    assert world.data.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [("a", "", "empty"), ("a", "abc", "too short"), ("a b", PASSWORD, "valid username")],
    ids=["empty", "short", "name"],
)
def test_user_add_names_what_is_wrong(world, name, password, cause):
    done = run(world, "user", "add", name, "--password-stdin", stdin=password)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "MEMORYHUB_DEBUG",
        "MEMORYHUB_DATABASE_URL",
        "MEMORYHUB_HISTORY_DAYS",
        "MEMORYHUB_SCAN_SECONDS",
        "MEMORYHUB_TIME_ZONE",
        "MEMORYHUB_SECRET_KEY",
        "MEMORYHUB_ALLOWED_HOSTS",
    ],
)
def test_a_bad_setting_stops_start_up_and_names_itself(world, name):
    done = run(world, "scan", **{name: "not/right"})
    assert done.returncode == 2
    assert name in done.stderr
    assert "Traceback" not in done.stderr


def test_a_damaged_database_is_reported_without_a_traceback(world):
    (world.data / "memoryhub.sqlite3").write_text("not a database, " * 100)
    done = run(world, "scan", MEMORYHUB_DATABASE_URL="")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert str(world.data) in done.stderr


def test_serve_answers_and_ends_cleanly(world):
    with serving(world) as server:
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
        for path in ("/healthz", "/static/site.css", server.setup_link().removeprefix(server.url)):
            connection.request("GET", path)
            response = connection.getresponse()
            assert (response.status, bool(response.read())) == (200, True)
        connection.close()
    assert server.process.returncode == 0


def test_serve_names_a_port_that_is_taken(world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run(world, "serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "in use" in done.stderr


def test_manage_py_migrates_and_checks(world):
    manage = [sys.executable, Path(__file__).parents[2] / "manage.py"]
    for command in (["migrate"], ["check", "--fail-level", "WARNING"]):
        assert subprocess.run([*manage, *command], env=world.environment, capture_output=True).returncode == 0
