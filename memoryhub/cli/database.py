"""Starting Django for the commands that use the database."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from memoryhub.cli import Failure


@contextmanager
def database(*, any_key: bool = False) -> Iterator[None]:
    """Set Django up, migrate, and report a database's failure by its cause."""
    import django
    from django.conf import settings
    from django.db import Error

    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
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
    from projects.checkouts import folders
    from projects.models import Folder

    kinds = (Folder.Kind.WORKSPACES, Folder.Kind.PIZZAPI_HOME, Folder.Kind.ALLOWED_ROOT)
    for kind, named in zip(kinds, (paths, pizzapi_homes, allowed_roots), strict=True):
        for path in named:
            folders.register(path, kind)
