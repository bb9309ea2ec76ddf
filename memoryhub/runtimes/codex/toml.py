"""TOML as Codex reads it: version 1.1, with the CRLFs inside a string kept."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING = r'''"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}|\'\'\'[\s\S]*?'{3,5}|"(?:[^"\\]++|\\.)*+"|'[^']*+\''''
_TOKEN = rf"{_STRING}|#[^\r\n]*+|[\[\]{{}}\n]"
_FIRST_KEY = rf"[\[ \t]*+({_STRING}|[\w-]++)"
# A backslash that ends a line swallows the white space after it.
_ESCAPE_OR_CRLF = r"\\[ \t]*+\r?\n[ \t\r\n]*+|\\.|\r\n"


class Invalid(ValueError):
    def __init__(self, line: int | None) -> None:
        self.line = line


class Statement(NamedTuple):
    line: int
    text: str  # Without the comment that ends it.


def parse(text: str) -> dict[str, Any]:
    import tomli  # Most workspaces have no settings to read.

    try:
        values = tomli.loads(text)
        return tomli.loads(re.sub(_TOKEN, _with_cr_escaped, text)) if "\r\n" in text else values
    except (ValueError, RecursionError) as error:
        raise Invalid(getattr(error, "lineno", None)) from None


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _with_cr_escaped(found: re.Match[str]) -> str:
    """Python's parser would turn each CRLF of a string into LF."""
    token = found[0]
    if "\r\n" not in token:
        return token
    body = re.sub(r"\A\r?\n", "", token[3:-3])
    if token.startswith("'"):
        return quoted(body)
    escaped = re.sub(_ESCAPE_OR_CRLF, lambda each: r"\r\n" if each[0] == "\r\n" else each[0], body)
    return f'"""\n{escaped}"""'


def first_statements(text: str) -> dict[str, Statement]:
    """For each top-level key of a valid text, the assignment or table header that first names it."""
    found: dict[str, Statement] = {}
    seen, in_table = set(), False
    for statement in _statements(text):
        is_header = statement.text.startswith("[")
        in_table = in_table or is_header
        key = re.match(_FIRST_KEY, statement.text) if is_header or not in_table else None
        if key and key[1] not in seen:
            seen.add(key[1])
            [name] = parse(f"{key[1]} = 0") if key[1][0] in "\"'" else [key[1]]
            found.setdefault(name, statement)
    return found


def _statements(text: str) -> Iterator[Statement]:
    start, end, line, depth = 0, None, 1, 0
    for token in re.finditer(_TOKEN, text + "\n"):
        mark = text[token.start() : token.start() + 1] or "\n"
        depth += (mark in "[{") - (mark in "]}")
        if mark == "#" and not depth:
            end = token.start()
        elif mark == "\n" and not depth:
            yield Statement(line, text[start : token.start() if end is None else end].strip())
            line += text.count("\n", start, token.end())
            start, end = token.end(), None
