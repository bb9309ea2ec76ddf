"""Whether two entries say the same.

A score cannot tell: one word in thirty can be "not", or another port. So entries are the same only if they
differ in nothing but form, such as articles, plurals, emphasis, or where a clause stands. Any other word
makes them differ, which holds for a negation in every language. So does a mark that neither ends a word nor
wraps words, as in `!=` or `git add .`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Scripts that are compared by character.

_MARKER = re.compile(r"\A[\s\ufeff]*(?:[-*+]|\d{1,9}[.)])[ \t]+")
_LETTER = rf"[^\W{UNSPACED}]"
_TOKEN = re.compile(rf"(?:(?<!\S)[-./]{{1,3}})?{_LETTER}++(?:[-./:'@]{_LETTER}++)*+|\*\*|\S")
_CODE, _PAUSE = "`", "、"  # Stand for a span of code, and for any mark between clauses.
# Single quotes stay, so that 'this' differs from "this".
_WRAPPED = re.compile(r'(?<![^\s(])(\*\*|")([\w`][^*"]*+)(?<!\s)\1(?!\w)')
_ASIDE = re.compile(r"(?<!\S)\(([\w`][^()]*+)\)(?!\w)")
_ENDS_CLAUSE = re.compile(rf"(?<=[^\s.,;:!/-])(?:[.,;:]|!++)(?![^\s{_PAUSE}])|(?<=[{UNSPACED}])[,;:!]|。")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_NEGATED = re.compile(r"\b(?:(do|does|is|are|should|must)n't|(can)'t|(can)not)\b", re.IGNORECASE)
_FILLERS = frozenset(
    {"a", "an", "the", "is", "are", "do", "does", "we", "our", "you", "always", "also", "please", *"的要请"}
)
_SYNONYMS = {"never": "not", "should": "must"}
_STRESSED = frozenset({"no", "not", "never", "must", "should", "only", *_FILLERS}) - {"a"}
_JOINING = frozenset({"and", "or", "but", "not", "then", "so", "too"})  # A comma before one adds nothing.
_CONDITIONS = frozenset({"before", "after", "when", "while", "if", "unless", "for", "in", "on"})


def groups_of_same(texts: Sequence[str]) -> list[list[int]]:
    """The indexes of texts that say the same, in order. A text that is like no other is in no group."""
    groups = defaultdict(list)
    for index, text in enumerate(texts):
        groups[gist_of(text)].append(index)
    return [group for gist, group in groups.items() if gist and len(group) > 1]


def gist_of(text: str, *, is_strict: bool = False) -> tuple[str, ...]:
    """What is left of an entry without its form. It is empty if the entry has no words.

    With `is_strict`, endings count, since "user" and "users" may be two tables.
    """
    parts = re.split("`+", unicodedata.normalize("NFKC", _MARKER.sub("", text)))
    codes = iter(parts[1::2])
    clauses: list[list[str]] = [[]]
    for word in _words_of_prose(_CODE.join(parts[::2]) + _CODE * (len(parts) % 2 == 0), is_strict):
        if word == _CODE:  # In code, every character counts.
            clauses[-1] += _TOKEN.findall(next(codes))
        elif word == _PAUSE:
            clauses.append([])
        # In "not always", the filler carries the meaning.
        elif word not in _FILLERS or (word, *clauses[-1][-1:]) == ("always", "not"):
            clauses[-1].append(word)
    first, *others = [clause for clause in clauses if clause] or [[]]
    rest = _joined(others)
    is_condition_first = rest and first[0] in _CONDITIONS and _PAUSE not in rest
    words = [*rest, *first] if is_condition_first else _joined([first, *others])
    return tuple(words) if any(map(str.isalnum, "".join(words))) else ()


def _joined(clauses: list[list[str]]) -> list[str]:
    """Where a clause ends counts: "No, use mocks"."""
    words: list[str] = []
    for clause in clauses:
        words += [_PAUSE, *clause] if words and clause[0] not in _JOINING else clause
    return words[:-1] if words[-1:] == ["too"] else words


def _words_of_prose(prose: str, is_strict: bool) -> Iterator[str]:
    prose = _WRAPPED.sub(r"\2", prose.translate(_PLAIN_QUOTES))
    prose = _ENDS_CLAUSE.sub(_PAUSE, _ASIDE.sub(rf"{_PAUSE}\1{_PAUSE}", prose))
    tokens = _TOKEN.findall(_NEGATED.sub(lambda found: f"{found[found.lastindex or 0]} not", prose))
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], _PAUSE], strict=False):
        is_before_words = after[0].isalnum() or after in (_CODE, "'") or len(after) > 1
        if token in "aA" and (not is_before_words or (token == "A" and before.isalnum())):
            yield "A"  # The letter as a name.
        elif token.isalpha():
            word = _folded(token)
            has_ending = not is_strict and word not in _FILLERS
            yield _SYNONYMS.get(word) or (_stem(word, before.casefold()) if has_ending else word)
        else:  # A path, a flag or a number. Only a hyphenated word has no case.
            yield token.casefold() if token[0].isalpha() and token.replace("-", "").isalpha() else token


def _folded(word: str) -> str:
    """A capital that does not start a word is part of a name or a unit, such as "DEBUG" or "MB"."""
    folded = word.casefold()
    return folded if word[1:] == word[1:].lower() or folded in _STRESSED else word


def _stem(word: str, before: str) -> str:
    if before in ("before", "after") and word.endswith("ing") and len(word) > 6:
        return word[:-4] if word[-4] == word[-5] and word[-4] not in "ls" else word[:-3]
    # The last letter of "https" and "redis" makes no plural.
    is_plural = len(word) > 3 and word.endswith("s") and word[-2] not in "siup"
    return word[:-1] if is_plural else word
