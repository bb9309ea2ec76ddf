"""Paths as Node works them out: by their spelling, with links left in place."""

import os
import re
from contextlib import suppress
from urllib.parse import unquote

_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})")


def plain(path: str) -> str:
    """Of an absolute path. Python keeps two leading slashes, and Node does not."""
    return os.path.normpath("/" + path.lstrip("/"))


def under(folder: str, name: str) -> str:
    """Where Gemini looks for a context file. An absolute name is looked for in the folder too."""
    return plain(f"{folder}/{name}").replace("\\", "/")


def percent_decoded(path: str) -> str:
    """Gemini decodes a path before it asks where that really leads. One bad escape keeps all of them."""
    if "%" in path and not _BAD_ESCAPE.search(path):
        with suppress(UnicodeError):
            return unquote(path, errors="strict")
    return path


def utf16_order(path: str) -> bytes:
    return path.encode("utf-16-be", "surrogatepass")
