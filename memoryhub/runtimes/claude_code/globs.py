"""The patterns of `claudeMdExcludes` and of `Read(…)` rules. RE2 matches them, so none can take long."""

import os
import re
from collections.abc import Callable
from functools import lru_cache

from memoryhub.files.paths import ancestors, is_within, printable

Matcher = Callable[[str], bool]

_LONGEST = 1024
_TOKEN = re.compile(r"\\.|\[[!^]?\]?(?:\[:\w+:\]|[^\]/])*+\]|\*\*+|[?*+@!]\(|.", re.DOTALL)
_RANGE = re.compile(r"\{(\w)\.\.(\w)\}")


class UnknownPattern(Exception):
    """MemoryHub cannot tell what it matches."""


@lru_cache(maxsize=1024)
def exclusion(pattern: str) -> Matcher:
    """It is matched against a whole absolute path."""
    pattern = pattern.replace("\\", "/")
    if pattern.startswith("!") and not pattern.startswith("!("):
        inverse = exclusion(pattern[1:])
        return lambda path: not inverse(path)
    matches = _compiled(_translated(_RANGE.sub(r"[\1-\2]", pattern.removeprefix("./")), has_groups=True))
    return lambda path: path == pattern or matches(path)


def denial(pattern: str, cwd: str, settings_root: str, user_folder: str) -> Matcher:
    """As in a .gitignore, but in any case, and from a folder that its first characters choose."""
    bases = (("//", "/"), ("~/", user_folder), ("/", settings_root))
    prefix, base = next((pair for pair in bases if pattern.startswith(pair[0])), ("", cwd))
    rest = pattern.removeprefix(prefix or "./").rstrip(" ")
    rest = rest.removesuffix("/**") + "/" if rest.endswith("/**") else rest
    only_folders, rest = rest.endswith("/"), rest.rstrip("/")
    anywhere = "" if prefix or "/" in rest else "(?:.*/)?"
    matches = _compiled(f"(?i){anywhere}{_translated(rest, has_groups=False)}")

    def denies(path: str) -> bool:
        steps = list(ancestors(os.path.relpath(path, base))) if is_within(path, base) else []
        return any(map(matches, filter(None, steps[only_folders:])))

    return denies


def _translated(pattern: str, *, has_groups: bool) -> str:
    if len(pattern) > _LONGEST:
        raise UnknownPattern
    tokens = _TOKEN.findall(pattern) if has_groups else _plain_tokens(pattern)
    groups = _groups(tokens) if has_groups else {}
    pieces: list[str] = []
    for index, token in enumerate(tokens):
        before, after = tokens[index - 1 : index] or ["/"], tokens[index + 1 : index + 2]
        if index in groups:
            pieces.append(groups[index])
        elif token == "**" and before[0] in "/{," and after in ([], ["/"], ["}"], [","]):
            pieces.append("(?:.*/)?" if after == ["/"] else ".*")
        elif token == "/" and pieces[-1:] == ["(?:.*/)?"]:
            pieces.append("")
        elif token == "/" and has_groups and tokens[index + 1 :] == ["**"] and index and before != ["*"]:
            return "".join(pieces) + "(?:/.*)?"
        elif token == "*" and before == ["/"] and after in ([], ["/"]):
            pieces.append("[^/]+")
        else:
            pieces.append(_simple(token))
    return "".join(pieces)


def _plain_tokens(pattern: str) -> list[str]:
    return [part for token in _TOKEN.findall(pattern) for part in (token if token[1:] == "(" else [token])]


def _simple(token: str) -> str:
    if token[1:] == "(" and token[0] != "\\":
        return _simple(token[0]) + r"\("
    if token[0] == "*":
        return "[^/]*"
    if token[0] == "[" and len(token) > 2:
        return f"[^/{token[2:]}" if token[1] in "!^" else token
    character = token[-1]
    return "[^/]" if token == "?" else character if character.isalnum() else f"\\x{{{ord(character):x}}}"


def _groups(tokens: list[str]) -> dict[int, str]:
    """What stands for each bracket and separator of a choice, by its index. Unpaired ones are plain text."""
    found: dict[int, str] = {}
    opened: list[tuple[int, list[int]]] = []
    for index, token in enumerate(tokens):
        opener = tokens[opened[-1][0]] if opened else ""
        if token == "!(":
            raise UnknownPattern
        if token == "{" or token.endswith("("):
            opened.append((index, []))
        elif opener and token == ("," if opener == "{" else "|"):
            opened[-1][1].append(index)
        elif opener and token == ("}" if opener == "{" else ")"):
            start, separators = opened.pop()
            if separators or opener != "{":
                repeat = opener[0] if opener[0] in "?*+" else ""
                found |= {start: "(?:", index: f"){repeat}", **dict.fromkeys(separators, "|")}
    return found


@lru_cache(maxsize=1024)
def _compiled(expression: str) -> Matcher:
    import re2  # Slow to import.

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(printable(f"(?s){expression}"), options)
    except re2.error:
        raise UnknownPattern from None
    return lambda path: compiled.fullmatch(printable(path)) is not None
