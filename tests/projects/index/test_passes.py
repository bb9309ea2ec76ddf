"""The scanner's own process, under a real server."""

import os
import signal
import subprocess
import time

import pytest

from tests.server import serving
from tests.world import HEADER

pytestmark = pytest.mark.both_databases


def soon(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def scanners():
    """Each running one's id, by its parent's."""
    listed = subprocess.run(["ps", "-Aww", "-o", "ppid=,pid=,args="], capture_output=True, text=True).stdout
    rows = (line.split() for line in listed.splitlines() if "projects.operations.passes" in line)
    return {int(row[0]): int(row[1]) for row in rows}


def test_it_is_started_again_and_ends_with_a_killed_server(world):
    world.project(store={"MEMORY.md": HEADER})
    with serving(world, world.code) as server:
        first = soon(lambda: scanners().get(server.process.pid))
        os.kill(first, signal.SIGKILL)
        second = soon(lambda: (found := scanners().get(server.process.pid)) != first and found)
        server.process.kill()
        soon(lambda: second not in scanners().values())
