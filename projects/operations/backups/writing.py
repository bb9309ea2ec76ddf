"""Writing a backup while the hub runs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.conf import settings
from django.db import Error, connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from memoryhub import __version__
from memoryhub.config import SQLITE_FILE
from memoryhub.files.errors import HubError
from projects.operations.backups import archive

_ROWS_AT_ONCE = 50  # A blob can have megabytes.


def back_up(path: Path) -> archive.Manifest:
    if path.exists() and not path.is_file():
        raise HubError(f"{path} is not a regular file. Name a file for the backup.")
    if path.parent == settings.DATA_DIR and path.name.startswith((SQLITE_FILE, "secret-key")):
        raise HubError(f"{path} is one of the hub's own files. Name another for the backup.")
    with (
        replacing(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as zipped,
        _snapshot(),
    ):
        loader = MigrationLoader(connection)
        if unknown := sorted(set(loader.applied_migrations) - set(loader.disk_migrations)):
            raise HubError(
                f"A later release has migrated this database ({unknown[0][1]}). Back up with that."
            )
        manifest = archive.Manifest(
            format=archive.FORMAT,
            version=archive.VERSION,
            release=__version__,
            created_at=timezone.now(),
            migrations=sorted(loader.applied_migrations),
            tables={name: _write(zipped, name, model) for name, model in archive.models_in(apps).items()},
        )
        zipped.writestr(archive.SECRET_KEY, settings.SECRET_KEY)
        zipped.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which takes the path once it is whole and on the disk."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".memoryhub-", suffix=".part")
        try:
            with open(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise HubError(f"{path} cannot be written: {error.strerror}.") from None


@contextmanager
def _snapshot() -> Iterator[None]:
    """Every read sees the same moment. Unlike `transaction.atomic`, it keeps no writer waiting."""
    mode = "DEFERRED" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {mode}")
        try:
            yield
        finally:
            with suppress(Error):
                cursor.execute("ROLLBACK")


def _write(zipped: ZipFile, name: str, model: type[Model]) -> archive.Table:
    fields = archive.fields_of(model)
    table = archive.Table(columns=list(fields), rows=0)
    rows = model._base_manager.order_by("pk").values_list(*(field.attname for field in fields.values()))
    with zipped.open(archive.member_for(name), "w", force_zip64=True) as member:
        for row in rows.iterator(_ROWS_AT_ONCE):
            member.write(archive.encode(row))
            table.rows += 1
    return table
