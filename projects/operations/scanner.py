"""The background thread that times the scanner's passes. Of several server processes, one runs it."""

import logging
import threading
import time
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection

from memoryhub.files.errors import HubError
from projects.database import retention
from projects.database.locks import Lock
from projects.index import scanning
from projects.models import ScanStatus
from projects.operations.passes import Passes
from projects.report import sending
from projects.webhooks import delivering

logger = logging.getLogger(__name__)
_POLL_SECONDS = 0.25
_STANDBY_SECONDS = 1
_CHECK_SECONDS = 3
_REST_FACTOR = 5  # Rest this many times as long as a pass took, so that a large fleet costs little CPU.


def start() -> None:
    with suppress(DatabaseError):  # Before the first page, which would call an old index current.
        ScanStatus.report(requested=True)
    threading.Thread(target=_run, name="scanner", daemon=True).start()
    delivering.start()  # In a thread of its own, so that a slow receiver never delays a scan.


def request_scan() -> None:
    """Have the scanner scan soon, or scan now if there is none."""
    with Lock("scanner") as lock:
        if lock.take():
            scanning.scan()
        else:
            ScanStatus.report(requested=True)


def _run() -> None:
    with Lock("scanner") as lock:
        next_scan = next_check = next_prune = 0.0
        leads = False
        passes = Passes()
        while True:
            started = time.monotonic()
            try:
                close_old_connections()  # One that a restart of the database ended is opened again.
                led, leads = leads, lock.take()
                if not leads:
                    time.sleep(_STANDBY_SECONDS)
                elif not led:
                    ScanStatus.report(requested=True)
                elif started >= next_scan or ScanStatus.current().requested:
                    passes.scan()
                    next_scan = _after(started, settings.SCAN_SECONDS)
                    next_check = time.monotonic() + _CHECK_SECONDS
                elif started >= next_prune:
                    next_prune = started + retention.EVERY_SECONDS
                    retention.prune()
                elif started >= next_check:
                    if passes.check():
                        next_scan = 0.0
                    else:  # The index is as fresh as it gets.
                        sending.send_if_due()
                    next_check = _after(started, _CHECK_SECONDS)
            except Exception as error:  # The thread must outlive a full disk or a database that is away.
                _report_failure(error)
                time.sleep(_CHECK_SECONDS * 3)
            time.sleep(_POLL_SECONDS)


def _after(started: float, at_least: float) -> float:
    now = time.monotonic()
    return now + max(at_least, min((now - started) * _REST_FACTOR, at_least * _REST_FACTOR))


def _report_failure(error: Exception) -> None:
    logger.error("The scan failed: %s", error, exc_info=not isinstance(error, HubError | DatabaseError))
    connection.close()
    with suppress(DatabaseError):
        ScanStatus.report(requested=False, step="", problems=[f"The last scan failed: {error}"])
