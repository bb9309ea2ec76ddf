"""Quick ways through long text. `re` tries most patterns at every character, which is slow."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from string import ascii_letters, digits

_ASCII = bytes(range(128))
_SMALL = 64 * 1024


def beyond_ascii(text: str) -> str:
    """The characters that are not ASCII. Most text has few, so a search among them is short."""
    if text.isascii():
        return ""
    return _remembered_rest(text) if len(text) <= _SMALL else _rest(text)


def _rest(text: str) -> str:
    return text.encode("utf-8", "surrogatepass").translate(None, _ASCII).decode("utf-8", "surrogatepass")


_remembered_rest = lru_cache(maxsize=256)(_rest)  # Several rules ask about each text.


def lowered(text: str) -> str:
    """`text.lower()`, in which one accent or curly quote would slow down every other character."""
    rest = beyond_ascii(text)
    if not rest or rest != rest.lower():
        return text.lower()
    return text.encode("utf-8", "surrogatepass").lower().decode("utf-8", "surrogatepass")


def places_of(text: str, literals: Iterable[str]) -> list[int]:
    """Every offset at which one of the literals starts, in order."""
    places = set()
    for literal in literals:
        at = text.find(literal)
        while at != -1:
            places.add(at)
            at = text.find(literal, at + 1)
    return sorted(places)


class Led:
    """A pattern whose every match starts with one of some literals. A test proves that of each instance."""

    def __init__(self, pattern: re.Pattern[str], *literals: str) -> None:
        self.pattern = pattern
        self.literals = literals

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        position = 0
        for at in places_of(text, self.literals):
            if at >= position and (match := self.pattern.match(text, at)):
                position = match.end()
                yield match


class Words:
    """Finds ASCII words and phrases, trying them only where a word starts."""

    _SPACED = bytes(code if chr(code) in ascii_letters + digits else ord(" ") for code in range(256))

    def __init__(self, phrases: Iterable[str]) -> None:
        self.phrases = [f"{self._spaced(phrase).decode()} " for phrase in phrases]
        self._pattern = re.compile(f" {_tree(self.phrases)}".encode())

    def places(self, text: str) -> list[int]:
        """Where a phrase starts. Any run of characters but ASCII letters and digits counts as one space."""
        return [match.start() for match in self._pattern.finditer(b" %s " % self._spaced(text))]

    def _spaced(self, text: str) -> bytes:
        return text.encode("ascii", "replace").translate(self._SPACED)


def _tree(phrases: list[str]) -> str:
    """A pattern for any of the phrases that reads no letter twice, and consumes only the first word."""
    if "" in phrases:
        return ""
    branches = []
    for first, group in groupby(sorted(phrases), key=itemgetter(0)):
        rest = _tree([phrase[1:] for phrase in group])
        branches.append(f"(?= ++{rest})" if first == " " else first + rest)
    return f"(?:{'|'.join(branches)})"


def lines_with(text: str, literals: Iterable[str], start: int, end: int) -> list[tuple[int, int]]:
    """Within a stretch of the text, the span of each line that holds one of the literals."""
    lines = set()
    for literal in literals:
        at = text.find(literal, start, end)
        while at != -1:
            stop = text.find("\n", at, end) + 1 or end
            lines.add((text.rfind("\n", start, at) + 1 or start, stop))
            at = text.find(literal, stop, end)
    return sorted(lines)
