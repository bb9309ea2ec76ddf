"""The process that makes the scanner's passes. In the server's own, they would hold up its pages."""

import json
import logging
import os
import subprocess
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Literal

import django
from django.db import DatabaseError, close_old_connections, connection

from memoryhub.files.errors import HubError
from projects import workers

logger = logging.getLogger(__name__)


class Passes:
    """Starts its process when needed. That ends with the server, even with one that is killed."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def scan(self) -> None:
        self._ask("scan")

    def check(self) -> bool:
        """Whether a store has appeared since the last scan."""
        return self._ask("check")

    def _ask(self, kind: Literal["scan", "check"]) -> bool:
        if self._process is None or self._process.poll() is not None:
            self._close()
            self._process = workers.start(__name__)
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(f"{kind}\n".encode())
            self._process.stdin.flush()
            answer = json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            self._close()
            raise HubError("The scanner's process ended unexpectedly. It is started again.") from None
        if "error" in answer:
            raise HubError(answer["error"])
        return bool(answer["new_stores"])

    def _close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            with suppress(OSError), process:
                pass  # Leaving the block closes the pipes and reaps the process.


def main() -> None:
    asked: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=[asked], daemon=True).start()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints is no answer.
    os.nice(5)  # Pages come first.
    django.setup()
    from projects.index import scanning  # Models load only once Django is set up.

    stores: set[tuple[str, str]] = set()
    while kind := asked.get():
        answer: dict[str, object] = {"new_stores": False}
        try:
            close_old_connections()  # One that a restart of the database ended is opened again.
            if kind == "scan":
                stores = scanning.store_names()
                scanning.scan()
            else:
                scanning.check_known()
                answer["new_stores"] = bool(scanning.store_names() - stores)
        except Exception as error:  # The process must outlive a full disk or a database that is away.
            if not isinstance(error, HubError | DatabaseError):
                logger.exception("The scanner failed")
            connection.close()
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


def _listen(asked: SimpleQueue[str]) -> None:
    """The input closes when the server ends. A pass can stop anywhere, as it must in a power cut."""
    with open(0, "rb", buffering=0) as questions:
        for line in questions:
            asked.put(line.decode().strip())
    os._exit(0)
