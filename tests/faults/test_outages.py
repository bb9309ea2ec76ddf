"""A full disk, a database that restarts, a folder that is unmounted, and an upload that is cut off."""

import json
import os
import resource
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

from memoryhub.sync.messages import Upload, encoded
from tests.clients import Browser, Machine, eventually
from tests.faults.cast import Ledger, repeating
from tests.server import add_admin, run, serving
from tests.sync.sessions import captured
from tests.world import HEADER

pytestmark = pytest.mark.both_databases


@contextmanager
def hub_with_a_project(world):
    ledger = Ledger(world.project(store={"MEMORY.md": HEADER}, files={"AGENTS.md": "Be brief.\n"}))
    add_admin(world)
    run(world, "scan", world.code)
    with serving(world, MEMORYHUB_SCAN_SECONDS="1") as server:
        yield server, Browser(server.url), ledger


@contextmanager
def on_a_small_disk(folder):
    """Yields whether that took, which needs root on Linux."""
    command = ["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", folder]
    mounted = os.geteuid() == 0 and subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder):
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    yield
    (folder / "filler").unlink()


@contextmanager
def unable_to_grow_files(process):
    """The nearest to a full disk that needs no rights."""
    before = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.skipif(sys.platform != "linux", reason="It fills a tmpfs, or limits another process.")
@pytest.mark.parametrize("which", ["home", "data"], ids=["the store's", "the hub's"])
def test_a_full_disk_refuses_a_save_by_its_cause_and_all_goes_on_afterwards(world, which):
    folder = getattr(world, which)
    with on_a_small_disk(folder) as mounted, hub_with_a_project(world) as (server, browser, ledger):
        assert ledger.save(browser)
        with filled(folder) if mounted else unable_to_grow_files(server.process):
            # The database's log has room for a while, and PostgreSQL's is on another disk.
            for _ in range(1 if world.database_url else 200):
                if not ledger.save(browser):
                    assert any(cause in ledger.refusals[-1] for cause in ("full", "space", "large", "I/O"))
                    break
            assert ledger.refusals or (world.database_url and which == "data")
            ledger.assert_nothing_lost()
        with ledger.agent():
            assert ledger.save(browser)
        ledger.assert_nothing_lost()


@pytest.mark.soak
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_database_that_restarts_loses_nothing(world, postgres, mode, soak):
    world.database_url = postgres.new_database()
    with hub_with_a_project(world) as (_, browser, ledger):
        with ledger.agent(), repeating(lambda: ledger.save(browser)):
            for _ in range(3 if soak else 1):
                ledger.await_saves(2)
                refused = len(ledger.refusals)
                postgres.stop(mode)
                eventually(lambda refused=refused: len(ledger.refusals) > refused + 1)
                postgres.start()
        assert [text for text in ledger.refusals if "database" not in text and "history" not in text] == []
        ledger.project.append("- entry after the restarts.\n")
        eventually(lambda: "after the" in browser.read("/search/?q=restarts"), 0.5)  # The scanner is back.
        ledger.assert_nothing_lost()


@pytest.mark.parametrize("leaves_its_mount_point", [True, False])
@pytest.mark.parametrize("folders", [["code"], ["code", "home"]], ids="+".join)
def test_an_unmounted_folder_shows_as_unreachable_and_keeps_its_history(
    world, folders, leaves_its_mount_point
):
    with hub_with_a_project(world) as (_, browser, ledger):
        project = ledger.project
        assert ledger.save(browser)
        versions = browser.read(f"{project.url}history/").count("/versions/")
        with ExitStack() as mounts:
            for folder in (getattr(world, name) for name in folders):
                mounts.callback(folder.rename(f"{folder}-disk").rename, folder)
                if leaves_its_mount_point:
                    folder.mkdir()
                    mounts.callback(shutil.rmtree, folder)
            eventually(lambda: "Unreachable" in browser.read("/"))
            run(world, "scan")
            assert "is not mounted" in browser.read(project.url)
            assert "orphaned" not in browser.read("/audit/export.json")
            assert browser.read(f"{project.url}history/").count("/versions/") == versions
        eventually(lambda: "Unreachable" not in browser.read("/"))
        # A scan that the mount cuts across finds only the store, and the next finds the workspace.
        eventually(lambda: "Be brief." in browser.read(f"{project.url}prompt/"))
        assert browser.read(f"{project.url}history/").count("/versions/") == versions


def test_an_upload_that_is_cut_off_or_sent_twice_counts_once(world):
    add_admin(world)
    laptop = Machine(world, "laptop")
    project = laptop.project(store={"MEMORY.md": f"{HEADER}- a fact\n"})
    (taken,) = captured(laptop.home, laptop.code)
    contents = {digest: encoded(data) for digest, data in taken.contents.items()}
    body = Upload(layout=taken.layout, replaces="", contents=contents).model_dump_json().encode()

    def send(count, declared):
        head = (
            "POST /api/v1/machines/laptop/upload HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
            f"Authorization: Bearer {laptop.token}\r\nContent-Length: {declared}\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as connection:
            connection.sendall(head.encode() + body[:count])
            return connection.makefile("rb").read() if count == declared else b""

    with serving(world) as server:
        browser = Browser(server.url)
        for count in (1, len(body) // 2, len(body) - 1):
            send(count, len(body))
            assert send(count, count).startswith(
                b"HTTP/1.1 400"
            )  # As through a proxy that sends what it got.
        assert project.key not in browser.read("/")
        with ThreadPoolExecutor(4) as pool:
            answers = list(pool.map(send, [len(body)] * 4, [len(body)] * 4))
        assert [json.loads(answer.partition(b"\r\n\r\n")[2]) for answer in answers] == [{"missing": []}] * 4
        assert browser.read(f"{project.url}history/").count("First seen") == 1
        assert "0 updated" in laptop.sync(server.url, laptop.code).stdout
