"""Credentials that only the words around them give away: assignments, sentences and tables."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memoryhub.audit.secrets.values import (
    HEX,
    JUDGED_LENGTH,
    SHORTEST_LOWER_CASE,
    UUID,
    Secret,
    has_random_core,
    is_placeholder,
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
# What precedes "key" or "token" makes it no credential at all.
_HARMLESS = re.compile(
    r"(?:public|pub|publishable|cache|primary|foreign|sort|partition|idempotency|object|s3|row|lookup|project"
    r"|host|gpg|pgp|site|page|next|continuation|cursor|design|css|map|index|issue|dedup|translation|storage"
    r"|routing|unique|hot|flag|store|lock|contract)[ _-]?$"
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
_ADJACENT = re.compile(rf"{_MARKS} \(?{_OPENING}")
_REST_OF_SENTENCE = re.compile(r"[*`\"')]{0,4}+(?![a-z_-])(?P<words>[^\n.;]*+(?:\.(?=\w)[^\n.;]*+)*+)")
_REACH = 80  # Characters of those words that count.
_STATED = re.compile(
    r"(?: (?:is|was|are|ist|est|es|to|=|-|–|—|->|→)(?: (?:now|still|just|currently|set to))?+(?::|(?= ))"
    rf"|:(?=[\s*])|是|は|为)(?:\*\*)?+{_GAP}{_OPENING}"
)
_PAIR = re.compile(
    rf"[^\n:]{{0,30}}?(?::| is| are| with| as) {_MARKS}[\w.@-]{{2,40}}+{_MARKS}"
    rf"(?: / |:(?!//)|/|(?P<loosely> with )){_OPENING}"
)
# "Use … as the API key"
_NAMED_AFTER = re.compile(r" (?:as|is) (?:the|our|my|your|its) (?:[\w-]{1,20}+ ){0,3}\Z")
_LAST_WORD = re.compile(rf"(?<!\S){_OPENING}(?=\S++$)")
# In "the password for staging is …" the subject is still the password. In "token refresh: …" it is not.
_SAME_SUBJECT = re.compile(
    r"\W*+(?:(?:for|of|on|to|in|at|from|was|has|got|is)\b(?: [^\s,]++){0,5}+|changed|value|(?<=\()[^)]*+\))?"
)
_CLOSING = {"`": "`", '"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "「": "」"}
_PASSWORD = re.compile(rf"[^\s`\"“”‘’。、，（）」]{{1,{JUDGED_LENGTH}}}")
_TOKEN = re.compile(r"[\w+/~%-][\w+/~%.!@#$^*|-]*+=*", re.ASCII)
_NEXT_SETTING = re.compile(r"[;&,][A-Za-z_ ]{2,24}=|</")
_PLACE_OR_PUBLIC = re.compile(
    r"""://|^[~.]{0,2}/[a-z._-]+(?:/|$) | ^[A-Z]:\\ | ^arn: | \]\( | ^[\w.+-]+@[\w-]+\.[a-z]{2}
      | \.(?:md|txt|json|ya?ml|toml|env|pem|key|py|[jt]sx?|go|rs|sh|html?|png|com|org|io|net|pub|crt)
        (?:$|[:\#])
      | ^[a-z_.-]+(?:/[a-z0-9_.-]+)+/?$
      | ^\$(?:2[aby]|argon2|[156]\$) | ^sha\d+[-:]  # Hashes.
      | ^pk_(?:live|test)_ | ^AAAA[BC]3Nza | ^0x[0-9a-fA-F]{40}$""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""^[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*(?:\((?:$|\D)|\[(?:$|\D|\d\]?$))  # A call or an index.
      | ^[A-Za-z_$][a-z_$]*(?:\??\.[A-Za-z_$][\w$]*)+$
      | ^--?[a-z]+(?:-[a-z]+)*(?:=|$) | ^[A-Za-z_]+[=:<][A-Za-z]*>?$
      | ^v?\d+(?:[.:/-]\d+)+(?!\w{8}|-\w{4}) | ^\#\d+$ | ^[A-Z]{2,10}-\d+$  # Dates, versions, tickets.
      | ^\d+[A-Z]{0,2}-?[a-z]+$
      | ^(?i:sha|md|aes|rsa|utf|base|argon|pbkdf|bcrypt|scrypt|oauth|[hre]s|ed|x|pkcs|tls|u?int)
        [-\#]?\d+(?:[a-z]{0,2}|-[\w-]+)$
      | ^1[Pp]assword | ^(?:[a-z\d]+[_-])*(?:password|secret|token|key)(?:[_-][a-z\d]+)*$""",
    re.VERBOSE,
)
_NAMES_A_HASH = re.compile(
    r"\b(?:commit|sha\d*|hash|digest|checksum|fingerprint|rev|revision|id|uuid|branch|tag|pinned|fixed)\b"
)
# How people meet a password policy, and do not name a class.
_CHOSEN = re.compile(r"^(?=.{8})(?=.*[A-Z]).*(?:\d\d|[!@#$%^&*])")
_TABLE_RULE = re.compile(r"\n[ \t]*+\|?[ \t:]*+-{2,}+[ \t:]*+\|[ \t:|-]*+\r?\n")
_COLUMN = re.compile(
    r"[\s*`]*+(?:[\w-]++ )?(?:(?P<password>pass(?:word|phrase)?)|secret|token|api[ _]key)[\s*`]*+"
)
_SHORTEST_PASSWORD, _SHORTEST_RANDOM, _SHORTEST_TOKEN = 6, 10, 12
# Outside quotes a value has no space, so most words after a name are too short to look at.
_ANY_VALUE, _LONG_VALUE = (re.compile(rf"\S{{{size}}}") for size in (_SHORTEST_PASSWORD, _SHORTEST_TOKEN))
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


def _word_with(members: str, others: str, length: int) -> str:
    """The start of a word of at least this length, up to its first member. Choices that overlap slow RE2."""
    choices = [rf"{others}{{{at}}}{members}\S{{{length - at - 1}}}" for at in range(length - 1)]
    return f"(?:{'|'.join(choices)}|{others}{{{length - 1},}}{members})"


# Whatever `_is_password` or `_is_token` accepts is in one of these, and ordinary words are none of them.
_ODD_WORD = "|".join(
    (
        _word_with("[0-9]", r"[^\s0-9]", _SHORTEST_PASSWORD),
        _word_with(r"[^\sa-z]", "[a-z]", _SHORTEST_RANDOM - 1) + r"\S*[^\s.,;:)]",
        rf"[a-z]{{{_SHORTEST_RANDOM - 1},}}[^\sa-z.,;:)]|[a-z]{{{SHORTEST_LOWER_CASE}}}",
        r"\S*[!@#$%^&*][A-Za-z]",
    )
)
_ANY_NAME = f"(?i:{_NAME.pattern})"
# A value is joined to its name, or on its line, or among the next few words, or in "… as the key".
_NEAR_A_NAME = re.compile(
    rf"{_ANY_NAME}(?:[a-z]*[^\sa-z]\S{{{_SHORTEST_PASSWORD - 1}}}|.*\s+(?:\S+\s+){{0,2}}(?:{_ODD_WORD}))"
    rf"| (?i:(?:as|is) (?:the|our|my|your|its) )(?:\S+ ){{0,3}}{_ANY_NAME}"
)
_SIEVE = Sieve([_NEAR_A_NAME, _TABLE_RULE])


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
    yield from _in_tables(text, lower)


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
    is_login = word.startswith(("cred", "log"))
    leads = _leads(lower, start, end, is_login, _ANY_VALUE if is_password or is_login else _LONG_VALUE)
    if not leads or (word in ("key", "token") and _HARMLESS.search(before)):
        return None, end
    # A bare "key" is more often a map's than a door's, and tests "pass".
    is_vague = not is_password and word not in ("secret", "token")
    is_vague &= not (word == "key" and _CREDENTIAL_KEY.search(before))
    if word == "pass" and re.search(r"\w $", before) and not before[:-1].endswith(_GLUED):
        is_password, is_vague = False, True
    for lead in leads:
        as_password = lead.form is _PAIR or (is_password and (word != "pass" or lead.form is _ASSIGNED))
        assigned = lead.form is _ASSIGNED
        quote = lead.quote if as_password or (assigned and not is_vague) else ""
        value = _value_at(text, lead.start, quote, as_password)
        if as_password:
            found, kind = _is_password(value[:JUDGED_LENGTH], lead.direct, bool(quote)), "password"
        else:
            found = _is_token(value[:JUDGED_LENGTH], lead.direct and not is_vague, is_vague, assigned)
            kind = word if word in ("secret", "token", "key") else "credential"
        stop = lead.start + len(value)
        if found and not text.startswith(("...", "…"), stop):
            certain = assigned and not is_vague and len(value) >= 16 and looks_random(value)
            return Secret(lead.start, stop, kind, certain and not UUID.fullmatch(value)), max(stop, end)
        if len(value) >= JUDGED_LENGTH:  # Each name inside it would have it read again.
            return None, max(stop, end)
    return None, end


class _Lead(NamedTuple):
    """Where a value would start."""

    form: re.Pattern[str]
    start: int
    quote: str
    direct: bool  # The words say that it is the credential, and do not just stand near it.

    @classmethod
    def after(cls, match: re.Match[str], *, direct: bool) -> "_Lead":
        return cls(match.re, match.end(), match["quote"].lstrip("*"), direct)


def _leads(lower: str, start: int, end: int, is_login: bool, room: re.Pattern[str]) -> list[_Lead]:
    leads = []
    if (match := _ASSIGNED.match(lower, end)) and not _ABOUT.search(match["suffix"]):
        leads.append(_Lead.after(match, direct=True))
    if (match := _ADJACENT.match(lower, end)) and (match["quote"] or room.match(lower, match.end())):
        leads.append(_Lead.after(match, direct=False))
    if rest := _REST_OF_SENTENCE.match(lower, end, end + _REACH + 8):
        last, position = min(rest.end(), rest.start("words") + _REACH), end
        for _ in range(3):
            if not (match := _STATED.search(lower, position, last + 40)) or match.start() > last:
                break
            position = match.end()
            between = lower[end : match.start()]
            if _NAMES_A_HASH.search(between):
                break
            if match["quote"] or room.match(lower, position):
                leads.append(_Lead.after(match, direct=_SAME_SUBJECT.fullmatch(between) is not None))
    if is_login and (match := _PAIR.match(lower, end)):
        leads.append(_Lead.after(match, direct=not match["loosely"]))
    if match := _NAMED_AFTER.search(lower, max(0, start - 80), start):
        word = _LAST_WORD.search(lower, max(0, match.start() - JUDGED_LENGTH), match.start())
        if word:
            leads.append(_Lead.after(word, direct=False))
    return leads


def _value_at(text: str, start: int, quote: str, is_password: bool) -> str:
    if quote:
        end = text.find(_CLOSING[quote], start, start + JUDGED_LENGTH)
        if end != -1 and len(text[start:end].split()) == 1:
            return text[start:end]
    match = (_PASSWORD if is_password else _TOKEN).match(text, start)
    value = _NEXT_SETTING.split(match[0])[0] if match else ""
    return value.rstrip(".,;:)]}*'|?" if is_password else ".!*|")


def _is_something_else(value: str) -> bool:
    if is_placeholder(value) or _PLACE_OR_PUBLIC.search(value):
        return True
    return _CODE.search(value) is not None and not has_random_core(value)


@lru_cache(maxsize=1024)
def _is_password(value: str, direct: bool, quoted: bool) -> bool:
    """People choose passwords, so one need not look random. It must not look like a word or like code."""
    if len(value) < _SHORTEST_PASSWORD or _is_something_else(value) or UUID.fullmatch(value):
        return False
    if not value.isascii() and not re.search(r"[A-Za-z]{3}\d|\d[A-Za-z]{3}", value):
        return False
    if " " in value:
        return False
    has_letter, has_digit = re.search(r"[A-Za-z]", value), re.search(r"[0-9]", value)
    if has_letter and has_digit and (direct or _CHOSEN.search(value)):
        return True
    if looks_random(value) and len(value) >= _SHORTEST_RANDOM:
        return True
    if not direct:
        return False
    if value.isdigit():
        return len(value) >= 8 or quoted
    is_phrase = re.fullmatch(r"[A-Za-z]{3,}(?:-[A-Za-z]{3,}){3,}", value) is not None
    return is_phrase or bool(has_letter and re.search(r"[A-Za-z][!@#$%^&*]+[A-Za-z]", value))


@lru_cache(maxsize=1024)
def _is_token(value: str, direct: bool, vague: bool, assigned: bool) -> bool:
    if len(value) < (20 if vague else _SHORTEST_TOKEN if direct else 16) or not looks_random(value):
        return False
    if _is_something_else(value):
        return False
    # Such as a big number, or the name of a pod.
    if not direct and (value.isdigit() or (value.islower() and not has_random_core(value))):
        return False
    # These are ids and commits, unless the text says outright that this one is the credential.
    if UUID.fullmatch(value):
        return direct and assigned
    return direct or not (HEX.fullmatch(value) and len(value) == 40)


def _in_tables(text: str, lower: str) -> Iterator[Secret]:
    """Cells under a heading such as "Password"."""
    position = 0
    while rule := _TABLE_RULE.search(lower, position):
        header = lower[lower.rfind("\n", 0, rule.start()) + 1 : rule.start()]
        columns = {n: named for n, cell in enumerate(header.split("|")) if (named := _COLUMN.fullmatch(cell))}
        position = rule.end()
        while columns and position < len(text):
            end = text.find("\n", position) + 1 or len(text)
            cells = text[position:end].split("|")
            if len(cells) == 1:
                break
            for number, cell in enumerate(cells):
                if (named := columns.get(number)) and (value := cell.strip().strip("`*")):
                    judged, start = value[:JUDGED_LENGTH], position + cell.find(value)
                    if named["password"] and _is_password(judged, True, False):
                        yield Secret(start, start + len(value), "password", False)
                    elif " " not in value and _is_token(judged, False, False, False):
                        yield Secret(start, start + len(value), "credential", False)
                position += len(cell) + 1
            position = end
