"""Replacing a hub with a backup, wholly or not at all."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

from memoryhub.files.errors import HubError
from projects.database.locks import Lock
from projects.index import search
from projects.models import KeyFingerprint, Remote, ScanStatus, SetupLink
from projects.operations.backups import archive
from projects.operations.backups.writing import replacing
from projects.operations.tasks import queue

_ROWS_AT_ONCE = 50
_WORKER_ENDS_SECONDS = 2  # A server's own ends a moment after the server.
_MADE_BY_STARTING = (KeyFingerprint, ScanStatus, SetupLink)
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, ValidationError, RuntimeError)


def restore(path: Path, *, replace: bool = False) -> archive.Manifest:
    with (
        _reading(path) as zipped,
        Lock("scanner") as scanner,
        Lock(queue.ALL_WORKERS) as workers,
        Lock("migrate") as migrating,
    ):
        if not scanner.take():
            raise HubError("A server is running on this hub. Stop every one first; nothing was changed.")
        if not workers.take_within(_WORKER_ENDS_SECONDS):
            raise HubError("A worker is running on this hub. Stop every one first; nothing was changed.")
        migrating.wait()
        if not replace and _has_data():
            raise HubError("This hub is not empty. To discard what it holds, add --replace.")
        manifest = _manifest(zipped)
        models = _checked_models(zipped, manifest)
        key = zipped.read(archive.SECRET_KEY).decode()
        if (os.environ.get("MEMORYHUB_SECRET_KEY") or key) != key:
            raise HubError(
                "MEMORYHUB_SECRET_KEY is not the backup's key, on which its hashes depend. Unset it, or "
                f"set it to the archive's {archive.SECRET_KEY}; nothing was changed."
            )
        with replacing(settings.DATA_DIR / "secret-key") as key_file:
            key_file.write(key.encode())
            key_file.flush()  # A full disk must show before the database changes.
            _rebuild(zipped, manifest, models)
    return manifest


@contextmanager
def _reading(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as zipped:
            yield zipped
    except (*_DAMAGE, DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise HubError(
            f"{path} is damaged, or not a MemoryHub backup: {cause}. Nothing was changed."
        ) from None


def _has_data() -> bool:
    models: list[type[Model]] = [User, Group, *apps.get_app_config("projects").get_models()]
    return any(model._base_manager.exists() for model in models if model not in _MADE_BY_STARTING)


def _manifest(zipped: ZipFile) -> archive.Manifest:
    fields = json.loads(zipped.read(archive.MANIFEST))
    if fields["format"] != archive.FORMAT:
        raise ValueError("its manifest names another format")
    known = MigrationLoader(None).graph.nodes
    if fields["version"] > archive.VERSION or any(tuple(name) not in known for name in fields["migrations"]):
        raise HubError(f"This backup is from a later MemoryHub ({fields['release']}). Upgrade, then restore.")
    return archive.Manifest.model_validate(fields)


def _checked_models(zipped: ZipFile, manifest: archive.Manifest) -> dict[str, type[Model]]:
    """The models as they were at the backup. Reading a member to its end verifies its checksum."""
    models = archive.models_in(MigrationLoader(None).project_state(manifest.migrations).apps)
    for name in sorted({*models, *manifest.tables}):
        table = manifest.tables.get(name)
        if not table or name not in models or set(table.columns) != set(archive.fields_of(models[name])):
            raise ValueError(f"the table {name} is not as its migrations define it")
        if sum(1 for _ in _rows(zipped, table, models[name])) != table.rows:
            raise ValueError(f"the table {name} does not have its {table.rows:,} rows")
    return models


def _rows(zipped: ZipFile, table: archive.Table, model: type[Model]) -> Iterator[list[Any]]:
    fields = [archive.fields_of(model)[column] for column in table.columns]
    with zipped.open(archive.member_for(model._meta.db_table)) as member:
        for line in member:
            values = zip(fields, archive.decode(line, fields), strict=True)
            yield [field.get_db_prep_save(value, connection) for field, value in values]


def _rebuild(zipped: ZipFile, manifest: archive.Manifest, models: dict[str, type[Model]]) -> None:
    """Make the tables as they were, fill them, and migrate them to this release, in one transaction."""
    # SQLite changes tables only while it leaves foreign keys unchecked, which is set outside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        _drop_tables()
        executor = MigrationExecutor(connection)
        graph = executor.loader.graph
        order = dict.fromkeys(step for target in manifest.migrations for step in graph.forwards_plan(target))
        executor.migrate(manifest.migrations, plan=[(graph.nodes[step], False) for step in order])
        connection.check_constraints()  # On PostgreSQL, this also defers again those that were just added.
        with connection.cursor() as cursor:
            # A migration may have added rows, which the backup has too.
            for statement in connection.ops.sql_flush(no_style(), list(models)):
                cursor.execute(statement)
            for name, table in manifest.tables.items():
                columns = ", ".join(map(connection.ops.quote_name, table.columns))
                slots = ", ".join(["%s"] * len(table.columns))
                insert = f"INSERT INTO {connection.ops.quote_name(name)} ({columns}) VALUES ({slots})"
                rows = _rows(zipped, table, models[name])
                while batch := list(islice(rows, _ROWS_AT_ONCE)):  # Raw, or `auto_now` would stamp them.
                    cursor.executemany(insert, batch)
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
                cursor.execute(statement)
        executor = MigrationExecutor(connection, _check_before_migration)
        executor.migrate(executor.loader.graph.leaf_nodes())
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)  # For its signals.
        KeyFingerprint.objects.all().delete()  # The next start notes the backup's key.
        Remote.objects.followed().update(due_at=timezone.now())  # A backup has no copies of repositories.


def _check_before_migration(action: str, *details: object) -> None:
    """PostgreSQL alters no table while the checks of rows that an earlier migration changed are pending."""
    if action == "apply_start" and connection.vendor == "postgresql":
        connection.check_constraints()


def _drop_tables() -> None:
    tables = [*archive.models_in(apps), MigrationRecorder.Migration._meta.db_table]
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        for table in [search.INDEX_TABLE, *tables] if is_sqlite else tables:
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{'' if is_sqlite else ' CASCADE'}")
