"""The classes of characters that Claude Code treats specially, as observed of the release."""

import unicodedata


def _characters(ranges: str) -> frozenset[str]:
    bounds = ([int(each, 16) for each in span.split("-")] for span in ranges.split())
    return frozenset(chr(point) for span in bounds for point in range(span[0], span[-1] + 1))


OPENERS = _characters(
    "2C2 1438 2039 226A 226E 227A 2280 22D6 22D8 2329 276C 276E 2770 27E8 27EA 2991 2993 29FC 2A79 2AA1 2AA6 "
    "2AF7 3008 FE3D FE3F FE64 FF1C 1D236"
)
CLOSERS = _characters(
    "2C3 1433 203A 226F 227B 2281 22D7 232A 276D 276F 2771 27E9 29FD 3009 FE40 FE65 FF1E 1D237"
)
DASHES = _characters(
    "2CD 2D7 58A 5BE 640 7FA 1400 1806 2010-2015 2017 203F-2040 2043 2054 207B 208B 2212 2796 2E17 2E1A "
    "2E3A-2E3B 2E40 2E5D 301C 3030 30A0 30FC FE31-FE34 FE4D-FE4F FE58 FE63 FF0D FF3F FF70 10EAD"
)
# Unicode calls these ignorable, though they are letters or marks.
_IGNORABLE = _characters("34F 115F-1160 17B4-17B5 180B-180D 180F 3164 FE00-FE0F FFA0 E0100-E01EF")
_KEPT = frozenset("\t\n\u200c\u200d\ufe0e\ufe0f")
_LOOK_ALIKES = {
    character: letter
    for letter, ranges in {
        "c": "3F2 3F9 441 1D04 2CA5 A4DA ABAF",
        "e": "3B5 435 1D07 2C89 A4F0 AB7C",
        "f": "A4DD A730",
        "n": "274 39D 578 2C9B A4E0",
        "o": "3BF 43E 585 1D0F 2C9F A4F3",
        "s": "455 A4E2 A731 ABAA",
        "t": "3C4 442 1D1B 2CA7 A4D4 AB72",
    }.items()
    for character in _characters(ranges)
}


def is_deleted(character: str) -> bool:
    """From auto memory."""
    return character not in _KEPT and (unicodedata.category(character)[0] == "C" or character in _IGNORABLE)


def is_unseen(character: str) -> bool:
    """It may stand inside a word, which is still recognised."""
    return (
        unicodedata.category(character)[0] == "M" or character in _IGNORABLE | _KEPT or is_deleted(character)
    )


def letters_for(character: str) -> str:
    """In lower case, without accents, and in the Latin letters that it looks like."""
    if character in _LOOK_ALIKES:
        return _LOOK_ALIKES[character]
    plain = (each for each in unicodedata.normalize("NFKD", character) if not is_unseen(each) or each < " ")
    return "".join(_LOOK_ALIKES.get(each) or _LOOK_ALIKES.get(each.lower(), each.lower()) for each in plain)
