"""Quick ways through long text. `re` tries most patterns at every character, which is slow."""

from collections.abc import Iterable
from functools import lru_cache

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
