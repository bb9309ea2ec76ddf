"""Finding the words that say what a value is. `cues.toml` lists them, and says what each role means."""

import re
import tomllib
import unicodedata
from enum import StrEnum
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ahocorasick import Automaton


class Role(StrEnum):
    PASSWORD = "password"
    PIN = "pin"
    KEY = "key"
    LOGIN = "login"
    ACCESS = "access"
    ANY_KEY = "any_key"
    HARMLESS = "harmless"


class Label(NamedTuple):
    start: int
    end: int
    role: Role


_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_SPACING = re.compile(r"(?:[\s_*`\"“”„«»「」『』]|(?<=\w)-|-(?=\w)|(?<![a-z])'|'(?![a-z]))+")
# In a host's name, as a model counts them, and as tests do.
_MEANS_NOTHING = re.compile(
    r"(?<=\w[.@])example|example\.\w|(?:(?<=\d )|(?<=\d[kmb] ))tokens|(?<=ts |ks |ll |to |ld |st |nd )pass:"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_FIRST_UNSPACED = "\u0590"  # From Hebrew on, scripts have no spaces, or join small words to the next.


def folded(text: str) -> str:
    """Words in lower case with one space between them, without accents or markup. `apiKey` is two."""
    text = _HUMP.sub(" ", text).casefold()
    if not text.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare).replace("’", "'")
    return _SPACING.sub(" ", text).strip()


def labels_in(words: str) -> list[Label]:
    """In order, in text that is folded. Of two that overlap, the longer counts."""
    found = []
    for last, (size, role, is_open_before, is_open_after) in _automaton().iter(words):
        start, end = last + 1 - size, last + 1
        if (is_open_before or not _splits_a_word(words, start)) and (
            is_open_after or not _splits_a_word(words, end)
        ):
            while _splits_a_word(words, end):
                end += 1
            if not _MEANS_NOTHING.match(words, start):
                found.append(Label(start, end, role))
    labels: list[Label] = []
    for label in sorted(found, key=lambda label: (label.start, -label.end)):
        if labels and label.start < labels[-1].end < label.end and labels[-1].role is Role.HARMLESS:
            labels[-1] = labels[-1]._replace(end=label.end)  # As in "postal PIN code".
        elif not labels or label.end > labels[-1].end:
            labels.append(label)
    return labels


def is_unspaced(character: str) -> bool:
    return character >= _FIRST_UNSPACED and character.isalpha()


def _splits_a_word(words: str, at: int) -> bool:
    pair = words[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isalpha() and max(pair) < _FIRST_UNSPACED


@cache
def _listed() -> dict[str, list[str]]:
    listed: dict[str, list[str]] = {}
    for language in tomllib.loads((files(__package__) / "cues.toml").read_text("utf-8")).values():
        for role, entries in language.items():
            listed.setdefault(role, []).extend(entries.split())
    return listed


@cache
def _automaton() -> Automaton:
    automaton = Automaton()
    for role in Role:
        for entry in _listed()[role]:
            words = folded(entry)
            automaton.add_word(words, (len(words), role, entry.startswith("*"), entry.endswith("*")))
    for entry in _listed()["not_secret"]:
        for words in (f"{folded(entry)} key", f"{folded(entry)}key"):
            automaton.add_word(words, (len(words), Role.HARMLESS, False, True))
    automaton.make_automaton()
    return automaton


@cache
def any_of(role: str) -> str:
    """A pattern for one folded word of a role."""
    choices = []
    for entry in sorted(_listed()[role], key=len, reverse=True):
        word = re.escape(folded(entry)) + (r"\w*" if entry.endswith("*") else "")
        choices.append(word if is_unspaced(entry[0]) else rf"{word}(?![\w'])")
    return f"(?:{'|'.join(choices)})"
