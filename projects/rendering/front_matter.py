"""A file's YAML header, as a table."""

import re
import textwrap
from html import escape

import yaml

MAX_CHARS = 16 * 1024

# Prose between two rules is not front matter: that starts with a key or a comment, straight away.
_HEADER = re.compile(r"---[ \t]*\n(?=#|[^\n]*:)(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)


def split(text: str) -> tuple[str, str]:
    """The header's HTML, and the Markdown after it."""
    header = _HEADER.match(text)
    if not header:
        return "", text
    rows = "".join(
        f'<tr><th scope="row">{escape(key)}</th><td>{_cell(value)}</td></tr>'
        for key, value in _fields(header[1])
    )
    if rows:
        return f'<table class="front-matter"><tbody>{rows}</tbody></table>\n', text[header.end() :]
    return f'<pre class="front-matter">{escape(header[0].rstrip())}</pre>\n', text[header.end() :]


def _cell(value: str) -> str:
    return f"<pre>{escape(value)}</pre>" if "\n" in value else escape(value)


def _fields(source: str) -> list[tuple[str, str]]:
    """Values are cut from the source and never built: aliases stay unexpanded and comments stay visible."""
    if len(source) > MAX_CHARS:
        return []
    try:
        # The Python loader, because deep nesting overflows the C loader's stack.
        root = yaml.compose(source, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):  # The last two: bad escapes.
        return []
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        return []
    starts = [key.start_mark.index for key, _ in root.value]
    if source[: starts[0]].strip() or starts != sorted(set(starts)):
        return []  # A leading comment or an alias as a key has no row to go in.
    fields = []
    for (key, value), end in zip(root.value, [*starts[1:], len(source)], strict=True):
        written = source[key.end_mark.index : end].lstrip(" ").removeprefix(":")
        written = textwrap.dedent(written).strip()
        if isinstance(value, yaml.ScalarNode) and written == f"{value.style}{value.value}{value.style}":
            written = value.value
        fields.append((source[key.start_mark.index : key.end_mark.index], written))
    return fields
