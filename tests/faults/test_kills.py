"""The server is killed over and over, during saves, scans and syncs, while agents append."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
import requests

from memoryhub.cli import Failure
from memoryhub.cli.hub import Hub
from memoryhub.files.confined import Bounds
from memoryhub.sync.receipts import Receipts
from memoryhub.sync.session import Choice, Session
from tests.clients import Browser, Machine, eventually
from tests.faults.cast import Ledger, repeating
from tests.server import add_admin, run
from tests.world import HEADER

pytestmark = pytest.mark.both_databases


class Restarter:
    def __init__(self, process, url):
        self._process, self.url = process, url

    @contextmanager
    def running(self):
        self._process.stdin.write("start\n")
        self._process.stdin.flush()
        server = int(self._process.stdout.readline())
        try:
            eventually(self._answers)
            yield
        finally:
            os.kill(server, signal.SIGKILL)
            assert self._process.stdout.readline() == "ended\n"

    def _answers(self):
        with suppress(requests.RequestException), requests.Session() as session:
            session.trust_env = False
            return session.get(f"{self.url}/healthz").ok


@contextmanager
def restartable(world):
    # Bound and not listening, it keeps the port ours while no server runs.
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        if sys.platform != "linux":  # Only Linux lets the server bind beside it.
            reserved.close()
        command = [sys.executable, "-m", "tests.faults.restarter", "--port", str(port)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=world.environment, text=True, **pipes) as process:
            yield Restarter(process, f"http://127.0.0.1:{port}")


@pytest.mark.soak
def test_kills_lose_nothing(world, monkeypatch, soak):
    add_admin(world)
    laptop = Machine(world, "laptop")
    here, there = (Ledger(place.project(store={"MEMORY.md": HEADER})) for place in (world, laptop))
    run(world, "scan", world.code)
    monkeypatch.setenv("MEMORYHUB_TOKEN", laptop.token)
    receipts = Receipts(str(laptop.data / "receipts"))
    chance, interrupted = random.Random(1), 0

    with restartable(world) as server:
        hub = Hub(server.url, 60)

        def sync():
            # A new session each time, like a run from a timer.
            choice = Choice([str(laptop.code)], [str(laptop.home / ".pizzapi")], False, receipts, Bounds())
            with suppress(Failure):
                Session(choice, lambda *_: None).exchange(
                    lambda to, body: hub.post(f"machines/laptop/{to}", body)
                )

        def scan():
            with suppress(requests.RequestException):
                browsers[2].submit("/scan/", page="/")
            time.sleep(0.3)

        with server.running():
            browsers = [Browser(server.url) for _ in range(3)]
            sync()
        work = (lambda: here.save(browsers[0]), lambda: there.save(browsers[1]), scan, sync)
        with here.agent(0.04), there.agent(0.2), repeating(*work):
            for kill in range(100 if soak else 8):
                with server.running():
                    for ledger in (here, there) if kill % 5 == 0 else ():  # However slow this machine is.
                        ledger.await_saves(1)
                    time.sleep(chance.uniform(0, 0.8))
                    if kill % 3 == 0:  # A write is brief, so chance alone would rarely land in one.
                        eventually(here.side_files, pause=0.001)
                        time.sleep(chance.uniform(0, 0.05) if soak else 0)
                interrupted += bool(here.side_files())
                here.assert_whole()
        with server.running():
            eventually(lambda: not here.side_files())
            assert laptop.sync(server.url, laptop.code, "--accept-edits").returncode == 0
            assert "Nothing is waiting" in browsers[0].read(f"{there.project.url}pending/")
            for ledger in (here, there):
                ledger.assert_nothing_lost()
                shown = browsers[0].read(f"{ledger.project.url}files/store/MEMORY.md?view=raw")
                assert shown == ledger.project.index.read_text()
    assert interrupted > 0
    counts = [(len(ledger.acknowledged), ledger.entries) for ledger in (here, there)]
    print(f"{interrupted} kills left a write unfinished; saves and entries, here and synced: {counts}")
