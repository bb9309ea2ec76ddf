"""The real `memoryhub` command, in processes of its own."""

import atexit
import re
import secrets
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.postgres import execute
from tests.world import World

COMMAND = [sys.executable, "-m", "memoryhub"]
PASSWORD = secrets.token_urlsafe(12)
_DATABASE = "memoryhub.sqlite3"


class Server(NamedTuple):
    url: str
    process: subprocess.Popen

    def setup_link(self):
        return next(line.strip() for line in self.process.stdout if "/setup/" in line)


def run(world, *arguments, stdin="", timeout=120, **variables):
    environment = world.environment | variables
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, input=stdin, capture_output=True, text=True, timeout=timeout
    )


def python(world, code, timeout=120, **variables):
    """What `code` prints, run with Django set up on the world's hub."""
    environment = world.environment | {"DJANGO_SETTINGS_MODULE": "memoryhub.settings"} | variables
    command = [sys.executable, "-c", f"import django; django.setup()\n{code}"]
    return subprocess.check_output(command, env=environment, text=True, timeout=timeout)


def add_admin(world):
    """A hub that has not started yet begins as a copy of one with the admin, which is much quicker."""
    if world.database_url or (world.data / _DATABASE).exists():
        _create_admin(world)
    else:
        shutil.copy(_hub_with_admin() / _DATABASE, world.data)


def _create_admin(world):
    done = run(world, "user", "add", "lead", "--admin", "--password-stdin", stdin=PASSWORD)
    assert done.returncode == 0, done.stderr


@cache
def _hub_with_admin():
    world = World(Path(tempfile.mkdtemp(prefix="memoryhub-template-")))
    atexit.register(shutil.rmtree, world.top)
    _create_admin(world)
    return world.data


@contextmanager
def serving(world, *arguments, **variables):
    command = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(
        command, env=world.environment | variables, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Server(re.search(r"http://[^/]+", process.stdout.readline())[0], process)
        finally:
            process.terminate()


@contextmanager
def working(world, **variables):
    """`memoryhub worker`, once it has started."""
    environment = world.environment | variables
    with subprocess.Popen(
        [*COMMAND, "worker"], env=environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "is running" in process.stdout.readline()
            yield process
        finally:
            process.kill()


def rows(world, sql):
    """Straight from the database of the world's real processes."""
    if world.database_url:
        return execute(world.database_url, sql)
    with closing(sqlite3.connect(world.data / _DATABASE, timeout=30)) as database:
        return database.execute(sql).fetchall()
