"""Whether cost grows with the work: each case at one size and at ten times that, on a real hub on SQLite."""

import json
import re
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.hub import Browser, Hub, new_hub
from benchmarks.site import Result
from memoryhub.runtimes.keys import key_of

_MOST_GROWTH = 15  # Ten times the work, with room for noise.
_MOST_LOCK_SECONDS = 1.0
_MOST_REPLY_BYTES = 1000
_RUNS = 5
_ADD_VERSIONS = """
import sys, django
django.setup()
from django.db import transaction
from projects.checkouts import history
from projects.models import Blob, Checkout
key, files, versions, line = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
checkout = Checkout.objects.get(key=key)
for file in range(files):
    texts = [(f"- {line} in {file}\\n" * 50 + f"- version {n}\\n").encode() for n in range(versions)]
    Blob.keep_all(texts)
    with transaction.atomic():
        for text in texts:
            history.record(checkout, f"store/t{file}.md", text)
"""


class Bench:
    def __init__(self, hub: Hub, address: str) -> None:
        self.hub, self.address, self.admin = hub, address, Browser(address, "admin")

    def project(self, name: str, store: dict[str, str], files: dict[str, str] | None = None) -> str:
        """Commits the files, and returns the key of the indexed project."""
        root = self.hub.fleet / "work" / name
        key = key_of(str(root))
        for folder, texts in (
            (root, {"README.md": "A project.\n", **(files or {})}),
            (self.store(key), store),
        ):
            folder.mkdir(parents=True)
            for relative, text in texts.items():
                (folder / relative).write_text(text)
        git = ["git", "-C", str(root), "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
        for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *arguments], check=True)
        self.hub.python("-m", "memoryhub", "scan")
        return key

    def store(self, key: str) -> Path:
        return self.hub.fleet / "home/.pizzapi/memory" / key

    def add_versions(self, key: str, files: int, versions: int, line: str) -> None:
        self.hub.python("-c", _ADD_VERSIONS, key, str(files), str(versions), line)

    def save(self, key: str, name: str, text: str) -> float:
        """Seconds for the save alone."""
        url = f"/projects/{key}/edit/{name}"
        base = re.search(r'name="base"\s+value="(\w*)"', self.admin.get(url))
        form = {"text": text, "base": base[1] if base else ""}
        return _seconds(lambda: self.admin.post(url, form, status=302))

    @contextmanager
    def watching_the_lock(self) -> Iterator[list[float]]:
        """Gathers how long another writer is kept out, each time that it tries."""
        waits, done = [0.0], threading.Event()

        def probe() -> None:
            with closing(sqlite3.connect(self.hub.data / "memoryhub.sqlite3", timeout=0)) as database:
                free_at = time.perf_counter()
                while not done.wait(0.002):
                    try:
                        database.executescript("BEGIN IMMEDIATE; ROLLBACK")
                        free_at = time.perf_counter()
                    except sqlite3.OperationalError:
                        waits.append(time.perf_counter() - free_at)

        thread = threading.Thread(target=probe)
        thread.start()
        try:
            yield waits
        finally:
            done.set()
            thread.join()


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _median(work: Callable[[], object]) -> float:
    work()
    return statistics.median(_seconds(work) for _ in range(_RUNS))


def _offer(scope: str, status: int) -> Callable[[Bench, int], tuple[float, float]]:
    def measure(bench: Bench, count: int) -> tuple[float, float]:
        token = bench.hub.python("-m", "memoryhub", "token", "create", "admin", "--scope", scope).strip()
        body = json.dumps({"checkouts": [], "folders": [1] * count}, separators=(",", ":"))

        def send() -> None:
            with closing(HTTPConnection(bench.address, timeout=120)) as connection:
                connection.request(
                    "POST", "/api/v1/machines/m/offer", body, {"Authorization": f"Bearer {token}"}
                )
                answer = connection.getresponse()
                if answer.status != status or len(answer.read()) > _MOST_REPLY_BYTES:
                    raise RuntimeError(f"The offer was answered with {answer.status}, or at length.")

        return _median(send), 0

    return measure


def _edited_page(bench: Bench, count: int) -> tuple[float, float]:
    text = "".join(f"- rule {number}\n" for number in range(2 * count))
    key = bench.project(f"edited-{count}", {"MEMORY.md": "- a\n"}, {"AGENTS.md": text})
    bench.save(key, "workspace/AGENTS.md", re.sub(r"([02468])\n", r"\1, changed\n", text))
    if "Not committed" not in bench.admin.get(f"/projects/{key}/"):
        raise RuntimeError("The page does not say that the file is not committed.")
    return _median(lambda: bench.admin.get(f"/projects/{key}/")), 0


def _erasure(bench: Bench, count: int) -> tuple[float, float]:
    key, word = bench.project(f"erased-{count}", {"MEMORY.md": "- a\n"}), f"marmalade{count}x"
    bench.add_versions(key, 1, count, word)
    with bench.watching_the_lock() as waits:
        seconds = _seconds(lambda: bench.admin.post("/audit/erase/", {"secret": word}, status=302))
    if f"Erased from {count:,} stored" not in bench.admin.get("/"):
        raise RuntimeError("Not every version was erased.")
    return seconds, max(waits)


def _append(bench: Bench, count: int) -> tuple[float, float]:
    key = bench.project(f"unreviewed-{count}", {f"t{n}.md": "- reviewed\n" for n in range(count)})
    bench.add_versions(key, count, 100, "a fact")

    def append(names: range = range(1)) -> None:
        for name in names:
            with (bench.store(key) / f"t{name}.md").open("a") as topic:
                topic.write(f"- learned at {time.time()}\n")
        bench.admin.get(f"/projects/{key}/history/")

    append(range(count))
    with bench.watching_the_lock() as waits:
        return _median(append), max(waits)


def _topics(bench: Bench, count: int, purpose: str) -> str:
    topics = {
        f"t{n}.md": f"# Topic {n}\n\n" + f"- service {n} listens on a port\n" * 20 for n in range(count)
    }
    return bench.project(f"{purpose}-{count}", {"MEMORY.md": "- a\n", **topics})


def _viewers_page(bench: Bench, count: int) -> tuple[float, float]:
    key = _topics(bench, count, "viewed")
    bench.hub.let_view("viewer", [key])
    viewer = Browser(bench.address, "viewer")
    return _median(lambda: viewer.get(f"/projects/{key}/")), 0


def _save(bench: Bench, count: int) -> tuple[float, float]:
    key = _topics(bench, count, "saved")
    bench.admin.get(f"/projects/{key}/")
    with bench.watching_the_lock() as waits:
        times = [bench.save(key, "store/MEMORY.md", f"- save {number}\n") for number in range(_RUNS)]
    return statistics.median(times), max(waits)


def _beside_idle_connections(bench: Bench, count: int) -> tuple[float, float]:
    with ExitStack() as stack:
        for _ in range(count):
            idle = stack.enter_context(closing(HTTPConnection(bench.address, timeout=60)))
            idle.request("GET", "/healthz")
            idle.getresponse().read()
        return _median(lambda: bench.admin.get("/tokens/")), 0


# Each measure gives its seconds, and the longest that it held the write lock, if it watched that.
_CASES = (
    ("An offer of {} bad folders, without the right", 100_000, _offer("read", 403)),
    ("An offer of {} bad folders, with the right", 100_000, _offer("sync", 422)),
    ("A page beside {} idle connections", 50, _beside_idle_connections),
    ("A project's page with {} uncommitted lines", 2000, _edited_page),
    ("Erasing from {} versions", 500, _erasure),
    ("An append, with {} unreviewed files of 100 versions", 10, _append),
    ("A viewer's page of {} topics", 200, _viewers_page),
    ("A save beside {} topics", 200, _save),
)


def run(fleets: object) -> Iterator[Result]:
    """It makes its own few projects, and needs no fleet."""
    with tempfile.TemporaryDirectory(prefix="memoryhub-growth-") as folder:
        top = Path(folder).resolve()
        (top / "work").mkdir()
        (top / "home").mkdir()
        with new_hub(top, None) as hub, hub.serving() as address:
            hub.add_user("viewer")
            bench = Bench(hub, address)
            for work, size, measure in _CASES:
                (small, _), (large, locked) = measure(bench, size), measure(bench, 10 * size)
                measured = f"{small * 1000:,.0f} ms and {large * 1000:,.0f} ms, {large / small:.1f}×"
                target = f"At most {_MOST_GROWTH}×"
                if locked:
                    measured += f"; locked for {locked * 1000:,.0f} ms"
                    target += f"; under {_MOST_LOCK_SECONDS:.0f} s"
                is_met = large <= _MOST_GROWTH * small and locked < _MOST_LOCK_SECONDS
                yield work.format(f"{size:,} and {10 * size:,}"), measured, target, is_met
