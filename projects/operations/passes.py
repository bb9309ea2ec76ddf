"""The process that makes the scanner's passes. In the server's own, they would hold up its pages."""

import json
import logging
import os
import threading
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
        self._worker = workers.Worker(__name__)

    def scan(self) -> None:
        self._ask("scan")

    def check(self) -> bool:
        """Whether a store has appeared since the last scan."""
        return self._ask("check")

    def _ask(self, kind: Literal["scan", "check"]) -> bool:
        try:
            answer = self._worker.ask(kind)
        except workers.Silent:
            raise HubError("The scanner's process ended unexpectedly. It is started again.") from None
        if "error" in answer:
            raise HubError(answer["error"])
        return bool(answer["new_stores"])


def main() -> None:
    asked: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=[asked], daemon=True).start()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints is no answer.
    os.nice(5)  # Pages come first.
    django.setup()
    # Models load only once Django is set up.
    from projects.edits import steps
    from projects.index import scanning

    stores: set[tuple[str, str]] = set()
    while kind := asked.get():
        answer: dict[str, object] = {"new_stores": False}
        try:
            close_old_connections()  # One that a restart of the database ended is opened again.
            steps.settle_interrupted()
            if kind == "scan":
                stores = scanning.store_names()
                scanning.scan(is_routine=True)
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
            asked.put(json.loads(line))
    os._exit(0)
