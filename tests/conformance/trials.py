"""Runs comparisons with a real program side by side, each in a sandbox of its own."""

import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tests.cases.sandbox import Sandbox
from tests.conformance.common import CannotRun, Comparison

_SESSIONS_AT_ONCE = min(4, os.cpu_count() or 1)


class NoPrompt(Exception):
    """A session ended or stalled before it asked the model."""


class Trial(NamedTuple):
    group: str
    name: str
    difference: Callable[[Path, Sandbox], str]  # Given the program and an empty sandbox.

    @property
    def title(self) -> str:
        return f"{self.group}: {self.name}"


def run_trials(
    program: Path, scratch: Path, trials: Iterable[Trial], plain_session: Callable[[Path, Sandbox], object]
) -> Iterator[Comparison]:
    """`plain_session` goes first, so that a program which never starts is not taken for a difference."""
    folder = Path(tempfile.mkdtemp(prefix="cases-", dir=scratch))
    try:
        plain_session(program, _sandbox(folder / "plain"))
    except NoPrompt as error:
        raise CannotRun(str(error)) from error
    only = os.environ.get("CONFORMANCE_ONLY", "")
    chosen = [trial for trial in trials if re.search(only, trial.title)]
    roots = [folder / str(number) for number in range(len(chosen))]
    # Not threads: running MemoryHub in a sandbox replaces the process's environment.
    pool = ProcessPoolExecutor(_SESSIONS_AT_ONCE)
    try:
        yield from pool.map(partial(_run, program), chosen, roots)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(program: Path, trial: Trial, root: Path) -> Comparison:
    try:
        difference = trial.difference(program, _sandbox(root))
    except NoPrompt as error:
        difference = str(error)
    if difference:
        only = shlex.quote(f"^{re.escape(trial.title)}$")
        difference += f"\nFiles: {root}\nTo replay only this one, set CONFORMANCE_ONLY={only}"
    else:
        shutil.rmtree(root, ignore_errors=True)
    return Comparison(trial.group, trial.name, difference)


def _sandbox(root: Path) -> Sandbox:
    root.mkdir()
    return Sandbox(root)


def shared_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def text_difference(real: str, ours: str) -> str:
    if real == ours:
        return ""
    start = max(0, shared_length(real, ours) - 40)
    return f"Runtime:   {real[start : start + 200]!a}\nMemoryHub: {ours[start : start + 200]!a}"
