"""Loading Kingfisher. This imports little, so that a command can start it before anything else."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from memoryhub.files.errors import HubError

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

_loading = threading.Lock()


class ScannerUnavailable(HubError):
    """Without the scanner nothing can be called healthy, or shown."""


def scanner() -> "Scanner":
    with _loading:
        return _load()


@contextmanager
def loading_meanwhile() -> Iterator[threading.Thread]:
    """Load it on another core while the block runs. Join the thread before a fork."""

    def load() -> None:
        with suppress(ScannerUnavailable):  # The first scan fails in the same way, and says so.
            scanner()

    thread = threading.Thread(target=load)
    thread.start()
    try:
        yield thread
    finally:
        thread.join()


@cache
def _load() -> "Scanner":
    try:
        from kingfisher_sdk import Rules, Scanner

        # Compiling takes seconds, so Kingfisher keeps the result in the user's cache directory.
        # With no `DetectionPolicy` it honours no "allow" comment, which an agent could write.
        return Scanner(Rules())
    except Exception as error:
        raise ScannerUnavailable(
            f"The secret scanner cannot be loaded ({error}). Install MemoryHub again."
        ) from None
