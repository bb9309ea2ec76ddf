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
    value: str
    user: str  # The name that it follows, as in "deploy / …" and "deploy:…".
    is_in_url: bool


_LOCK = (
    rb"(?i:\b(?:pin|puk|[a-z?]*code|safe|keypad|padlock|lockbox|combination|disarm[a-z]*|pw|passcode)\b"
    rb"|passwor[dt] *[:=i])"
)
_OPTIONS = re2.Options()
_OPTIONS.encoding = re2.Options.Encoding.LATIN1
# Every shape has one of these, and ordinary words have none. RE2 passes over them at once.
_ODD = re2.compile(
    rb"[A-Za-z][-_.!@#$%^&*+~]*[0-9]|[0-9][-_.!@#$%^&*+~]*[A-Za-z]|[A-Za-z][!@#$%^&*]+[A-Za-z]"
    rb"|[a-z][A-Z][A-Z]|[A-Z][a-z][A-Z]|[a-z][A-Z][a-z]?[A-Z]|[a-z]{16}|[A-Z]{16}|[A-Z]{2}[a-z]{1,3}[A-Z]"
    rb"|\b[a-z][A-Z]|[a-z][A-Z]\b|(?:[A-Za-z]{3,}[-.]){3}[A-Za-z]{3}"
    rb"|[0-9]{4}-[0-9]{4}|[0-9]{6}|\|[ `]*[0-9]{4,5}[ `]*\|"
    # A short number needs a label, which is not sought in other alphabets.
    rb"|(?:LOCK|\?\?)[^\n]*[0-9](?:[0-9]{3}|-[0-9]{2}-)|[0-9]{4}`? is [^\n]*LOCK".replace(b"LOCK", _LOCK),
    _OPTIONS,
)
_PART = "[!#-_a-{}~À-ÖØ-öø-ɏ]"
# A word, or a name of up to three.
_PLAIN = rf"[(*']*+(?:[A-Z]?[a-z]{{3,15}}+(?![a-z])[-_./]?){{0,3}}+[.,:;)*']*+(?!{_PART})"
_WORD = re.compile(rf"(?<!{_PART})(?!{_PLAIN}){_PART}{{4,}}+")
_LEADING, _TRAILING = "([{*'", ".,;:)]}*'|?"
_SETTING = re.compile(r"(?:^'?|[;&,?(])-{0,2}[A-Za-z_][\w.-]{0,60}+=(?![=>]|[.,;:)\]*']*$)['(]?")
_PAIR = re.compile(r"(?P<user>[A-Za-z][\w.@+\\-]{1,60}+)[:/](?!/)")
_SLASH = re.compile(r"""(?:\s/\s|(?<=\w)[/:](?=[`"])|(?<=`)[/:]|(?<=["']), ?)[`*"']{0,3}\Z""")
_USER = re.compile(r"(?<![\w.@+\\-])([\w.@+\\-]{2,60}+)[`*\"']{0,3}\Z")
_PLACE = re.compile(r"[~.]{0,2}/[a-z._-]+/|[a-z\d.-]+\.(?:com|org|net|io|dev|app|be|ly|gl|me|co)/")
_ISSUE = re.compile(r".+[:/][a-z][a-z.-]*#\d+|[A-Z][a-z]\w*/[\w.-]+#\d+")


def candidates_in(text: str) -> Iterator[Candidate]:
    for start, end in _odd_lines(text):
        for word in _WORD.finditer(text, start, end):
            for part, at in _parts(word[0], word.start()):
                yield from _judged(text, part, at, "://" in word[0][:40])


def _odd_lines(text: str) -> Iterator[tuple[int, int]]:
    data, position = text.encode("ascii", "replace"), 0  # A byte for each character keeps offsets the same.
    while odd := _ODD.search(data, position):
        position = data.find(b"\n", odd.end()) + 1 or len(data)
        yield data.rfind(b"\n", 0, odd.start()) + 1, position


def _parts(word: str, at: int) -> Iterator[tuple[str, int]]:
    """The word, or the values of the settings in it."""
    position = 0
    if "://" in word:  # Only its query has settings, and its path holds ids.
        address, mark, query = word.partition("?")
        if "badge" in address:  # Its token only draws a picture.
            return
        word, at = f"{mark}{query}".partition("#")[0], at + len(word) - len(mark + query)
    for setting in _SETTING.finditer(word):
        yield word[position : setting.start()], at + position
        position = setting.end()
    yield word[position:], at + position


def _judged(text: str, part: str, start: int, is_in_url: bool) -> Iterator[Candidate]:
    value = part.lstrip(_LEADING)
    start += len(part) - len(value)
    value = value.rstrip(_TRAILING).removesuffix("'s")
    end = start + len(value)
    if len(value) < 4 or text.startswith(("...", "…"), end) or _PLACE.match(value):
        return
    user = ""
    if (pair := _PAIR.match(value)) and _is_a_user(pair, value):
        user, value = pair["user"], value[pair.end() :].lstrip("*'")
        start = end - len(value)
    if not (shape := shape_of(value)) or (user and _ISSUE.fullmatch(text, start - len(user) - 1, end)):
        return
    if shape is Shape.DATED and not part.startswith("*") and text[end : end + 1] == "*":
        shape = Shape.CHOSEN  # The star is no emphasis, but the sign that a policy asks for.
    if not user and (slash := _SLASH.search(text, max(start - 8, 0), start)):
        named = _USER.search(text, max(slash.start() - 64, 0), slash.start())
        user = named[1] if named else ""
    yield Candidate(
        start, end, shape, value, "" if shape is Shape.NUMBER and len(value) < 8 else user, is_in_url
    )


def _is_a_user(pair: re.Match[str], whole: str) -> bool:
    """Base64 has slashes too."""
    if shape_of(pair["user"]) in (Shape.RANDOM, Shape.SHORT_RANDOM) or len(pair["user"].split("@")[0]) > 30:
        return False
    is_a_word = pair["user"].islower() and (len(pair["user"]) > 3 or len(whole) < 32)
    return pair[0].endswith(":") or is_a_word or shape_of(whole) is not Shape.RANDOM
