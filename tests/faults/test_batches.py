"""A standard's batch is killed half way, while agents write to the very files that it changes."""

import itertools
import os
import time

import pytest

from projects.models import RolloutItem
from tests.clients import eventually
from tests.faults.cast import repeating
from tests.server import python, rows, run, working
from tests.standards.fleet import RULE
from tests.world import manifest

pytestmark = pytest.mark.both_databases

_BEGIN = """
from tests.standards.fleet import accounts, added, planned, rollouts
rollouts.begin(planned(added()), accounts.shell_account())
"""
_OWN = ".digitorn/apps/own/.digitorn.md"


@pytest.mark.soak
def test_a_killed_batch_finishes_with_each_block_once_and_every_entry(world, soak):
    count, kills = (1000, 4) if soak else (40, 1)
    # Two files each, so that a kill can also come between the two writes of one project.
    files = {"a.yaml": manifest(), "b.yaml": manifest(app_id="own"), ".digitorn.md": "- a\n", _OWN: "- b\n"}
    projects = [world.project(f"shop-{n:04}", files=files) for n in range(count)]
    assert run(world, "scan", world.code, timeout=1800).returncode == 0
    python(world, _BEGIN, timeout=1800)
    paths = [project.root / name for project in projects for name in (".digitorn.md", _OWN)]
    appended, numbers = {path: [] for path in paths}, itertools.count()

    def written():
        return rows(
            world, f"SELECT count(*) FROM projects_rolloutitem WHERE state = {RolloutItem.State.WRITTEN}"
        )[0][0]

    def agent():
        """Where the batch is at work, and never so much that a file fills up."""
        for path in paths[2 * written() :][:4]:
            if len(appended[path]) < 100:
                descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
                os.write(descriptor, (line := f"- entry {next(numbers)}\n").encode())
                os.close(descriptor)
                appended[path].append(line)
        time.sleep(0.02)

    with repeating(agent):
        for kill in range(1, kills + 1):
            with working(world):
                eventually(lambda kill=kill: written() >= count * kill // (2 * kills), 0.01, seconds=900)
            assert written() < count
        with working(world):
            eventually(lambda: rows(world, "SELECT state FROM projects_rollout") == [("ended",)], seconds=900)

    assert written() == count and next(numbers) > count
    for path, lines in appended.items():
        text = path.read_text()
        assert (text.count(RULE), text.count("<!--")) == (1, 2)
        entries = [line for line in text.splitlines(keepends=True) if line.startswith("- entry")]
        assert sorted(entries) == sorted(lines)
    assert run(world, "standard", "status", "safe-push", timeout=1800).returncode == 0
