"""Whether two entries say the same.

A score cannot tell: one word in thirty can be "not", or another port. So entries are the same only if they
differ in nothing but form, such as articles, plurals, emphasis, or where a clause stands. Any other word
makes them differ, which holds for a negation in every language.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Scripts that are compared by character.

_MARKER = re.compile(r"\A[\s\ufeff]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_LETTER = rf"[^\W{UNSPACED}]"
_TOKEN = re.compile(rf"(?:(?<!\S)[-./]{{1,3}})?{_LETTER}++(?:[-./:'@]{_LETTER}++)*+|\*\*|\S")
_PUNCTUATION = frozenset([*".,;:!()\"'-–—“”‘«»。、「」", "**"])
_NEGATED = re.compile(r"\b(?:(do|does|is|are|should|must)n't|(can)'t|(can)not)\b", re.IGNORECASE)
_FILLERS = frozenset(
    {"a", "an", "the", "is", "are", "do", "does", "we", "our", "you", "always", "also", "please", *"的要请"}
)
_SYNONYMS = {"never": "not", "should": "must"}
_CONDITIONS = frozenset({"before", "after", "when", "while", "if", "unless", "for", "in", "on"})


def same_fact(a: str, b: str) -> bool:
    """Whether they say the same in nearly the same words."""
    gist = gist_of(a)
    return bool(gist) and gist == gist_of(b)


def groups_of_same(texts: Sequence[str]) -> list[list[int]]:
    """The indexes of texts that say the same, in order. A text that is like no other is in no group."""
    groups = defaultdict(list)
    for index, text in enumerate(texts):
        groups[gist_of(text)].append(index)
    return [group for gist, group in groups.items() if gist and len(group) > 1]


def gist_of(text: str) -> tuple[str, ...]:
    """What is left of an entry without its form. It is empty if the entry has no words."""
    text = unicodedata.normalize("NFKC", _MARKER.sub("", text)).replace("\u2019", "'")
    words: list[str] = []
    opening_clause = 0
    for place, part in enumerate(re.split("`+", text)):
        if place % 2:  # In code, every character counts.
            words += _TOKEN.findall(part)
            continue
        for word in _words_of_prose(part):
            if word == "," and not opening_clause and words and words[0] in _CONDITIONS:
                opening_clause = len(words)
            # In "not always", the filler carries the meaning.
            elif word not in _PUNCTUATION and (
                word not in _FILLERS or (word, *words[-1:]) == ("always", "not")
            ):
                words.append(word)
    if words[-1:] == ["too"]:
        words.pop()
    if not any(map(str.isalnum, "".join(words))):
        return ()
    return (*words[opening_clause:], *words[:opening_clause])


def _words_of_prose(prose: str) -> Iterator[str]:
    tokens = _TOKEN.findall(_NEGATED.sub(lambda found: f"{found[found.lastindex or 0]} not", prose))
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], "`"], strict=False):
        is_letter_as_name = token in "aA" and (after in _PUNCTUATION or (token == "A" and before.isalnum()))
        if is_letter_as_name or (token == "a" and after == "`" and not prose.endswith(" ")):
            yield "A"
        elif token.isalpha():
            word = token.casefold()
            yield _SYNONYMS.get(word) or (word if word in _FILLERS else _stem(word, before.casefold()))
        else:  # A path, a flag or a number. Only a hyphenated word has no case.
            yield token.casefold() if token[0].isalpha() and token.replace("-", "").isalpha() else token


def _stem(word: str, before: str) -> str:
    if before in ("before", "after") and word.endswith("ing") and len(word) > 6:
        return word[:-4] if word[-4] == word[-5] and word[-4] not in "ls" else word[:-3]
    # The last letter of "https" and "redis" makes no plural.
    is_plural = len(word) > 3 and word.endswith("s") and word[-2] not in "siup"
    return word[:-1] if is_plural else word
