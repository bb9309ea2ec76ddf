"""Printing a preview. Stdout gets the prompt and nothing else."""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any

import click

from memoryhub.audit.visible import visible
from memoryhub.cli import Failure
from memoryhub.cli.common import write_exactly
from memoryhub.files.paths import printable
from memoryhub.runtimes.prompt import Fate, Prompt, text_of

whole_option = click.option("--whole", is_flag=True, help="Print the whole system prompt, with placeholders.")


def show(
    prompt: Prompt, fields: dict[str, Any], *, whole: bool, as_json: bool, notes: Iterable[str] = ()
) -> None:
    # A file that could not be read leaves nothing exact to print.
    for candidate in prompt.candidates:
        if candidate.fate is Fate.UNKNOWN and candidate.problem and os.path.isabs(candidate.path):
            raise Failure(printable(f"{candidate.path} {candidate.reason}."))
    if as_json:
        fields |= {"truncated": prompt.truncated, "exact": prompt.exact, "unknowns": prompt.unknowns}
        click.echo(json.dumps(fields | ({"whole": text_of(prompt.whole)} if whole else {})))
    else:
        text = text_of(prompt.whole) if whole else prompt.text
        write_exactly(text)
        if text and not text.endswith("\n") and sys.stdout.isatty() and sys.stderr.isatty():
            click.echo(err=True)  # Or what follows would read as the end of the prompt.
    say(prompt, notes)


def say(prompt: Prompt, notes: Iterable[str]) -> None:
    for note in (*(f"Not exact: {unknown}" for unknown in prompt.unknowns), *notes):
        click.echo(visible(printable(note)), err=True)
