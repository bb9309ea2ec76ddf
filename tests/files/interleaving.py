"""Every order in which an agent's steps can fall between the system calls of a write, on real files."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Flag, auto
from pathlib import Path

import pytest

from memoryhub.files import write
from memoryhub.files.errors import Conflict
from tests.files.helpers import Log

_CALLS = ("pread", "write", "link", "replace", "unlink")


class Pause(Flag):
    """An agent yields one wherever it can lose the processor."""

    LONG = auto()  # It can outlast every wait.
    BRIEF = auto()  # It ends when the write next sleeps.
    IN_A_WRITE = auto()  # The kernel holds back other writes to the file.


_ENDS = {"sleep": Pause.BRIEF, "write": Pause.IN_A_WRITE}


class _Schedule:
    """Lets the agent take a step before each of the given calls. Its clock moves only in a sleep."""

    def __init__(self, agent: Iterator[Pause], moments: list[int]) -> None:
        self._agent, self._moments = agent, moments
        self._pause: Pause | None = Pause.LONG
        self._in_agent = False
        self._last_call = ""
        self.calls = 0
        self.now = 0.0

    def before(self, call: str) -> None:
        if self._in_agent or call == self._last_call == "unlink":  # The agent never sees a side file.
            return
        self._last_call = call
        for _ in range(self._moments.count(self.calls)):
            self._step()
        self.calls += 1
        while self._pause and call in _ENDS and _ENDS[call] in self._pause:
            self._step()

    def sleep(self, seconds: float) -> None:
        self.before("sleep")
        self.now += 5

    def _step(self) -> None:
        self._in_agent = True
        self._pause = next(self._agent, None)
        self._in_agent = False

    def finish(self) -> bool:
        """Whether the agent had steps left."""
        list(self._agent)
        return self._pause is not None


def outcomes(
    file: Path, start: bytes, change: Callable[[Log], object], agent: Callable[[], Iterator[Pause]]
) -> Iterator[tuple[bytes, Log]]:
    """For each order, the text of all that is in the folder once both have ended, and the history."""
    orders: list[list[int]] = [[]]
    while orders:
        moments, log = orders.pop(), Log()
        for path in file.parent.iterdir():
            path.unlink()
        file.write_bytes(start)
        schedule = _Schedule(agent(), moments)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "fsync", lambda descriptor: None)
            patch.setattr(time, "sleep", schedule.sleep)
            patch.setattr(time, "monotonic", lambda schedule=schedule: schedule.now)
            with pytest.MonkeyPatch.context() as calls, suppress(Conflict):
                for name in _CALLS:
                    calls.setattr(os, name, _announced(schedule, name))
                change(log)
            if schedule.finish():
                orders += ([*moments, later] for later in range(max(moments, default=0), schedule.calls))
            write.recover(str(file.parent), log)
        yield b"".join(path.read_bytes() for path in sorted(file.parent.iterdir())), log


def _announced(schedule: _Schedule, name: str) -> Callable[..., object]:
    call = getattr(os, name)

    def announced(*arguments: object, **options: object) -> object:
        schedule.before(name)
        return call(*arguments, **options)

    return announced
