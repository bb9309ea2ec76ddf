import os

import click

from memoryhub.cli import Failure
from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.pizzapi.keys import session_root


@click.command()
@click.argument("path")
@click.option("--literal", is_flag=True, help="Take PATH as the root, exactly as spelled.")
def command(path: str, literal: bool) -> None:
    """Print the key of the project that a PizzaPi session started in PATH belongs to."""
    if not literal and not os.path.isdir(path):
        raise Failure(f"{path} is not a folder. For the key of a path that is not here, add --literal.")
    click.echo(key_of(path if literal else session_root(path)))
