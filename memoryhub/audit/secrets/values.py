"""Telling a credential from a placeholder, a name or a word."""

import re
from itertools import pairwise
from typing import NamedTuple


class Secret(NamedTuple):
    start: int
    end: int
    kind: str  # Such as "Stripe key".
    certain: bool  # False when only the wording around it suggests a credential.
    is_echo: bool = False  # A plain word that is a password elsewhere: masked, but no finding of its own.
    is_local: bool = False  # It could be a word or a name, so it is a secret only in this place.


JUDGED_LENGTH = 200  # Of a longer value only the start is looked at.
SHORTEST_LOWER_CASE = 16  # Fewer small letters cannot be told from words run together.

_TEMPLATE = re.compile(
    r"""^[$%]\(|^\$[A-Z_][A-Z0-9_]*$|^\$[a-z_]+$|^\$env:|\$\{|\{\{|^%\w+%$|^%s$|^[<\[{].*[>\]}]$|^<[\w -]+$
      |\.\.\.|…|•|\*\*\*|^__\w+__$""",
    re.VERBOSE,
)
# Long enough not to turn up by chance in a real key.
_FILLER = re.compile(
    r"example|placeholder|redacted|change[_-]?(?:me|it|this)|replace[_-]?(?:me|with|this)|x{5}|0{8}"
    r"|12345678|abcdefg|deadbeef|foobar|a1b2c3d4|abc123(?:def|xyz)"
    r"|(?<![a-z0-9])(?:your|dummy|fake|sample|insert)[_-]|[_-]here$",
    re.IGNORECASE,
)
_STOCK = re.compile(
    r"(?:(?:my|your|the|a|some|new|old|super|very|top|test|dev|db|user|admin|root|proxy|secure|strong|app)[_-]?)*"
    r"(?:p[a@4][s$5]{2}(?:w[o0]?r?d|phrase)?|pwd?|s[e3]cr[e3]t|token|(?:api|access)?[_-]?(?:key|token)"
    r"|user(?:name)?|test(?:ing)?|admin|root|guest|postgres|mysql|redis|foo|bar|baz|abc|xyz|x+|none|null)"
    r"(?:[_-]?(?:key|value|string|password))?[_-]?(?:1|2|123|1234|12345|123456|456|789)?!?",
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{4,}(?![a-z])")
_UNSAYABLE = re.compile(r"[^aeiouy]{5}|^[^aeiouy]+$|q[^ul]|[jvx][^aeiouytpc]|[^aeioubdn]j", re.IGNORECASE)
_PIECE = re.compile(r"[A-Za-z0-9]+")
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")


def is_placeholder(value: str) -> bool:
    value = value[:JUDGED_LENGTH]
    if _TEMPLATE.search(value) or len(set(value)) < 3:
        return True
    if _FILLER.search(value):
        return not has_random_core(value)
    if len(value) <= 40 and _STOCK.fullmatch(value):
        return True
    return _VARIABLE.fullmatch(value) is not None and not looks_random(value)


def has_random_core(value: str) -> bool:
    """Whether one long piece is random, whatever stands around it."""
    pieces = _PIECE.findall(value[:JUDGED_LENGTH])
    return any(len(piece) >= 16 and not _FILLER.search(piece) and looks_random(piece) for piece in pieces)


def looks_random(value: str) -> bool:
    """Whether a machine chose it: names and phrases are mostly made of pieces that one can say."""
    value = value[:JUDGED_LENGTH]
    pieces = _PIECE.findall(value)
    size = sum(map(len, pieces))
    if size < 8 or len(set(value)) < 6:
        return False
    if value.isalpha() and value.islower() and size < SHORTEST_LOWER_CASE:
        return False
    if UUID.fullmatch(value) or HEX.fullmatch(value):
        return not value.isdigit() or len(value) >= 16
    if any(len(piece) >= 16 and HEX.fullmatch(piece) and not piece.isdigit() for piece in pieces):
        return True
    sayable = sum(len(word) for word in _WORD.findall(value) if is_sayable(word))
    if max(map(len, pieces)) < 8:  # Dates, versions and short names, unless the kinds of character alternate.
        return sayable < size * 0.3 and _changes(pieces) > size * 0.35
    return sayable < size * 0.5 or (sayable < size * 0.75 and _changes(pieces) > size * 0.4)


def is_sayable(word: str) -> bool:
    return not _UNSAYABLE.search(word)


def _changes(pieces: list[str]) -> int:
    """How often the kind of character changes, but for a capital that starts a word."""
    return sum(
        left.isdigit() != right.isdigit() or (left.islower() and right.isupper())
        for piece in pieces
        for left, right in pairwise(piece)
    )


def is_word_or_number(value: str) -> bool:
    return (value.isdigit() or value.replace("-", "").isalpha()) and not looks_random(value)
