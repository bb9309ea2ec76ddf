"""The speed and memory of `memoryhub audit` as a whole process, beside agnix on the same folder."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from statistics import median

SMALL, LARGE = 1000, 10_000
ROUNDS, RUNS_PER_ROUND = 3, 3
_TOOLS = Path(sys.executable).parent
_SAMPLE_SECONDS = 0.1


def run(fleets: Callable[[int], Path]) -> Iterator[tuple[str, str, str, bool]]:
    small, large = fleets(SMALL), fleets(LARGE)
    with tempfile.TemporaryDirectory() as scratch:
        tools = _Tools(Path(scratch))
        # Untimed: these compile the rules and the bytecode, and read the fleets into the page cache.
        tools.agnix(small)
        tools.audit(small, SMALL)
        megabytes = tools.peak_megabytes(large)
        peer, few, many = [], [], []
        for _ in range(ROUNDS):  # In turns, so that a busy spell falls on all alike.
            for _ in range(RUNS_PER_ROUND):
                peer.append(tools.agnix(small))
                few.append(tools.audit(small, SMALL))
            many.append(tools.audit(large, LARGE))
    ratio, growth = median(few) / median(peer), median(many) / median(few)
    yield (
        f"`memoryhub audit`, {SMALL:,} workspaces",
        f"{_seconds(few)}, {ratio:.2f}× agnix at {_seconds(peer)}",
        "Under 2× agnix; aim for 1×",
        ratio < 2,
    )
    yield (
        f"`memoryhub audit`, {LARGE:,} workspaces",
        f"{_seconds(many)}, {growth:.1f}× the time of {SMALL:,}",
        "At most 11×",
        growth <= 11,
    )
    yield (
        f"`memoryhub audit`, {LARGE:,} workspaces, all processes' memory",
        f"{megabytes:.0f} MB" if megabytes else "Not measured: it needs Linux's /proc",
        "Under 400 MB",
        0 < megabytes < 400,
    )


def _seconds(times: list[float]) -> str:
    return f"{median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"


class _Tools:
    def __init__(self, scratch: Path) -> None:
        self._output = scratch / "output.json"
        self._environment = os.environ | {
            "AGNIX_TELEMETRY": "0",
            "MEMORYHUB_HOME": str(scratch / "hub"),
            # By default the rules are kept under HOME, so each fleet would compile them again.
            "KF_RULE_CACHE_DIR": str(scratch / "rules"),
            # An installed package has its bytecode, even where the environment says to write none.
            "PYTHONPYCACHEPREFIX": str(scratch / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
        }

    def agnix(self, fleet: Path) -> float:
        seconds, report = self._timed(fleet, "agnix")
        if not report["files_checked"]:
            sys.exit(f"agnix checked no file in {fleet}.")
        return seconds

    def audit(self, fleet: Path, count: int) -> float:
        seconds, report = self._timed(fleet, "memoryhub", "audit")
        found = sum(finding["rule"] == "secret" for finding in report["findings"])
        if found != count // 100:
            sys.exit(f"The audit found {found} of the {count // 100} secrets in {fleet}.")
        return seconds

    def peak_megabytes(self, fleet: Path) -> float:
        """Sampling takes time, so it has a run of its own."""
        peak = 0
        with self._start(fleet, "memoryhub", "audit") as process:
            while process.poll() is None:
                peak = max(peak, _bytes_held(process.pid))
                time.sleep(_SAMPLE_SECONDS)
        self._report_of(process)
        return peak / 1e6

    def _timed(self, fleet: Path, *command: str) -> tuple[float, dict]:
        started = time.perf_counter()
        with self._start(fleet, *command) as process:
            process.wait()
        return time.perf_counter() - started, self._report_of(process)

    def _start(self, fleet: Path, tool: str, *arguments: str) -> subprocess.Popen:
        if not (_TOOLS / tool).exists():
            sys.exit(f"{tool} is not in {_TOOLS}. Run `make bench`, which installs it.")
        with self._output.open("wb") as output, self._output.with_suffix(".log").open("wb") as log:
            return subprocess.Popen(
                [_TOOLS / tool, *arguments, "--format", "json", fleet / "work"],
                env=self._environment | {"HOME": str(fleet / "home")},
                stdout=output,
                stderr=log,  # On a terminal the audit would draw its progress.
            )

    def _report_of(self, process: subprocess.Popen) -> dict:
        if process.returncode not in (0, 1) or not self._output.stat().st_size:
            log = self._output.with_suffix(".log").read_text()
            sys.exit(f"{process.args[0]} ended with {process.returncode}.\n{log}")
        return json.loads(self._output.read_bytes())


def _bytes_held(pid: int) -> int:
    """The proportional set size of a process and all below it, which counts a shared page once."""
    held = 0
    with suppress(OSError):  # It has just ended.
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        held = sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))
    return held + sum(map(_bytes_held, children_of(pid)))


def children_of(pid: int) -> list[int]:
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_bytes().rpartition(b")")[2].split()[1]) == pid:
                children.append(int(path.parent.name))
    return children
