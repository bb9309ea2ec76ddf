"""Agents and editors that keep count of what they were told is saved."""

import itertools
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager

import requests

from tests.clients import eventually
from tests.world import HEADER

# As memory_save does: open by path, write once, close. It stops when its stdin closes.
_AGENT = """
import itertools, os, select, sys
for count in itertools.count():
    if select.select([0], [], [], float(sys.argv[2]))[0]:
        break
    descriptor = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.write(descriptor, b"- entry %d.\\n" % count)
    os.close(descriptor)
print(count)
"""


class Ledger:
    """Every line that one index must hold once, and those that it may."""

    def __init__(self, project):
        self.project = project
        self.entries, self.acknowledged, self.attempted, self.refusals = 0, [], [], []
        self._numbers = itertools.count()

    @contextmanager
    def agent(self, pause=0.02):
        command = [sys.executable, "-c", _AGENT, self.project.index, str(pause)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield
            finally:
                self.entries = int(process.communicate()[0])

    def save(self, browser):
        """Add a line at the top. False if the hub did not say that it is saved."""
        self.attempted.append(line := f"- save {next(self._numbers)}.")
        try:
            answer = browser.edit(
                f"{self.project.url}edit/store/MEMORY.md",
                lambda text: text.replace(HEADER, f"{HEADER}{line}\n"),
            )
        except requests.RequestException as error:
            self.refusals.append(error.response.text if error.response is not None else str(error))
            return False
        if "data-saved" not in answer.text:
            self.refusals.append(answer.text)
            return False
        self.acknowledged.append(line)
        return True

    def await_saves(self, count):
        wanted = len(self.acknowledged) + count
        eventually(lambda: len(self.acknowledged) >= wanted)

    def assert_whole(self):
        text = self.project.index.read_text()
        assert text.startswith(HEADER)
        counts = Counter(text.removeprefix(HEADER).splitlines())
        assert [line for line, count in counts.items() if count > 1] == []
        saves = {line for line in counts if not (line.startswith("- entry ") and line.endswith("."))}
        assert saves <= set(self.attempted)

    def assert_nothing_lost(self):
        self.assert_whole()
        owed = {*self.acknowledged, *(f"- entry {n}." for n in range(self.entries))}
        assert self.acknowledged
        assert owed - set(self.project.index.read_text().splitlines()) == set()
        assert self.side_files() == []

    def side_files(self):
        return [path.name for path in self.project.store.iterdir() if path.name != "MEMORY.md"]


@contextmanager
def repeating(*actions):
    """Run each over and over, in a thread of its own. An exception in one fails the test."""
    stop, errors = threading.Event(), []

    def repeat(action):
        try:
            while not stop.wait(0.02):
                action()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert errors == []
