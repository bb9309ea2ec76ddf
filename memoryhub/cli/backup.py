import signal
import sys
from pathlib import Path

import click

from memoryhub.cli.database import database


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, resolve_path=True, path_type=Path))
def command(file: Path) -> None:
    """Write the hub's database and secret key to FILE. The hub may be running."""
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # Removes the partial file.
    with database():
        from django.conf import settings

        from projects.operations.backups.writing import back_up

        manifest = back_up(file)
    click.echo(f"Wrote {manifest.rows:,} rows of the {settings.DATABASE_LABEL} to {file}.")
