"""Electing the one process, of all that share the database, that does a job."""

import fcntl
import time
from contextlib import suppress
from typing import IO, Self

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, Error, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper

_RETRY_SECONDS = 0.25


class Lock:
    """Held until its `with` block or its process ends. On PostgreSQL, a restart of the database ends it too.

    So whoever keeps it for long calls `take` before each piece of work. It belongs to one thread.
    """

    def __init__(self, job: str) -> None:
        self._job = job
        self._held = False
        self._file: IO[str] | None = None
        self._session: BaseDatabaseWrapper | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._session and self._held:
            with suppress(Error):  # Closing frees it too, but only a moment later.
                self._ask("SELECT pg_advisory_unlock(%s)")
        self._close()

    def take(self) -> bool:
        """Whether it is ours, still or from now on. It never waits, and raises if the database is away."""
        self._held = self._take_in_database() if connection.vendor == "postgresql" else self._take_file()
        return self._held

    def wait(self) -> None:
        while not self.take():
            time.sleep(_RETRY_SECONDS)

    def _take_file(self) -> bool:
        if self._file is None:
            path = settings.DATA_DIR / f"{self._job}.lock"
            if "/" in self._job:  # A kind of job with many locks has a folder for them.
                path.parent.mkdir(exist_ok=True)
            self._file = path.open("w")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _take_in_database(self) -> bool:
        attempt = "SELECT pg_try_advisory_lock(%s)"
        if self._session:
            try:
                return self._ask("SELECT %s IS NOT NULL" if self._held else attempt)
            except Error:  # The session has ended, and any lock with it.
                self._close()
        return self._ask(attempt)

    def _ask(self, sql: str) -> bool:
        from memoryhub.postgres.base import lock_key  # A hub on SQLite never loads psycopg.

        # A session of its own, since Django closes and reopens the thread's without notice.
        self._session = self._session or connections.create_connection(DEFAULT_DB_ALIAS)
        with self._session.cursor() as cursor:
            cursor.execute(sql, [lock_key(self._job)])
            return bool(cursor.fetchone()[0])

    def _close(self) -> None:
        for holder in (self._file, self._session):
            if holder:
                with suppress(Error):
                    holder.close()
        self._held, self._file, self._session = False, None, None
