"""Throwaway PostgreSQL clusters. `python -m tests.postgres [ARGS]` runs the `both_databases` tests on one."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import psycopg
import pytest

# With this set, the suite runs on that server, and leaves databases behind in it.
SUITE_URL = "TEST_POSTGRES_URL"
ABSENT = "PostgreSQL's initdb is neither on PATH nor under /usr/lib/postgresql; install the server"


def find_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = shutil.which("initdb") or (debian[-1] if debian else None)
    return initdb and Path(initdb).resolve().parent


def execute(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def new_database(server_url, options=""):
    name = f"hub_{secrets.token_hex(6)}"
    execute(server_url, f"CREATE DATABASE {name} {options}")
    return urlsplit(server_url)._replace(path=name).geturl()


class Cluster:
    """It listens only on a socket in its own folder."""

    def __init__(self, folder):
        self.folder = folder
        self.url = f"postgresql://hub@{quote(str(folder), safe='')}:5432/postgres"

    def create(self):
        if os.geteuid() == 0:
            shutil.chown(self.folder, "postgres")
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        self._run("initdb", "--username=hub", "--auth=trust", "--no-sync", "-EUTF8", f"--locale={locale}")

    def new_database(self, options=""):
        return new_database(self.url, options)

    def start(self):
        options = f"-c listen_addresses='' -k {self.folder} -p 5432 -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "--options", options)

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash, from which the next start recovers."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    @property
    def is_running(self):
        return (self.folder / "data/postmaster.pid").exists()

    def _run(self, program, *arguments):
        command = [find_programs() / program, "--pgdata", self.folder / "data", *arguments]
        user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        done = subprocess.run(command, user=user, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running_cluster():
    # Not under pytest's folders: those are closed to other users, and too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="memoryhub-pg-") as folder:
        cluster = Cluster(Path(folder))
        cluster.create()
        try:
            cluster.start()
            yield cluster
        finally:
            if cluster.is_running:
                cluster.stop("immediate")


@pytest.fixture(scope="session")
def _cluster():
    if not find_programs():
        pytest.skip(ABSENT)
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres(_cluster):
    """A cluster that the test may stop and start. Use `world.database_url = postgres.new_database()`."""
    if not _cluster.is_running:
        _cluster.start()
    return _cluster


def main():
    if not find_programs():
        sys.exit(f"{ABSENT}.")
    with running_cluster() as cluster:
        command = [sys.executable, "-m", "pytest", "-m", "both_databases", *sys.argv[1:]]
        sys.exit(subprocess.call(command, env=os.environ | {SUITE_URL: cluster.url}))


if __name__ == "__main__":
    main()
