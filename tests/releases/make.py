"""`python -m tests.releases.make COMMIT` freezes that release, in a folder named after its version.

The fixtures come from the commit's own code. They need PostgreSQL's server programs.
"""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.postgres import ABSENT, find_programs, running_cluster
from tests.releases.scenario import TOP

HERE = Path(__file__).parent
_REPOSITORY = HERE.parents[1]
_RECORD = """
import pathlib, sys
from memoryhub.cli.database import database
with database():
    from tests.releases.recording import record
    record(pathlib.Path(sys.argv[1]))
"""


def make(commit):
    release = Path(TOP, "release")
    release.mkdir()
    parts = ["memoryhub", "projects", "templates", "static", "docs"]
    archive = subprocess.check_output(["git", "archive", commit, *parts], cwd=_REPOSITORY)
    subprocess.run(["tar", "-x", "-C", release], input=archive, check=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MEMORYHUB_")} | {
        "PYTHONPATH": f"{release}{os.pathsep}{_REPOSITORY}",
        "HOME": f"{TOP}/home",
        "XDG_CACHE_HOME": f"{TOP}/cache",
        "MEMORYHUB_HOME": f"{TOP}/data",
        "MEMORYHUB_SECRET_KEY": "This hub is only a fixture for tests, so it keeps no secret.",
    }

    def python(*arguments, **variables):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, env=environment | variables, cwd=release, text=True)

    into = HERE / python("-m", "memoryhub", "--version").split()[-1]
    if into.exists():
        sys.exit(f"{into} exists. The fixtures of a release never change.")
    made = Path(TOP, "fixtures")
    made.mkdir()
    python("-c", _RECORD, made)
    with running_cluster() as cluster:
        url = cluster.new_database()
        python("-m", "memoryhub", "restore", made / "backup.zip", MEMORYHUB_DATABASE_URL=url)
        dump = subprocess.check_output([find_programs() / "pg_dump", "--inserts", "--no-owner", url])
    # Only psql knows these two commands, and tests load the dump without it.
    lines = [line for line in dump.splitlines(True) if not line.startswith((b"\\restrict", b"\\unrestrict"))]
    (made / "database.postgres.sql.gz").write_bytes(gzip.compress(b"".join(lines), mtime=0))
    shutil.move(made, into)
    print(f"Wrote {into}.")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not find_programs():
        sys.exit(__doc__ if find_programs() else f"{ABSENT}.")
    os.mkdir(TOP, 0o700)
    try:
        make(sys.argv[1])
    finally:
        shutil.rmtree(TOP)
