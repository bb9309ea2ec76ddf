import click

from memoryhub.cli.store import TextCommand, show, text_or_stdin, unshielded, with_tools
from memoryhub.curation.tool_text import overview
from memoryhub.curation.tools import Result, Tools
from memoryhub.runtimes.pizzapi.memory import MAX_BYTES, MAX_LINES
from memoryhub.runtimes.pizzapi.stores import INDEX


@click.group(invoke_without_command=True)
@with_tools
def command(tools: Tools) -> None:
    """Show a project's PizzaPi memory, as /memory does, or change it."""
    if click.get_current_context().invoked_subcommand is None:
        show(overview(tools) + "\n")


@command.command("list")
@with_tools
def list_files(tools: Tools) -> None:
    """Show each file's size, and the part of the index that loads."""
    show(overview(tools) + "\n")


@command.command()
@click.argument("file", default=INDEX)
@with_tools
def read(tools: Tools, file: str) -> None:
    """Print a topic, or the whole index."""
    show(tools.memory_read(file)["content"])


@command.command(cls=TextCommand)
@click.argument("summary")
@click.option("--detail", help="A longer explanation, kept out of the index; - reads stdin. Needs --topic.")
@click.option("--topic", help="The file that takes the detail.")
@with_tools
def save(tools: Tools, summary: str, detail: str | None, topic: str | None) -> None:
    """Add a one-line fact to the index."""
    result = tools.memory_save(text_or_stdin(summary), detail and text_or_stdin(detail), topic)
    cap, where = result["cap"], result.get("wroteTopic")
    used = f"{cap['lines']} of {MAX_LINES} lines and {cap['bytes']:,} of {MAX_BYTES:,} bytes"
    _report(f"Saved{f', with the detail in {where}' if where else ''}. The index uses {used}.", result)
    if topic and not where:
        click.echo("The topic was not used, because there is no --detail.", err=True)


@command.command(cls=TextCommand)
@click.argument("topic")
@click.argument("text")
@with_tools
def append(tools: Tools, topic: str, text: str) -> None:
    """Add TEXT to the end of a topic; - reads stdin."""
    result = tools.memory_append(unshielded(topic), text_or_stdin(text))
    _report(f"Appended to {result['appended']}.", result)


@command.command(cls=TextCommand)
@click.argument("file")
@click.argument("old")
@click.argument("new")
@with_tools
def edit(tools: Tools, file: str, old: str, new: str) -> None:
    """Replace OLD, which must occur once in FILE, with NEW."""
    result = tools.memory_edit(unshielded(file), unshielded(old), unshielded(new))
    _report(f"Edited {result['edited']}.", result)


def _report(message: str, result: Result) -> None:
    show(message + "\n")
    if "warn" in result:
        click.echo(result["warn"], err=True)
