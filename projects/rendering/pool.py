"""Worker processes for Markdown. A thread that is stuck in the parser cannot be stopped; a process can."""

import atexit
import contextlib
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


_idle: list[workers.Worker] = []
_slots = threading.BoundedSemaphore(WORKERS)


def convert(text: str, topics: dict[str, str]) -> str | None:
    """Sanitised HTML, or None for text that the parser cannot finish in its time."""
    if not _slots.acquire(timeout=WALL_SECONDS):
        raise Unavailable
    try:
        worker = _idle.pop()
    except IndexError:
        worker = workers.Worker("projects.rendering.worker")
    try:
        html: str | None = worker.ask([text, topics, CPU_SECONDS], WALL_SECONDS)
        return html
    except workers.Silent as error:
        logger.warning("A Markdown worker did not answer, so a file is shown as plain text: %s", error)
        raise Unavailable from error
    finally:
        _idle.append(worker)
        _slots.release()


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
