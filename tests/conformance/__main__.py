"""Compares MemoryHub with the makers' own releases. See docs/conformance.md."""

import importlib
import random
import shlex
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click

from tests.conformance.common import CannotRun, isolated

RUNTIMES = ("pizzapi", "digitorn", "claude-code", "codex", "gemini")
AGREES, DIFFERS, COULD_NOT_RUN = range(3)


@click.command()
@click.argument("runtime", type=click.Choice(RUNTIMES), required=False)
@click.option("--seed", type=int, help="Repeats a run's random cases. Default: a fresh one.")
@click.option("--cases", type=click.IntRange(0), default=100, show_default=True, help="Random cases to make.")
@click.option("--version", help="The release to install. Default: the one that MemoryHub models.")
@click.option(
    "--scratch",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keeps the releases and the cases here. Default: a temporary folder.",
)
def main(
    runtime: str | None, seed: int | None, cases: int, version: str | None, scratch: Path | None
) -> None:
    """Compare MemoryHub with the real runtimes. Exit 1 on a difference, and 2 if one could not run."""
    if version and not runtime:
        raise click.UsageError("--version needs the name of a runtime.")
    seed = random.randrange(10**6) if seed is None else seed
    with ExitStack() as stack:
        folder = scratch or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="conformance-")))
        names = [runtime] if runtime else RUNTIMES
        sys.exit(max(check(name, folder.resolve() / name, version, seed, cases) for name in names))


def check(runtime: str, scratch: Path, version: str | None, seed: int, count: int) -> int:
    compared, different = Counter[str](), Counter[str]()
    try:
        module = importlib.import_module(f"tests.conformance.{runtime.replace('-', '_')}")
        version = version or module.VERSION
        click.echo(f"{runtime} {version}, seed {seed}")
        isolated([])  # Refuse before anything is downloaded.
        scratch.mkdir(parents=True, exist_ok=True)
        for group, name, difference in module.compare(scratch, version, seed, count):
            compared[group] += 1
            if difference:
                different[group] += 1
                click.echo(f"DIFFERENT {group}: {name}\n    " + difference.replace("\n", "\n    "))
        if not compared:
            raise CannotRun("nothing was compared.")
        status = DIFFERS if different else AGREES
    except Exception as error:
        if not isinstance(error, CannotRun | OSError):
            traceback.print_exc()  # A fault in the check itself must not pass for a difference.
        click.echo(f"Could not check {runtime}: {error}", err=True)
        status = COULD_NOT_RUN
    for group, total in compared.items():
        click.echo(f"  {group:<28}{total - different[group]:>6} of {total} agree")
    if different:
        options = f"--version {shlex.quote(str(version))} --seed {seed} --cases {count} --scratch DIR"
        click.echo(f'To replay, and keep the files in DIR: make conformance ARGS="{runtime} {options}"')
    return status


if __name__ == "__main__":
    main(prog_name="python -m tests.conformance")
