import json

import click

from memoryhub.cli.common import write_exactly
from memoryhub.cli.store import text_or_stdin, with_tools
from memoryhub.curation.tool_calls import SIGNATURES, as_json
from memoryhub.curation.tools import ToolError, Tools


@click.command()
@click.argument("name", metavar="NAME", type=click.Choice(list(SIGNATURES)))
@click.option("--args", metavar="JSON", default="{}", help="The arguments, as an object; - reads stdin.")
@with_tools
def command(tools: Tools, name: str, args: str) -> None:
    """Run one of PizzaPi's memory tools, and print its JSON result.

    NAME is memory_save, memory_append, memory_edit, memory_read, memory_list, recap or latest_recap.
    A tool's error is printed as {"error": …}, with exit 1.
    """
    try:
        arguments = json.loads(text_or_stdin(args))
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}", param_hint="--args") from None
    try:
        write_exactly(as_json(tools.call(name, arguments)) + "\n")
    except ToolError as error:
        write_exactly(as_json({"error": str(error)}) + "\n")
        raise SystemExit(1) from None
