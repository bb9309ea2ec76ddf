"""Starting Django for the commands that use the database."""

import atexit
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memoryhub.cli import Failure
from memoryhub.cli.common import named_homes


@contextmanager
def database(*, any_key: bool = False) -> Iterator[None]:
    """Set Django up, migrate, and report a database's failure by its cause."""
    import django
    from django.conf import settings
    from django.db import Error, connections

    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
    atexit.register(connections.close_all)  # So that SQLite folds its log into the database.
    from projects.database import starting

    try:
        starting.migrate()
        if not any_key:
            starting.require_shared_key()
        yield
    except Error as error:
        cause = " ".join(str(error).split())
        stop = "" if cause.endswith((".", "?")) else "."
        raise Failure(f"The {settings.DATABASE_LABEL} cannot be used: {cause}{stop}") from None


def register(paths: Iterable[str], pizzapi_homes: Iterable[str], allowed_roots: Iterable[str]) -> None:
    from memoryhub.runtimes.registry import STORE_KINDS
    from projects.checkouts import folders
    from projects.models.hub import Folder, home_kind

    homes = {home_kind(STORE_KINDS[area]): named for area, named in named_homes(pizzapi_homes).items()}
    for kind, named in {
        Folder.Kind.WORKSPACES: paths,
        **homes,
        Folder.Kind.ALLOWED_ROOT: allowed_roots,
    }.items():
        for path in named:
            folders.register(path, kind)
