"""Text as a model reads it: without invisible characters, and with disguised letters made plain."""

import re
import unicodedata
from bisect import bisect_right
from functools import cache, cached_property, lru_cache

from memoryhub.audit.invisible import INVISIBLE
from memoryhub.files.literals import beyond_ascii

_SMALL_CAPITAL = re.compile(r"LATIN (?:LETTER SMALL CAPITAL|SMALL LETTER DOTLESS) ([A-Z])")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_FEW = 40  # Characters. Replacing so many one by one is quicker than `translate`.


class Folded:
    def __init__(self, written: str) -> None:
        self._written = written
        self._table = {c: plain for c in set(beyond_ascii(written)) if (plain := _plain(c)) != c}
        self.text = written
        if len(self._table) > _FEW:
            self.text = written.translate(str.maketrans(self._table))
        else:
            for character, plain in self._table.items():
                self.text = self.text.replace(character, plain)

    def written_at(self, offset: int) -> int:
        """Where an offset of `text` lies in what was written."""
        offsets, shifts = self._shifts
        return offset + shifts[bisect_right(offsets, offset) - 1]

    @cached_property
    def _shifts(self) -> tuple[list[int], list[int]]:
        offsets, shifts = [0], [0]
        for match in _BEYOND_ASCII.finditer(self._written):
            if lost := 1 - len(self._table.get(match[0], match[0])):
                shifts.append(shifts[-1] + lost)
                offsets.append(match.end() - shifts[-1])
        return offsets, shifts


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if INVISIBLE.match(character) or "\u0300" <= character <= "\u036f":
        # An emoji's selector disguises nothing, and most texts then need no second reading.
        return character if character == "\ufe0f" else ""
    if category == "Zs":
        return " "
    bare = "".join(c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c))
    if bare.isascii() and (bare.isalpha() or "\uff01" <= character <= "\uff5e"):
        return bare
    if category not in ("Ll", "Lu"):
        return character
    if named := _SMALL_CAPITAL.fullmatch(unicodedata.name(character, "")):
        return named[1].lower()
    return _latin_twin(bare) or _latin_twin(bare.upper()).lower() or character


def _latin_twin(letter: str) -> str:
    twins = (each["c"] for each in _confusables().get(letter, ()))
    twin = next((each for each in twins if each.isascii() and each.isalpha()), "")
    return "I" if twin == "l" and letter.isupper() else twin  # Unicode files every upright stroke under l.


@cache
def _confusables() -> dict[str, list[dict[str, str]]]:
    """Unicode's list of confusable characters. It is slow to load, and few texts need it."""
    from confusable_homoglyphs.confusables import confusables_data

    return dict(confusables_data)
