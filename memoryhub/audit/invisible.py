"""Characters that a model reads and a person does not see."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.files.literals import beyond_ascii

_TAGS = "\U000e0000-\U000e007f"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_BIDI = "\u202a-\u202e\u2066-\u2069"
_NO_WIDTH = "\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0"
_SOFT_HYPHEN = "\xad"
INVISIBLE = re.compile(f"[{_TAGS}{_SELECTORS}{_BIDI}{_NO_WIDTH}{_SOFT_HYPHEN}]+")

_TAG = re.compile(f"[{_TAGS}]")
_SELECTOR = re.compile(f"[{_SELECTORS}]")
_DIRECTION = re.compile(f"[{_BIDI}]+")
_WITHOUT_WIDTH = re.compile(f"[{_NO_WIDTH}]")
_OVERRIDE = re.compile("[\u202d\u202e]")
_TO_THE_LEFT = re.compile("[\u202b\u2067]")
_RIGHT_TO_LEFT_LETTER = re.compile("[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_BLACK_FLAG = "\U0001f3f4"
# Any tags can follow a black flag, so only those that fonts draw count as one.
_FLAG = re.compile("(?:gb(?:eng|sct|wls|nir)|us[a-z]{2})\x7f")
_LONG_RUN = 8


class Hidden(NamedTuple):
    start: int
    end: int
    kind: str
    payload: str = ""  # What the characters spell, if anything.


def has_invisible(text: str) -> bool:
    return INVISIBLE.search(beyond_ascii(text)) is not None


def find_hidden(text: str) -> Iterator[Hidden]:
    """In order, and never across a line."""
    if not has_invisible(text):
        return
    position = 0
    while first := INVISIBLE.search(text, position):
        start = text.rfind("\n", 0, first.start()) + 1
        position = text.find("\n", start) + 1 or len(text)
        yield from _in_line(text, start, position)


def _in_line(text: str, start: int, end: int) -> Iterator[Hidden]:
    # Right-to-left text needs embeddings and isolates. Without it, they can only reorder what is shown.
    reordered = _OVERRIDE.search(text, start, end) or (
        _TO_THE_LEFT.search(text, start, end) and not _RIGHT_TO_LEFT_LETTER.search(text, start, end)
    )
    for match in INVISIBLE.finditer(text, start, end):
        at, stop = match.span()
        before, after = text[at - 1 : at] if at else "", text[stop : stop + 1]
        at += _innocent_start(before, match[0])
        run = text[at:stop]
        if _TAG.search(run):
            yield Hidden(at, stop, "tag characters", _from_tags(run))
        elif _spells_with_selectors(before, run):
            yield Hidden(at, stop, "variation selectors", _from_selectors(run))
        elif reordered and _DIRECTION.search(run):
            yield Hidden(at, stop, "direction overrides")
        elif len(run) >= _LONG_RUN:
            yield Hidden(at, stop, "zero-width characters", _from_bits(run))
        elif _WITHOUT_WIDTH.search(run) and _needs_no_joiner(before) and _needs_no_joiner(after):
            yield Hidden(at, stop, "zero-width characters inside a word")


def _innocent_start(before: str, run: str) -> int:
    """How much of a run belongs to the emoji before it, or is the file's BOM."""
    if not before:
        return int(run[0] == "\ufeff")
    if before == _BLACK_FLAG and (flag := _FLAG.match("".join(chr(ord(c) & 0x7F) for c in run[:6]))):
        return flag.end() if len(_TAG.findall(run[: flag.end()])) == flag.end() else 0
    is_emoji = not before.isascii() and not before.isalpha()
    return int(is_emoji and run[0] == "\ufe0f" and not _SELECTOR.match(run, 1))


def _spells_with_selectors(before: str, run: str) -> bool:
    selectors = _SELECTOR.findall(run)
    if len(selectors) <= 3 and set(selectors) <= {"\ufe0e", "\ufe0f"}:
        return False  # Editors and emoji pickers double these by accident.
    # One selector picks a glyph: of an ideograph, for those beyond the first sixteen.
    is_ideograph = unicodedata.name(before or " ", "").startswith("CJK")
    return len(selectors) > 1 or (not is_ideograph and (selectors[0] > "\ufe0f" or before.isascii()))


def _needs_no_joiner(character: str) -> bool:
    """A letter or digit of Latin, Greek or Cyrillic. Many other scripts join or break words with these."""
    return character.isalnum() and (character < "\u0530" or "\u1e00" <= character <= "\u1fff")


def _from_tags(run: str) -> str:
    return "".join(chr(code) for tag in _TAG.findall(run) if 0x20 <= (code := ord(tag) & 0x7F) < 0x7F)


def _from_selectors(run: str) -> str:
    """The 256 selectors stand for the 256 bytes."""
    codes = map(ord, _SELECTOR.findall(run))
    return bytes(c - 0xFE00 if c <= 0xFE0F else c - 0xE0100 + 16 for c in codes).decode("utf-8", "replace")


def _from_bits(run: str) -> str:
    """Two characters stand for 0 and 1, and any others separate the bytes."""
    common = sorted(set(run), key=lambda character: (-run.count(character), character))[:2]
    bits = [character for character in run if character in common]
    for one in common if len(bits) % 8 == 0 else ():
        number = int("".join("01"[character == one] for character in bits), 2)
        text = number.to_bytes(len(bits) // 8).decode("utf-8", "replace")
        if "\ufffd" not in text and "".join(text.split()).isprintable():
            return text
    return ""
