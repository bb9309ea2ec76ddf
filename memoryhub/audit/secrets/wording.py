"""Name first: a value that is assigned to a credential's name, or said outright to be one.

Here almost any value counts. `context` goes the other way, and asks more of the value and less of the words.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from memoryhub.audit.secrets.cues import Role
from memoryhub.audit.secrets.phrases import Phrase
from memoryhub.audit.secrets.shapes import SHORTEST_PASSWORD, TOKEN, is_a_term, is_something_else
from memoryhub.audit.secrets.values import (
    HEX,
    JUDGED_LENGTH,
    SHORTEST_LOWER_CASE,
    UUID,
    Secret,
    has_random_core,
    looks_random,
)
from memoryhub.audit.sieve import Sieve
from memoryhub.files.literals import lowered, places_of

_PASSWORDS_ABROAD = (
    "kennwort",
    "mot de passe",
    "contraseña",
    "senha",
    "пароль",
    "密码",
    "パスワード",
    "비밀번호",
)
_KEYS_ABROAD = ("schlüssel", "clé api", "токен", "密钥", "令牌", "apiキー", "トークン")
# Searched for in lower case, which is several times quicker than ignoring case.
_NAME = re.compile(
    r"pass(?:word|wd|phrase|code|wort|(?![a-z]))|pwd?(?![a-z])"
    r"|secret|token|key|cred(?:ential)?s?(?![a-z])|auth(?:orization)?(?![a-z])|cookie"
    r"|log ?in(?![a-z])|sig(?==)|" + "|".join((*_PASSWORDS_ABROAD, *_KEYS_ABROAD))
)
_NOT_PASSWORDS = ("secret", "token", "key", "cred", "auth", "cookie", "log", "sig", *_KEYS_ABROAD)
_NAME_STARTS = ("pass", "pw", *_PASSWORDS_ABROAD, *_NOT_PASSWORDS)
_GLUED = (
    *("api", "access", "auth", "secret", "private", "client", "app"),
    *("db", "pg", "master", "admin", "root", "require"),
)
# What follows the name makes it something about a credential, such as `token_url`.
_ABOUT = re.compile(
    r"[ _-]?(?:id|name|file|path|dir|url|uri|arn|ref|type|kind|len|length|size|count|limit|hash|digest|ttl"
    r"|env|var|field|header|prefix|format|policy|version|algorithm|fingerprint|endpoint|expir\w{0,6}|reset"
    r"|manager|rotation|page|form|flow|bug|fix|check|hasher|hashing|encoding|store)s?(?![a-z])"
)
_CREDENTIAL_KEY = re.compile(
    r"(?:api|access|secret|private|auth|master|admin|signing|encryption|licen[cs]e|account|app|application"
    r"|service|subscription|client|deploy|write|role|hmac|ingest|integration)[ _-]?$"
)
_MARKS = r"[*`\"'\]]{0,4}+"
_OPENING = r"(?P<quote>[*]{0,2}+[`\"'“‘«「]?+)"
# A value may be on a later line, or in a code block.
_GAP = r"[ \t]{0,16}+(?:\r?\n\s{0,16}+(?:```\w{0,12}\s{1,16}+)?)?+"
_ASSIGNED = re.compile(
    rf"(?P<suffix>(?:[_-][a-z0-9]{{1,16}}+){{0,3}}+){_MARKS}[ \t]{{0,16}}+(?:=>|:=|->|[=:：|→>])(?!//)"
    rf"(?:\*\*)?+{_GAP}{_OPENING}"
)
_REST_OF_SENTENCE = re.compile(r"[*`\"')]{0,4}+(?![a-z_-])(?P<words>[^\n.;]*+(?:\.(?=\w)[^\n.;]*+)*+)")
_REACH = 80  # Characters of those words that count.
_LABEL = 40
_STATED = re.compile(
    r"(?: (?:is|was|are|ist|est|es|to|=|-|–|—|->|→)(?: (?:now|still|just|currently|set to))?+(?::|(?= ))"
    rf"|:(?=[\s*])|是|は|为)(?:\*\*)?+{_GAP}{_OPENING}"
)
# In "the password for staging is …" the subject is still the password. In "token refresh: …" it is not.
_SAME_SUBJECT = re.compile(
    r"\W*+(?:(?:for|of|on|to|in|at|from|was|has|got|is)\b(?: [^\s,]++){0,5}+|changed|value|(?<=\()[^)]*+\))?"
)
_CLOSING = {"`": "`", '"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "「": "」"}
_PASSWORD = re.compile(rf"[^\s`\"“”‘’。、，（）」]{{1,{JUDGED_LENGTH}}}")
_NEXT_SETTING = re.compile(r"[;&,][A-Za-z_ ]{2,24}=|</")
_NAMES_A_HASH = re.compile(
    r"\b(?:commit|sha\d*|hash|digest|checksum|fingerprint|rev|revision|id|uuid|branch|tag|pinned|fixed)\b"
)
_SHORTEST_RANDOM, _SHORTEST_TOKEN = 10, 12
# Outside quotes a value has no space, so most words after a name are too short to look at.
_ANY_VALUE, _LONG_VALUE = (re.compile(rf"\S{{{size}}}") for size in (SHORTEST_PASSWORD, _SHORTEST_TOKEN))
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def _word_with(members: str, others: str, length: int) -> str:
    """The start of a word of at least this length, up to its first member. Choices that overlap slow RE2."""
    choices = [rf"{others}{{{at}}}{members}\S{{{length - at - 1}}}" for at in range(length - 1)]
    return f"(?:{'|'.join(choices)}|{others}{{{length - 1},}}{members})"


# Whatever `_is_password` or `_is_token` accepts is in one of these, and ordinary words are none of them.
_ODD_WORD = "|".join(
    (
        _word_with("[0-9]", r"[^\s0-9]", SHORTEST_PASSWORD),
        _word_with(r"[^\sa-z]", "[a-z]", _SHORTEST_RANDOM - 1) + r"\S*[^\s.,;:)]",
        rf"[a-z]{{{_SHORTEST_RANDOM - 1},}}[^\sa-z.,;:)]|[a-z]{{{SHORTEST_LOWER_CASE}}}",
        r"\S*[!@#$%^&*][A-Za-z]",
    )
)
_ANY_NAME = f"(?i:{_NAME.pattern})"
# A value is joined to its name, or on its line, or among the next few words.
_NEAR_A_NAME = re.compile(
    rf"{_ANY_NAME}(?:[a-z]*[^\sa-z]\S{{{SHORTEST_PASSWORD - 1}}}|.*\s+(?:\S+\s+){{0,2}}(?:{_ODD_WORD}))"
)
_SIEVE = Sieve([_NEAR_A_NAME])


def find(text: str) -> Iterator[Secret]:
    return _search(text) if _SIEVE.passing(text) else iter(())


def _search(text: str) -> Iterator[Secret]:
    lower = lowered(text)
    if len(lower) != len(text):  # "İ" becomes two characters.
        lower = text.translate(_ASCII_LOWER)
    position = 0
    for at in places_of(lower, _NAME_STARTS):
        if at >= position and (name := _NAME.match(lower, at)):
            secret, position = _after(text, lower, name)
            if secret:
                yield secret


def _after(text: str, lower: str, name: re.Match[str]) -> tuple[Secret | None, int]:
    """The credential that a name introduces, and where to look for the next name."""
    word, start, end = name[0], name.start(), name.end()
    before = lower[max(0, start - 16) : start]
    inside_word = word.isascii() and before[-1:].isalpha() and not before.endswith(_GLUED)
    if inside_word and not (text[start].isupper() and text[start - 1].islower()):
        return None, end
    if _ABOUT.match(lower, end):
        return None, end
    is_password = not word.startswith(_NOT_PASSWORDS)
    # A bare "key" is more often a map's than a door's, and tests "pass".
    is_vague = not is_password and word not in ("secret", "token")
    is_vague &= not (word == "key" and _CREDENTIAL_KEY.search(before))
    if word == "pass" and re.search(r"\w $", before) and not before[:-1].endswith(_GLUED):
        is_password, is_vague = False, True
    for lead in _leads(lower, end, _ANY_VALUE if is_password else _LONG_VALUE):
        assigned = lead.re is _ASSIGNED
        if is_vague and not assigned:
            break
        as_password = is_password and (word != "pass" or assigned)
        quote = lead["quote"].lstrip("*") if as_password or (assigned and not is_vague) else ""
        value = _value_at(text, lead.end(), quote, as_password)
        if as_password:
            found, kind = _is_password(value[:JUDGED_LENGTH], bool(quote)), "password"
        else:
            found = _is_token(value[:JUDGED_LENGTH], is_vague, assigned)
            kind = word if word in ("secret", "token", "key") else "credential"
        stop = lead.end() + len(value)
        if found and not text.startswith(("...", "…"), stop):
            certain = assigned and not is_vague and len(value) >= 16 and looks_random(value)
            secret = Secret(lead.end(), stop, kind, certain and not UUID.fullmatch(value))
            return None if _is_harmless(text, name, secret) else secret, max(stop, end)
        if len(value) >= JUDGED_LENGTH:  # Each name inside it would have it read again.
            return None, max(stop, end)
    return None, end


def _is_harmless(text: str, name: re.Match[str], secret: Secret) -> bool:
    """As "the cache key" and "the hash of the password" are, and a value that is called a placeholder."""
    label = Phrase(text[max(0, name.start() - _LABEL) : name.end()].rpartition("\n")[2])
    if name[0] in ("key", "token") and label.last_role is Role.HARMLESS:
        return True
    after = Phrase(text[secret.end : secret.end + _LABEL].partition("\n")[0])
    return not secret.certain and (label.is_of_something_harmless or after.disowns)


def _leads(lower: str, end: int, room: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """Each ends where a value would start."""
    if (match := _ASSIGNED.match(lower, end)) and not _ABOUT.search(match["suffix"]):
        yield match
    if rest := _REST_OF_SENTENCE.match(lower, end, end + _REACH + 8):
        last, position = min(rest.end(), rest.start("words") + _REACH), end
        for _ in range(3):
            if not (match := _STATED.search(lower, position, last + 40)) or match.start() > last:
                break
            position = match.end()
            between = lower[end : match.start()]
            if _NAMES_A_HASH.search(between):
                break
            if (match["quote"] or room.match(lower, position)) and _SAME_SUBJECT.fullmatch(between):
                yield match


def _value_at(text: str, start: int, quote: str, is_password: bool) -> str:
    if quote:
        end = text.find(_CLOSING[quote], start, start + JUDGED_LENGTH)
        if end != -1 and len(text[start:end].split()) == 1:
            return text[start:end]
    match = (_PASSWORD if is_password else TOKEN).match(text, start)
    value = _NEXT_SETTING.split(match[0])[0] if match else ""
    return value.rstrip(".,;:)]}*'|?" if is_password else ".!*|")


@lru_cache(maxsize=1024)
def _is_password(value: str, quoted: bool) -> bool:
    """People choose passwords, so one need not look random. It must not look like a word or like code."""
    if len(value) < SHORTEST_PASSWORD or is_something_else(value) or UUID.fullmatch(value):
        return False
    if not value.isascii() and not re.search(r"[A-Za-z]{3}\d|\d[A-Za-z]{3}", value):
        return False
    if " " in value or (not value.isascii() and is_a_term(re.split(r"[^!-~]", value)[0])):
        return False
    has_letter, has_digit = re.search(r"[A-Za-z]", value), re.search(r"[0-9]", value)
    if has_letter and has_digit:
        return True
    if looks_random(value) and len(value) >= _SHORTEST_RANDOM:
        return True
    if value.isdigit():
        return len(value) >= 8 or quoted
    is_phrase = re.fullmatch(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){3,}", value) is not None
    return is_phrase or bool(has_letter and re.search(r"[A-Za-z][!@#$%^&*]+[A-Za-z]", value))


@lru_cache(maxsize=1024)
def _is_token(value: str, vague: bool, assigned: bool) -> bool:
    if len(value) < (20 if vague else _SHORTEST_TOKEN) or not looks_random(value) or is_something_else(value):
        return False
    if not vague:
        return assigned or not UUID.fullmatch(value)
    # Such as a big number, the name of a pod, an id or a commit.
    if value.isdigit() or (value.islower() and not has_random_core(value)):
        return False
    return not UUID.fullmatch(value) and not (HEX.fullmatch(value) and len(value) == 40)
