"""The scanner's own process, under a real server."""

import os
import signal
import subprocess

import pytest

from tests.clients import eventually
from tests.server import serving
from tests.world import HEADER

pytestmark = pytest.mark.both_databases


def scanners():
    """Each running one's id, by its parent's."""
    listed = subprocess.run(["ps", "-Aww", "-o", "ppid=,pid=,args="], capture_output=True, text=True).stdout
    rows = (line.split() for line in listed.splitlines() if "projects.operations.passes" in line)
    return {int(row[0]): int(row[1]) for row in rows}


def test_it_is_started_again_and_ends_with_a_killed_server(world):
    world.project(store={"MEMORY.md": HEADER})
    with serving(world, world.code) as server:
        first = eventually(lambda: scanners().get(server.process.pid), 0.1)
        os.kill(first, signal.SIGKILL)
        second = eventually(lambda: (found := scanners().get(server.process.pid)) != first and found, 0.1)
        server.process.kill()
        eventually(lambda: second not in scanners().values(), 0.1)
