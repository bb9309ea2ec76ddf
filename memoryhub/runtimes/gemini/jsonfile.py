"""Gemini's JSON files, of which some may hold comments."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source
from memoryhub.files.text import BOM, decode, line_at
from memoryhub.runtimes.prompt import Location

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]++|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
HAS_BOM, NO_OBJECT = "starts with a byte order mark", "is not a JSON object"


@dataclass(frozen=True)
class JsonFile:
    """An absent file has no values, no fault and no error."""

    path: str
    values: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    fault: str = ""  # Why Gemini cannot use it. It completes "The file …".
    fault_line: int | None = None
    error: Unreadable | None = None  # Why MemoryHub cannot tell.

    def get(self, *keys: str) -> Any:
        value: Any = self.values
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def where(self, *keys: str) -> Location:
        """The line of the last of these nested keys that is found."""
        text, start, line = without_comments(self.text), 0, None
        for key in keys:
            if found := re.compile(rf'"{re.escape(key)}"\s*:').search(text, start):
                start, line = found.end(), line_at(text, found.start())
        return Location(self.path, line)


def without_comments(text: str) -> str:
    """What remains keeps its lines."""
    if "//" not in text and "/*" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)


def read_json(source: Source, path: str, *, comments: bool = False) -> JsonFile:
    try:
        text = decode(source.read(path, MAX_MANIFEST_BYTES).data)
    except Unreadable as error:
        if error.problem is Problem.DIRECTORY:
            return JsonFile(path, fault=error.reason)
        return JsonFile(path, error=None if error.problem.stops_every_reader else error)
    if text.startswith(BOM):
        return JsonFile(path, text=text, fault=HAS_BOM, fault_line=1)
    try:
        # JSON has no NaN, and int() refuses it.
        values = json.loads(without_comments(text) if comments else text, parse_int=float, parse_constant=int)
    except ValueError as error:
        return JsonFile(path, text=text, fault="is not valid JSON", fault_line=getattr(error, "lineno", 1))
    except RecursionError:
        return JsonFile(path, text=text, error=Unreadable(path, Problem.FAILED, "it is nested too deeply"))
    if not isinstance(values, dict):
        return JsonFile(path, text=text, fault=NO_OBJECT, fault_line=1)
    return JsonFile(path, values, text)


def is_truthy(value: object) -> bool:
    """As JavaScript has it."""
    return bool(value) or isinstance(value, list | dict)
