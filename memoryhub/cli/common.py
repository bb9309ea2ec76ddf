"""Options and output that several commands share."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from memoryhub.files.source import Disk
from memoryhub.runtimes.pizzapi.keys import default_home
from memoryhub.runtimes.pizzapi.stores import find_home

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True)


def _pairs(ctx: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair[1:] for pair in pairs):
        raise click.BadParameter("it takes NAME=VALUE")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


pizzapi_homes_option = click.option(
    "--pizzapi-home",
    "pizzapi_homes",
    type=FOLDER,
    multiple=True,
    help="Another PizzaPi home to read stores from, besides ~/.pizzapi. Repeatable.",
)
allowed_roots_option = click.option(
    "--allow-root",
    "allowed",
    type=FOLDER,
    multiple=True,
    help="A folder that every project may load files from. Repeatable.",
)
env_option = click.option(
    "--env",
    metavar="K=V",
    multiple=True,
    callback=_pairs,
    help="A value in the daemon's environment. Repeatable.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

_REDRAW_SECONDS = 0.1

Progress = Callable[[str, int, int | None], None]


def all_homes(named: tuple[str, ...]) -> list[str]:
    """The user's own PizzaPi home, then each named one."""
    disk = Disk()
    return list(dict.fromkeys([disk.resolve(default_home()), *(find_home(disk, home) for home in named)]))


def write_exactly(text: str) -> None:
    """Print UTF-8 whatever the locale, adding and translating nothing."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode("utf-8", "surrogateescape"))
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Yields `report(step, done, total)`, which draws on a terminal's stderr and is silent elsewhere."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield lambda step, done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn())
    # Redrawn by the caller's reports and not by a thread, since the caller may fork.
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Starting", total=None)
        drawn, shown = 0.0, ""

        def report(step: str, done: int, total: int | None) -> None:
            nonlocal drawn, shown
            if due := step != shown or time.monotonic() - drawn > _REDRAW_SECONDS:
                drawn, shown = time.monotonic(), step
            bar.update(task, description=step, completed=done, total=total, refresh=due)

        yield report
