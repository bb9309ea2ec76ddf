"""The words of a text that could be a credential, going by their shape alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import re2

from memoryhub.audit.secrets.shapes import Shape, shape_of


class Candidate(NamedTuple):
    start: int
    end: int
    shape: Shape
    has_user: bool  # It follows a name, as in "deploy / …" and "deploy:…".
    has_known_user: bool  # That name is an address, or one such as "admin".


_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
# Every shape has one of these, and ordinary words have none. RE2 passes over them at once.
_ODD = re2.compile(
    rb"[A-Za-z][-_.!@#$%^&*?+~]*[0-9]|[0-9][-_.!@#$%^&*?+~]*[A-Za-z]|[A-Za-z][!@#$%^&*]+[A-Za-z]"
    rb"|[a-z][A-Z][A-Z]|[A-Z][a-z][A-Z]|[a-z]{16}|[A-Z]{16}|(?:[A-Za-z]{3,}[-.]){3}[A-Za-z]{3}"
    rb"|[0-9]{4}-[0-9]{4,}-[0-9]{4}|(?i:pin|code|pass[a-z]*|pwd?)(?:[^a-z\n][^\n]{0,40})?[^0-9A-Za-z][0-9]{4}",
    _OPTIONS,
)
_WORD = re.compile(r"[!#-_a-{}~À-ÖØ-öø-ɏ]{4,}+")
_LEADING, _TRAILING = "([{*'", ".,;:)]}*'|?"
_SETTING = re.compile(r"(?:^|[;&,?(])-{0,2}[A-Za-z_][\w.-]{0,60}+=(?![=>]|$)['(]?")
_PAIR = re.compile(r"(?P<user>[A-Za-z][\w.@+\\-]{1,60}+)[:/](?!/)")
_USER_BEFORE = re.compile(
    r"(?P<user>[\w.@+\\-]{2,60})[`*\"']{0,3}(?:\s/\s|[/:](?=`)|(?<=[\"']), ?)[`*\"']{0,3}\Z"
)
_KNOWN_USER = re.compile(r"(?i)admin(?:istrator)?|root|sa|superuser|[\w.+-]+@[\w-]+\.[\w.-]+")
_PATH = re.compile(r"[~.]{0,2}/[a-z._-]+/")
_ISSUE = re.compile(r"[a-z][a-z.-]*#\d+")


def candidates_in(text: str) -> Iterator[Candidate]:
    for start, end in _odd_lines(text):
        for word in _WORD.finditer(text, start, end):
            if not (word[0].isalpha() and word[0][1:].islower() and len(word[0]) < 16):
                for part in _parts(word[0], word.start()):
                    yield from _judged(text, *part)


def _odd_lines(text: str) -> Iterator[tuple[int, int]]:
    data, position = text.encode("ascii", "replace"), 0  # A byte for each character keeps offsets the same.
    while odd := _ODD.search(data, position):
        position = data.find(b"\n", odd.end()) + 1 or len(data)
        yield data.rfind(b"\n", 0, odd.start()) + 1, position


def _parts(word: str, at: int) -> Iterator[tuple[str, int]]:
    """The word, or the values of the settings in it."""
    position = 0
    if "://" in word:  # Only its query has settings, and its path holds ids.
        _, mark, query = word.partition("?")
        word, at = f"{mark}{query}".partition("#")[0], at + len(word) - len(mark + query)
    for setting in _SETTING.finditer(word):
        yield word[position : setting.start()], at + position
        position = setting.end()
    yield word[position:], at + position


def _judged(text: str, part: str, start: int) -> Iterator[Candidate]:
    value = part.lstrip(_LEADING)
    start += len(part) - len(value)
    value = value.rstrip(_TRAILING)
    if text.startswith(("...", "…"), start + len(value)) or _PATH.match(value):
        return
    user = ""
    if (pair := _PAIR.match(value)) and shape_of(pair["user"]) not in (Shape.RANDOM, Shape.SHORT_RANDOM):
        is_base64 = pair[0].endswith("/") and shape_of(value) is Shape.RANDOM and not pair["user"].islower()
        if not is_base64:
            user, value, start = pair["user"], value[pair.end() :], start + pair.end()
    if not (shape := shape_of(value)) or (user and _ISSUE.fullmatch(value)):
        return
    if not user and (named := _USER_BEFORE.search(text, max(start - 70, 0), start)):
        user = named["user"]
    is_known = shape is not Shape.NUMBER and _KNOWN_USER.fullmatch(user) is not None
    yield Candidate(start, start + len(value), shape, bool(user) and shape is not Shape.NUMBER, is_known)
