"""The site's speed, measured on real `memoryhub scan` and `serve` processes, over HTTP."""

import os
import random
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from math import ceil
from pathlib import Path

from benchmarks.fleet import notes
from benchmarks.hub import Browser, Hub, new_hub

Result = tuple[str, str, str, bool]  # The work, what was measured, the target, and whether it is met.

SMALL, LARGE = 100, 10_000
ROUNDS = 100
_MOST_CHANGED = 1000
WITH_RARE_WORD = 20
RARE_WORD = "quetzal"
_OUTSIDE_EDITS = 10
_DRAFT_BYTES = 25 * 1024
PAGE_MS = 100
_START_SECONDS = 5
_NOTICE_SECONDS = 15
_PATIENCE_SECONDS = 300
# Each with what its answer must hold, so that an empty page is never what is timed.
PAGES = {
    "Project list": ("/", 'class="key"'),
    "Audit, findings": ("/audit/", 'class="finding"'),
    "Audit, matrix": ("/audit/apps/", 'data-label="Loads"'),
    "The navigation's counts": ("/waiting/", '"count"'),
    "The report": ("/report/", "Age of the open findings"),
    "Inbox": ("/inbox/", "<ins>"),
    "Search, a rare word": (f"/search/?q={RARE_WORD}", "<mark>"),
    "Search, a common word": ("/search/?q=migration", "<mark>"),
    "Search, a fragment": ("/search/?q=ockfil", "<mark>"),
}
USERS = ("admin", "viewer")


def run(fleets: Callable[[int], Path], postgres_url: str | None = None) -> Iterator[Result]:
    """On SQLite, or in databases that it creates and drops on the server of `postgres_url`."""
    with ExitStack() as stack:
        small, large = (stack.enter_context(new_hub(fleets(size), postgres_url)) for size in (SMALL, LARGE))
        small.scan(changed=SMALL)  # It also compiles the secret scanner's rules, if no earlier run has.
        first, again = large.scan(changed=LARGE), large.scan(changed=0)
        yield (
            f"`memoryhub scan`, nothing changed, {LARGE:,}",
            f"{again:.1f} s, {again / first:.0%} of the first scan's {first:.0f} s",
            "At most 20%",
            again <= first / 5,
        )
        for hub in (small, large):
            stack.enter_context(in_use(hub))
        with small.serving() as small_address, large.serving() as large_address:
            yield from timed_pages(small_address, large_address, PAGES, USERS)
            browser = Browser(large_address, "admin")
            yield _live_preview(browser, _indexes(large)[0])
            yield _outside_edits(browser, _indexes(large))
    with new_hub(fleets(LARGE), postgres_url) as hub:
        yield _start_up(hub)


def _indexes(hub: Hub) -> list[Path]:
    return sorted(hub.fleet.glob("home/.pizzapi/memory/*/MEMORY.md"))


@contextmanager
def _appended(path: Path, text: str) -> Iterator[None]:
    before, times = path.read_bytes(), path.stat()
    try:
        path.write_bytes(before + text.encode())
        yield
    finally:
        path.write_bytes(before)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@contextmanager
def in_use(hub: Hub) -> Iterator[None]:
    """Fill the inbox, the audit and the queue, so that pages are full, and give a viewer half the fleet."""
    indexes = _indexes(hub)
    step = ceil(len(indexes) / _MOST_CHANGED)
    hub.add_user("viewer")
    hub.let_view("viewer", (path.parent.name for n, path in enumerate(indexes) if n // step % 2 == 0))
    with ExitStack() as stack:
        for n, path in enumerate(indexes[::step]):
            word = RARE_WORD if n < WITH_RARE_WORD else "nightly"
            lines = f"- The {word} job runs first\n- Refunds use sk_live_{secrets.token_hex(16)} for now\n"
            lines += "- Use bun\n" * 2
            stack.enter_context(_appended(path, lines))
        hub.scan(changed=len(indexes[::step]))
        yield


def milliseconds_since(started: float) -> float:
    return (time.perf_counter() - started) * 1000


def p95_of(times: list[float]) -> float:
    return sorted(times)[ceil(len(times) * 0.95) - 1]


def timed_pages(
    small: str, large: str, pages: Mapping[str, tuple[str, str]], users: Sequence[str]
) -> Iterator[Result]:
    """Pages, users and hubs take turns, so that the scanners and any other noise fall on all alike."""
    browsers = {(user, address): Browser(address, user) for user in users for address in (small, large)}
    times: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    for _ in range(1 + ROUNDS):
        for name, (path, proof) in pages.items():
            for (user, address), browser in browsers.items():
                started = time.perf_counter()
                page = browser.get(path)
                times[name, user, address].append(milliseconds_since(started))
                if proof not in page:
                    raise RuntimeError(f"{path} shows the {user} nothing.")
    for name in pages:
        for user in users:
            few, many = (p95_of(times[name, user, address][1:]) for address in (small, large))
            yield (
                f"{name}, as {user}, {LARGE:,}",
                f"p95 {many:.0f} ms, {many / few:.1f}× the {few:.0f} ms at {SMALL}",
                f"Under {PAGE_MS} ms, at most 2×",
                many < PAGE_MS and many <= 2 * few,
            )


def _live_preview(browser: Browser, index: Path) -> Result:
    times = []
    for n in range(1 + ROUNDS):  # Every draft is new, so that no cache answers for it.
        draft = notes(random.Random(n), f"Draft {n}", 2 * _DRAFT_BYTES).encode()[:_DRAFT_BYTES]
        form = {"text": draft.decode(errors="ignore"), "base": ""}
        started = time.perf_counter()
        page = browser.post(f"/projects/{index.parent.name}/live/store/MEMORY.md", form)
        times.append(milliseconds_since(started))
        if f"Draft {n}</h" not in page:
            raise RuntimeError("The draft was not rendered as Markdown.")
    p95 = p95_of(times[1:])
    return "Live preview of a 25 KB draft", f"p95 {p95:.0f} ms", f"Under {PAGE_MS} ms", p95 < PAGE_MS


def _outside_edits(browser: Browser, indexes: list[Path]) -> Result:
    """Each follows the pass that found the last, which is the worst moment."""
    waits = []
    with ExitStack() as stack:
        for path in random.Random(0).sample(indexes, _OUTSIDE_EDITS):
            line = f"An agent learned fact {len(waits)}"
            stack.enter_context(_appended(path, f"- {line}\n"))
            started = time.perf_counter()
            while line not in browser.get(f"/inbox/?project={path.parent.name}"):
                if time.perf_counter() - started > _PATIENCE_SECONDS:
                    raise RuntimeError("An outside edit never reached the inbox.")
                time.sleep(0.1)
            waits.append(time.perf_counter() - started)
    return (
        f"An outside edit reaches the inbox, {LARGE:,}",
        f"{max(waits):.1f} s, the slowest of {len(waits)}",
        f"Under {_NOTICE_SECONDS} s",
        max(waits) < _NOTICE_SECONDS,
    )


def _start_up(hub: Hub) -> Result:
    """With nothing indexed yet, until the first scan has read a tenth of the fleet."""
    launched = time.perf_counter()
    with hub.serving() as address:
        browser = Browser(address, "admin")
        shows_progress = "<progress" in browser.get("/")
        first, times, done = time.perf_counter() - launched, [], 0
        while shows_progress and done < LARGE / 10 and time.perf_counter() - launched < _PATIENCE_SECONDS:
            time.sleep(0.1)
            started = time.perf_counter()
            page = browser.get("/")
            times.append(milliseconds_since(started))
            shows_progress = "<progress" in page
            done = int(bar[1]) if (bar := re.search(r'<progress[^>]* value="(\d+)"', page)) else 0
    p95 = p95_of(times) if times else 0
    return (
        f"Start-up with {LARGE:,} registered and none indexed",
        f"Signed in after {first:.1f} s; "
        + (f"the list, with the scan's progress, p95 {p95:.0f} ms" if done else "no progress is shown"),
        f"Under {_START_SECONDS} s, then under {PAGE_MS} ms",
        first < _START_SECONDS and done > 0 and p95 < PAGE_MS,
    )
