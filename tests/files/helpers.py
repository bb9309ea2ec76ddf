"""Other processes, other users and a history, for tests of real files."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from memoryhub.files.write import Event

IS_ROOT = os.getuid() == 0
# Root passes every permission check, so under root the tests act as `nobody`.
PLAIN_USER = (65534, 65534) if IS_ROOT else (os.getuid(), os.getgid())

# Forked, since another user may be unable to read the interpreter or the project.
FORK = multiprocessing.get_context("fork")


class Log(list[tuple[Event, bytes | None]]):
    """A history callback. `on` holds what to do, once, when an event is reported."""

    def __init__(self) -> None:
        self.on: dict[Event, Callable[[], object]] = {}

    def __call__(self, path: str, event: Event, data: bytes | None) -> None:
        self.append((event, data))
        if action := self.on.pop(event, None):
            action()


def names_beside(path: Path) -> list[str]:
    return sorted(os.listdir(path.parent))


def agent_append(path: Path, data: bytes) -> None:
    """As memory_save does: open by path, write once, close."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.write(descriptor, data)
    os.close(descriptor)


def agent_rewrite(path: Path, data: bytes) -> None:
    """As memory_edit does: overwrite the same inode, then truncate."""
    with open(path, "r+b", buffering=0) as stream:
        stream.write(data)
        stream.truncate()


@contextmanager
def running(work: Callable[[], object], *, exit_code: int = 0) -> Iterator[BaseProcess]:
    process = FORK.Process(target=work)
    process.start()
    try:
        yield process
        process.join()
    finally:
        process.kill()
        process.join()
    assert process.exitcode == exit_code


def in_child(work: Callable[[], Any]) -> Any:
    """What `work` returns in another process, or the text of what it raises, with its type."""
    reader, writer = FORK.Pipe(duplex=False)

    def report() -> None:
        try:
            writer.send(work())
        except Exception as error:
            writer.send(f"{type(error).__name__}: {error}")

    with reader, running(report):
        writer.close()
        return reader.recv()


def as_plain_user(work: Callable[[], Any]) -> Any:
    def drop_and_work() -> Any:
        if IS_ROOT:
            os.setgroups([])
            os.setgid(PLAIN_USER[1])
            os.setuid(PLAIN_USER[0])
        return work()

    return in_child(drop_and_work)


@contextmanager
def shared_folder() -> Iterator[Path]:
    """A folder of the plain user's. Only its owner can enter pytest's own."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chown(name, *PLAIN_USER)
        yield Path(name).resolve()


def plain_file(path: Path, data: bytes, mode: int = 0o600) -> Path:
    path.write_bytes(data)
    os.chown(path, *PLAIN_USER)
    path.chmod(mode)
    return path
