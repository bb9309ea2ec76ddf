"""The tools' names and arguments, as callers spell them. The names are PizzaPi's; the words are ours."""

import json
from typing import Any, NamedTuple

from memoryhub.files.errors import HubError


class ToolError(HubError):
    """A tool's negative answer: one of the runtime's errors, or a bad argument."""


class Argument(NamedTuple):
    name: str
    about: str
    required: bool = True


class Signature(NamedTuple):
    about: str
    arguments: tuple[Argument, ...] = ()  # In the order of the method's parameters.


_FILE = Argument("file", "MEMORY.md for the index, or the name of a topic.")

SIGNATURES = {
    "memory_save": Signature(
        "Add one line to this project's memory index, which every later session starts with. "
        "Put anything longer in detail, and name a topic for it.",
        (
            Argument("summary", "The fact, in one line."),
            Argument("detail", "A longer explanation, kept out of the index. Needs topic.", required=False),
            Argument("topic", "The file that takes the detail, such as auth.", required=False),
        ),
    ),
    "memory_append": Signature(
        "Add text to the end of a topic, creating it if need be. Topics are read only on request.",
        (Argument("topic", "The topic's name, such as auth."), Argument("text", "The Markdown to add.")),
    ),
    "memory_edit": Signature(
        "Correct or remove something in memory by swapping one exact snippet for another.",
        (
            _FILE,
            Argument("oldText", "The snippet. It must occur once in the file, letter for letter."),
            Argument("newText", "What takes its place, taken literally. Empty removes the snippet."),
        ),
    ),
    "memory_read": Signature("Return the whole of one memory file, however long it is.", (_FILE,)),
    "memory_list": Signature("Return each memory file's size, and the part of the index that loads."),
    "recap": Signature(
        "Record where the work stands, for whoever picks it up next.",
        (Argument("summary", "What is done and what comes next."),),
    ),
    "latest_recap": Signature("Return the last recap that was recorded."),
}


def values_for(name: str, arguments: object) -> list[str | None]:
    """Check a call that came as JSON, and put its arguments in order."""
    if name not in SIGNATURES:
        raise ToolError(f"no such tool: {name!r}; the tools are {', '.join(SIGNATURES)}")
    if not isinstance(arguments, dict):
        raise ToolError("arguments must be a JSON object")
    expected = SIGNATURES[name].arguments
    names = [argument.name for argument in expected]
    # Ignoring a misspelt `detail` would drop the caller's text.
    for given in arguments:
        if given not in names:
            raise ToolError(f"{name} has no argument {given!r}; it takes {', '.join(names) or 'none'}")
    for argument in expected:
        value = arguments.get(argument.name)
        if value is None and argument.required:
            raise ToolError(f"{argument.name} required")
        if value is not None and not isinstance(value, str):
            raise ToolError(f"{argument.name} must be a string")
    return [arguments.get(name) for name in names]


def as_json(result: dict[str, Any]) -> str:
    """Compact, as the runtime sends it."""
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))
