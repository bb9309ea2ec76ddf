"""The fields of a rule or a subagent, read from YAML as leniently as Claude Code reads them."""

import json
import re
from typing import NamedTuple

from memoryhub.files.text import JS_SPACE

_LONGEST = 32 * 1024  # YAML is slow to parse.
_FIELD = re.compile(r"^([A-Za-z_-]++):[ \t]++([^\r\n]+)$", re.MULTILINE)
_NEEDS_QUOTES = re.compile(r"[{}\[\]*&#!|>%@`]|: ")
_NO_STRING = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0x[0-9a-fA-F]+|0o[0-7]+|\.(?:nan|NaN|NAN)"
    r"|[-+]?(?:\.(?:inf|Inf|INF)|(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]+)?)"
)
_PATHS_FIELD = re.compile(r"^paths[ \t]*:", re.MULTILINE)
_UNTIL_COMMA = re.compile(r"(?:\{[^{}]*+\}|[^,])++")


class Scoping(NamedTuple):
    patterns: tuple[str, ...] = ()  # Empty for a rule that always loads.
    is_broken: bool = False  # It has `paths:`, in YAML that cannot be parsed.
    is_exact: bool = True


def scoping_of(front_matter: str) -> Scoping:
    if "paths" not in front_matter:
        return Scoping()
    has_field = _PATHS_FIELD.search(front_matter) is not None
    if len(front_matter) > _LONGEST:
        return Scoping(is_exact=False)
    fields = fields_in(front_matter)
    if fields is None:
        return Scoping(is_broken=has_field)
    written = (
        each.strip(JS_SPACE) for text in fields.get("paths", ()) for each in _UNTIL_COMMA.findall(text)
    )
    patterns = tuple(each for each in written if each.removesuffix("/**"))
    return Scoping(() if all(each.removesuffix("/**") == "**" for each in patterns) else patterns)


def is_prose(front_matter: str) -> bool:
    """As when a file opens with a horizontal rule. It has words, and no line that could be a field."""
    lines = [line for line in front_matter.splitlines() if line.strip() and not line.startswith("#")]
    return bool(lines) and not any(re.match(r"""["']?[\w.-]+["']?[ \t]*:""", line) for line in lines)


def fields_in(front_matter: str) -> dict[str, list[str]] | None:
    """The strings of each field. None if the YAML is broken, even with its values quoted."""
    if len(front_matter) > _LONGEST:
        return None
    if (fields := _parsed(front_matter)) is not None:
        return fields
    mended = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), _FIELD.sub(_quoted, front_matter))
    return _parsed(mended)


def _quoted(field: re.Match[str]) -> str:
    key, value = field.groups()
    is_quoted = value[0] in "\"'" and value[-1] == value[0]
    if is_quoted or not _NEEDS_QUOTES.search(value):
        return field[0]
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def _parsed(text: str) -> dict[str, list[str]] | None:
    import yaml  # Slow to import.

    def strings(node: yaml.Node, seen: set[int]) -> list[str]:
        if isinstance(node, yaml.SequenceNode) and id(node) not in seen:
            seen.add(id(node))
            return [text for item in node.value for text in strings(item, seen)]
        is_string = isinstance(node, yaml.ScalarNode) and (node.style or not _NO_STRING.fullmatch(node.value))
        return [node.value] if is_string else []

    try:
        # Nodes, not values: PyYAML follows YAML 1.1, where `no` and `on` are no strings.
        top = yaml.compose(text, yaml.BaseLoader)
        pairs = top.value if isinstance(top, yaml.MappingNode) else []
        return {key.value: strings(value, set()) for key, value in pairs if isinstance(key, yaml.ScalarNode)}
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None
