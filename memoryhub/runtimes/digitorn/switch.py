"""Changing `project_memory` in a manifest's text, and no other byte."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.dialect import Block, ExactLoader, parse
from memoryhub.runtimes.prompt import Location

_KEY = "project_memory"
_PLAIN = re.compile(r"auto|[A-Za-z_.][\w./-]*\.(md|markdown|txt)", re.ASCII)


def with_memory_setting(path: str, data: bytes, value: str) -> bytes:
    """Each way of editing is tried until one parses to the old document plus the new value."""
    before = parse(path, data)
    if not isinstance(before, Block):
        raise Rejected(Location(path, 1), "its top level must be a mapping")
    holders = [name for name in ("runtime", "execution") if isinstance(before.get(name), Block)]
    holder = next((name for name in holders if _KEY in before[name]), "runtime")
    block = before[holder] if holder in holders else {}
    if block.get(_KEY, "auto") == value:
        return data
    wanted = {**before, holder: {**block, _KEY: value}}
    text = data.decode()
    for edited in _edits(text, holder, _scalar(value)):
        try:
            if _same(parse(path, edited.encode()), wanted):
                return edited.encode()
        except Rejected:
            continue
    reason = "project_memory cannot be changed here without changing other settings; edit the file by hand"
    raise Rejected(Location(path, before.lines.get(holder)), reason)


def _scalar(value: str) -> str:
    if _PLAIN.fullmatch(value):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).rstrip("\n")


def _same(left: Any, right: Any) -> bool:
    """Equality for which `.nan` equals itself."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(_same(left[key], right[key]) for key in left)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return bool(left == right or (left != left and right != right))


def _edits(text: str, holder: str, scalar: str) -> Iterator[str]:
    top = yaml.compose(text, ExactLoader)
    assert isinstance(top, yaml.MappingNode)
    newline = "\r\n" if "\r\n" in text else "\n"
    setting = f"{_KEY}: {scalar}"

    def spliced(start: int, end: int, new: str) -> str:
        return text[:start] + new + text[end:]

    holder_key, block = _last_pair(top, holder)
    if isinstance(block, yaml.MappingNode):
        key, old = _last_pair(block, _KEY)
        if key and old:
            start = old.start_mark.index
            end = start + len(text[start : old.end_mark.index].rstrip())
            if start == end:
                yield spliced(start, end, f" {scalar}")
            elif start > key.start_mark.index:
                yield spliced(start, end, scalar)
            if alias := re.compile(r"\s*:\s*(\*[^\s,\]}]+)").match(text, key.end_mark.index):
                yield spliced(*alias.span(1), scalar)
        elif block.value:
            first = block.value[0][0].start_mark
            if holder_key and not block.flow_style and _follows_a_comment(text, first.index):
                at = _line_end(text, holder_key.end_mark.index)
                yield spliced(at, at, newline + " " * first.column + setting)
            separator = ", " if block.flow_style else newline + " " * first.column
            yield spliced(first.index, first.index, setting + separator)
        else:
            yield spliced(block.end_mark.index - 1, block.end_mark.index - 1, setting)
        return
    if holder_key and block:  # An empty `runtime:`.
        at = _line_end(text, holder_key.end_mark.index)
        yield spliced(at, at, f"{newline}{' ' * holder_key.start_mark.column}  {setting}")
        return
    _, app = _last_pair(top, "app")
    nested = isinstance(app, yaml.MappingNode) and app.value and not app.flow_style
    for key, _ in reversed(top.value):
        margin, at = " " * key.start_mark.column, key.start_mark.index
        if top.flow_style:
            yield spliced(at, at, f'"runtime": {{{setting}}}, ')
            continue
        indent = " " * app.value[0][0].start_mark.column if app and nested else margin + "  "
        lines = f"runtime:{newline}{indent}{setting}{newline}"
        # Before the last block, unless a comment above that block would be parted from it.
        if _follows_a_comment(text, at) and text.endswith("\n"):
            yield text + margin + lines
        yield spliced(at, at, lines + margin)


def _line_end(text: str, at: int) -> int:
    ending = re.compile(r"[\r\n]").search(text, at)
    return ending.start() if ending else len(text)


def _follows_a_comment(text: str, at: int) -> bool:
    line_above = text[:at].rpartition("\n")[0].rpartition("\n")[2]
    return line_above.lstrip().startswith("#")


def _last_pair(mapping: yaml.MappingNode, name: str) -> tuple[yaml.Node | None, yaml.Node | None]:
    return next(((key, value) for key, value in reversed(mapping.value) if key.value == name), (None, None))
