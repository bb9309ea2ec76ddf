"""Spreading batches of work over processes. The caller must have no other thread, since it may be forked.

`ProcessPoolExecutor` waits for ever for a worker that dies in the middle of an answer, because all of
them share one pipe. Here each has its own, which its death closes.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from memoryhub.files.errors import HubError

T = TypeVar("T")
R = TypeVar("R")

_MOST_WORKERS = 8
_BATCHES_PER_WORKER = 2  # Each has the next one waiting. With fewer, it would not repay its start.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def spread(work: Callable[[T], R], batches: Sequence[T]) -> Iterator[Iterator[R]]:
    """Yields the results in order. No worker outlives the block, however it ends."""
    count = min(usable_cores(), _MOST_WORKERS, len(batches) // _BATCHES_PER_WORKER)
    with ExitStack() as workers:
        pipes = []
        with _interrupts_held(), suppress(OSError):  # At a limit on processes, do with those that started.
            for _ in range(count if count > 1 else 0):
                pipes.append(workers.enter_context(_worker(work, batches)))
        yield _results(pipes, len(batches)) if pipes else map(work, batches)


@contextmanager
def _worker(work: Callable[[T], R], batches: Sequence[T]) -> Iterator[Connection]:
    # A fork shares what is already loaded, but on macOS it is not safe.
    if sys.platform == "linux":
        context = multiprocessing.get_context("fork")
    else:
        context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with ours:
        with theirs:
            process = context.Process(target=_serve, args=(theirs, work, batches))
            process.start()
        try:
            yield ours
        finally:
            process.kill()  # It only reads, so nothing is left half done.
            process.join()


def _results(pipes: list[Connection], count: int) -> Iterator[R]:
    unsent = iter(range(count))
    answers: dict[int, R | Exception] = {}
    ready = pipes * _BATCHES_PER_WORKER
    for wanted in range(count):
        try:
            while wanted not in answers:
                for pipe, number in zip(ready, unsent, strict=False):
                    pipe.send(number)
                readable = wait(pipes)
                ready = [pipe for pipe in pipes if pipe in readable]
                answers.update(pipe.recv() for pipe in ready)
        except (EOFError, OSError):
            raise HubError("A worker process died, perhaps for lack of memory.") from None
        if isinstance(answer := answers.pop(wanted), Exception):
            raise answer
        yield answer


def _serve(pipe: Connection, work: Callable[[T], R], batches: Sequence[T]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            number = pipe.recv()
            answer: R | Exception
            try:
                answer = work(batches[number])
            except Exception as error:
                answer = error
            pipe.send((number, answer))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Until each worker can ignore Ctrl-C, and its parent knows to end it."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
