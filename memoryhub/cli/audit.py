"""The audit on the command line. It needs no database, and leaves no state behind."""

import gc
from typing import Any

import click

from memoryhub.audit.scanner import loading_meanwhile
from memoryhub.cli.common import (
    FOLDER,
    allowed_roots_option,
    counted_option,
    env_option,
    fail_on_option,
    homes_option,
    pizzapi_homes_option,
)

_FILE = click.Path(exists=True, dir_okay=False)
_NEW_OBJECTS_PER_COLLECTION = 50_000


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=FOLDER)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "sarif", "csv"]),
    default="text",
    show_default=True,
    help="How to print the findings.",
)
@fail_on_option
@click.option("--baseline", type=_FILE, help="Leave out the findings that this file holds.")
@click.option(
    "--write-baseline", type=click.Path(dir_okay=False), help="Accept every finding into this file."
)
@click.option(
    "--config",
    "policy_path",
    type=_FILE,
    help="A TOML file that sets rules' severities, excludes paths, and says which runtime an app is for.",
)
@counted_option
@pizzapi_homes_option
@homes_option
@allowed_roots_option
@click.option("--daemon-cwd", type=FOLDER, help="The folder where Digitorn's daemon is started.")
@env_option
def command(**options: Any) -> None:
    """Check what agents load in every workspace under each PATH.

    Exits 1 for findings, and 2 if the audit could not run, or is incomplete.
    """
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    try:
        # The scanner takes as long to load as the imports and the search together.
        with loading_meanwhile() as loading:
            from memoryhub.cli.auditing import run

            run(loading, **options)
    finally:
        gc.set_threshold(*usual)
