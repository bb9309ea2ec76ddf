"""Worker processes for Markdown. A thread that is stuck in the parser cannot be stopped; a process can."""

import atexit
import contextlib
import json
import logging
import os
import threading

from projects import workers

WORKERS = 4
CPU_SECONDS = 0.6
# For a worker that its own timer cannot stop. Generous, because a busy machine is not a hostile file.
WALL_SECONDS = 5.0


logger = logging.getLogger(__name__)


class Unavailable(Exception):
    """No worker answered, which says nothing about the text."""


class _Worker:
    def __init__(self) -> None:
        self.process = workers.start("projects.rendering.worker")

    def ask(self, text: str, topics: dict[str, str]) -> str | None:
        assert self.process.stdin and self.process.stdout
        backstop = threading.Timer(WALL_SECONDS, self.process.kill)
        backstop.daemon = True
        backstop.start()
        try:
            self.process.stdin.write(json.dumps([text, topics, CPU_SECONDS]).encode() + b"\n")
            self.process.stdin.flush()
            html: str | None = json.loads(self.process.stdout.readline())
        finally:
            backstop.cancel()
        return html

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:
            pass  # Leaving the block closes the pipes and reaps the process.


_idle: list[_Worker] = []
_slots = threading.BoundedSemaphore(WORKERS)


def convert(text: str, topics: dict[str, str]) -> str | None:
    """Sanitised HTML, or None for text that the parser cannot finish in its time."""
    if not _slots.acquire(timeout=WALL_SECONDS):
        raise Unavailable
    worker = None
    try:
        worker = _take()
        html = worker.ask(text, topics)
        _idle.append(worker)
        worker = None
        return html
    except (OSError, ValueError) as error:
        logger.warning("A Markdown worker did not answer, so a file is shown as plain text: %s", error)
        raise Unavailable from error
    finally:
        if worker:
            worker.close()
        _slots.release()


def _take() -> _Worker:
    while True:
        try:
            worker = _idle.pop()
        except IndexError:
            return _Worker()
        if worker.process.poll() is None:
            return worker
        worker.close()


@atexit.register
def close() -> None:
    with contextlib.suppress(IndexError):
        while True:
            _idle.pop().close()


def _forget() -> None:
    """Two processes that shared a worker would read each other's answers."""
    global _slots
    _idle.clear()
    _slots = threading.BoundedSemaphore(WORKERS)


os.register_at_fork(after_in_child=_forget)
