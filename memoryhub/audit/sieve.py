"""Telling in one quick pass which of many patterns are worth trying on a text.

`re` tries a pattern at each character, and most text matches none of ours. RE2 reads a text once for
all of them, but has no look-around. So it gets a looser copy of each, and `re` has the last word.
"""

import re
from collections.abc import Iterable
from functools import cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import re2

_ASCII = "".join(map(chr, range(128)))
_BEYOND_ASCII = "?"  # What encoding as ASCII makes of every other character.
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
_CATEGORIES |= {f"NOT_{name}": escape.upper() for name, escape in _CATEGORIES.items()}
_MOST_COUNTED, _MOST_OPTIONAL = 16, 4  # Each count that RE2 has to keep multiplies its states.


class Sieve:
    def __init__(self, patterns: Iterable[re.Pattern[str]]) -> None:
        self._patterns = list(patterns)
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        self._set = re2.Set.SearchSet(options)
        for pattern in self._patterns:
            self._set.Add(_loosened(_parser.parse(pattern.pattern, pattern.flags), pattern.flags))
        self._set.Compile()

    def passing(self, text: str) -> list[re.Pattern[str]]:
        """In their order: every pattern that matches somewhere in the text, and perhaps others."""
        return [self._patterns[n] for n in sorted(self._set.Match(text.encode("ascii", "replace")) or ())]


def _loosened(nodes: Any, flags: int) -> str:
    return "".join(_node(kind.name, value, flags) for kind, value in nodes)


def _node(kind: str, value: Any, flags: int) -> str:
    match kind:
        case "LITERAL" | "NOT_LITERAL":
            return _one_of(frozenset(chr(value)), kind == "NOT_LITERAL", flags)
        case "IN":
            negated = value[0][0].name == "NEGATE"
            members = "".join(_members(k.name, v, flags) for k, v in value[negated:])
            return _one_of(frozenset(members), negated, flags)
        case "BRANCH":
            return f"(?:{'|'.join(_loosened(branch, flags) for branch in value[1])})"
        case "SUBPATTERN":
            _, added, removed, nodes = value
            return _loosened(nodes, (flags | added) & ~removed)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, nodes = value
            is_exact = most <= min(least + _MOST_OPTIONAL, _MOST_COUNTED)
            counts = f"{least},{most}" if is_exact else f"{min(least, _MOST_COUNTED)},"
            return f"(?:{_loosened(nodes, flags)}){{{counts}}}"
        case "AT" | "ASSERT" | "ASSERT_NOT":
            return ""
        case "ANY":
            return "(?s:.)" if flags & re.DOTALL else "."
    return "(?s:.*)"


def _members(kind: str, value: Any, flags: int) -> str:
    """The ASCII members of part of a class, and one that stands for any others."""
    if kind == "LITERAL":
        return chr(value)
    if kind == "RANGE":
        return _ASCII[value[0] : value[1] + 1] + chr(value[1])
    category = _CATEGORIES[value.name.removeprefix("CATEGORY_")]
    return "".join(re.findall(category, _ASCII, flags & re.ASCII)) + "\x80"


@cache
def _one_of(members: frozenset[str], negated: bool, flags: int) -> str:
    if negated:
        members = frozenset(_ASCII) - members | {_BEYOND_ASCII}
    elif flags & re.IGNORECASE:  # Some letters beyond ASCII, such as the Kelvin sign, fold into it.
        folded = re.findall(f"[{re.escape(''.join(members))}]", _ASCII, re.IGNORECASE)
        members |= {*folded, _BEYOND_ASCII}
    codes = sorted(set("".join(members).encode("ascii", "replace")))
    return "[" + "".join(f"\\x{code:02x}" for code in codes) + "]"
