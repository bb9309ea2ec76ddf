import click

from memoryhub.cli.store import TextCommand, show, text_or_stdin, with_tools
from memoryhub.curation.tool_text import last_recap
from memoryhub.curation.tools import ToolError, Tools
from memoryhub.files.text import JS_SPACE


@click.command(cls=TextCommand)
@click.argument("words", metavar="[TEXT|last|show]", nargs=-1)
@with_tools
def command(tools: Tools, words: tuple[str, ...]) -> None:
    """Record where the work stands, or show the latest recap.

    TEXT is saved; - reads it from stdin. `last`, `show` and no argument print the latest recap.
    """
    if words in ((), ("last",), ("show",)):
        show(last_recap(tools) + "\n")
        return
    text = " ".join(map(text_or_stdin, words))
    if not text.strip(JS_SPACE):  # Most likely an unset shell variable.
        raise ToolError("The recap is empty, and would hide the one before it. Nothing was saved.")
    tools.recap(text)
    show("Recap saved.\n")
