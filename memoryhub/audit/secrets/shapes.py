"""What a word looks like, before anything around it is read."""

import re
from enum import Enum, auto
from functools import lru_cache

from memoryhub.audit.secrets.values import (
    HEX,
    JUDGED_LENGTH,
    UUID,
    has_random_core,
    is_placeholder,
    is_sayable,
    looks_random,
)


class Shape(Enum):
    RANDOM = auto()  # Long, and no person would choose it.
    SHORT_RANDOM = auto()
    HEX = auto()  # As many keys are, and every hash.
    ID = auto()  # A commit's length, a UUID, or a PGP key's id.
    CHOSEN = auto()  # Letters, a digit and a sign, as a password policy asks.
    DATED = auto()  # With capitals and digits, as in "Summer2031". Products have such names too.
    NUMBERED = auto()  # As in "Falcon42" and "falcon2031". Hosts and users have such names too.
    MIXED = auto()  # Letters with digits, or a row of words. So are many names in code.
    NUMBER = auto()


UNMISTAKABLE = (Shape.CHOSEN, Shape.RANDOM, Shape.SHORT_RANDOM)  # No word, name or hash looks like these.
SHORTEST_PASSWORD, LONG = 6, 16
TOKEN = re.compile(r"[\w+/~%-][\w+/~%.!@#$^*|-]*+=*", re.ASCII)  # What a generated key is made of.
_PLACE_OR_PUBLIC = re.compile(
    r"""://|^[~.]{0,2}/[a-z._-]+(?:/|$) | ^[A-Z]:\\ | ^arn: | \]\( | ^[\w.+-]+@[\w-]+\.[a-z]{2}
      | \.(?:md|txt|json|ya?ml|toml|env|pem|key|py|[jt]sx?|go|rs|sh|html?|png|com|org|io|net|pub|crt)
        (?:$|[:\#])
      | ^[a-z_.-]+(?:/[a-z0-9_.-]+)+/?$
      | ^\$(?:2[aby]|argon2|[156]\$) | ^sha\d+[-:]  # Hashes.
      | ^pk_(?:live|test)_ | ^AAAA[BC]3Nza | ^age1[a-z0-9]{58}$
      | ^0x(?:[0-9a-fA-F]{16}|[0-9a-fA-F]{40})$  # A PGP key's id, or an address.
    """,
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
# What a schema or a policy says of a credential: a type, a size or a pattern.
_DESCRIPTION = re.compile(
    r"""^(?:n?(?:var)?char(?:acter)?|(?:var)?binary|(?:fixed)?str(?:ing)?|text|bytes?|blob|bit|raw|dec(?:imal)?
          |num(?:eric|ber)|(?:big|small|tiny|u)?int(?:eger)?|varying|min|max|len(?:gth)?|size|hex|cost|rounds
          |bcrypt|scrypt|argon2\w*|pbkdf2|random\w*)2?[(\[<](?:\w+=)?\d+(?:,\d*)?[)\]>]?$
      | ^(?:min|max)(?:imum)?[_-]?(?:len|length)?[:=_-]?\d{1,3}(?:[_-]?(?:char|byte|digit)\w*)?$
      | ^[<>~≥≤]?=?\d{1,4}(?:[+–-]\d{0,4})?-?(?:char|byte|bit|digit|hex|word|day)[a-z-]*$
      | ^[a-z\d]+-(?:hash(?:ed)?|encoded|encrypted|salted|protected)$
      | ^(?:u?int|float)\d+array$ | ^(?:vec|list|array|option(?:al)?|secret|box)[<\[] | ^&?\[u8
      | ^/?\^[(\[.\\] | \[(?:a-z|0-9)[^\]]*\][{+*]""",
    re.VERBOSE | re.IGNORECASE,
)
# Ids that their issuers give a prefix, and that are safe to show.
_PUBLIC_ID = re.compile(
    r"""^(?:cus|acct|price|prod|plan|sub|pi|ch|in|evt|pm|txn|req|org|user|usr|proj|prj|team|dpl|msg|run|asst
          |thread|file|call|toolu|chatcmpl|resp|job|app|phc|pk|i|ami|vpc|subnet|sg|vol|snap|eni|igw|rtb)[_-][^\W_]+$
      | ^(?:AC|SK|MG|PN)[0-9a-f]{32}$ | ^(?:G|UA|GTM|AW)-[A-Z0-9-]+$ | ^(?:AIDA|AROA)[A-Z0-9]+$
      | ^(?:CVE|GHSA|CWE|RFC|ISO)-? \d* - | ^pk\.eyJ | ^[CUTW]0[A-Z0-9]{7,9}$""",
    re.VERBOSE,
)
_NOTATION = re.compile(
    r"""[\\{}<>\[\]] | [\w.]\( | [=!]= | [a-z]{3}&&[a-z]{3} | ^\d+[*+] | ,.*[:,] | ^--  # Code.
      | ^\w+(?:\.\w+){2,}!$ | ^\$[A-Z_0-9]+$ | ^[A-Z_]+\$\d$ | ^0x[0-9a-fA-F]{1,15}$
      | ^[@./~$-]\w+[./-] | \*[./_-] | [./_-]\* | ^[\w.-]+\.[a-z][a-z0-9]{1,7}(?:[:\#/].*)?$  # Paths.
      | @(?:v?\d+\.[\dx]|v\d+$|\d$|[\^~]\d+(?:\.|$)|latest|sha256|[0-9a-f]{40})  # Versions.
      | \d\.\d+\.[\dx] | \d{4}-\d\d-\d\d | \w\.\.\w | ^(?:[0-9a-f]{7,40}|HEAD|main)[~^]
      | ^[a-z][\w.-]*@[a-z][\w-]*(?:\.[\w-]+)+$ | ^@(?:[A-Za-z]+\d?|[a-z]+\d*)$  # People.
      | ^\#[a-z]+(?:-[a-z\d-]+|\d)$ | ^[a-z]+\#[a-z-]+\d?$  # Channels and selectors.
      | ^[a-z][a-z\d._-]*:(?:latest|v\d+)$ | ^\.[A-Z_]+$ | ^@\( | %% | ^%.*%$ | ^::  # Images and scripts.
      | ^[A-Za-z]{3,}\+\d$ | \d\.\d+\+$ | ^~\d+(?:[,.]\d+)?(?:-?[a-z]+)?$  # Sums and bounds.
      | ^(?:[\w/.-]*[a-z]/[\w.-]+|[a-z]+-[a-z\d-]+)\#\d+$
      | ^(?:PR|MR|[Ii]ssue)?[\#!]\d+$ | ^[A-Z]{2,5}\d{2,8}$  # Tickets.
      | ^[\d.,]+[%$] | ^\$[\d.,]+[A-Za-z/]*$ | ^\d+(?:x\d+|k-\d+)+ | ^\#[0-9a-fA-F]{3,8}\b  # Amounts.
      | (?<![^-/:_T])%[sdYmH]\W | [a-z]{3}%2[\dA-F].*[a-z]{3} | &\#x?\d+;  # Escapes.
      | ^(?i:ctrl|cmd|alt|shift|meta|f\d\d?)\+ | ^[a-z\d]+(?:\+[a-z\d]+){2,}$  # Combinations.
      | (?<![^\W_])(?i:x{3,})(?![^\W_])  # Left out.
    """,
    re.VERBOSE,
)
_TERMS = re.compile(
    r"(?i)(?:(?:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|hs|rs|es|ps|ed|x|pkcs|tls|tlsv|ipv|http|int|float|fido|wpa"
    r"|win|arm|amd|rfc|iso|curve|x?chacha|poly|secp|nistp|mlkem|kyber|hmac|ecdhe?|ecdsa|gcm|cbc|ctr|psk|with|a|p|v"
    r"|url|oaep|kw|id|r|k)(?:-?\d{1,5}+)?[-_/+]?){1,8}"
    r"|(?:chrom(?:e|ium)|firefox|safari|edge|node|python|java|php|ruby|postgres(?:ql)?|windows|ubuntu|debian"
    r"|android|i(?:pad)?os|iphone|pixel|office|angular|react)\d{1,3}"
)
_SIGN = re.compile(r"[!@#$%^&*?+~]")
_DATED = re.compile(
    r"(?:[A-Z][a-z]{2,}+[-_.]?){1,4}\d{2,6}(?:[A-Za-z]{0,3}|(?:[-_.]?[A-Za-z][a-z]{2,}+){1,2})"
    r"|(?=.*[a-z])[a-z\d]*[A-Z][A-Za-z\d]*\d\d"
)
_NUMBERED = re.compile(r"[A-Z][a-z]{5,}\d\d|[a-z]{4,}\d{4}")
_GROUPS = re.compile(r"([^\W_]{4,8})(?:-[^\W_]{4,8})+", re.ASCII)
_STRAY_LETTER = re.compile(r"[A-Z]{2}[a-z][A-Z]{2}|[-_][a-z][A-Z]{2}|[a-z][A-Z][a-z][A-Z]{2}")
_SEGMENT = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[A-Z]")
_SHORT_WORD = re.compile(r"(?i)a[st]|by|db|do|go|i[dfnops]|js|m[esy]|no|o[fknrs]|to|u[ip]|v")
_ROW_OF_WORDS = re.compile(r"[A-Za-z]{3,}([-.])[A-Za-z]{3,}(?:\1[A-Za-z]{3,}){2,}")
_KEY_CHARACTERS = re.compile(r"[\w+/~.:=-]+", re.ASCII)
_BASE64 = re.compile(r"[\w+/=-]+|[\w.-]+\.[\w-]*[A-Z\d][\w-]{5,}", re.ASCII)
_CAMEL_CASE = re.compile(r"[A-Za-z][a-z]{2,}+(?:[A-Z][a-z]{2,}+|To|Of|As|By)+[A-Z]{2,5}|[a-z]{5,}[A-Z]{2,3}")
_PART_NUMBER = re.compile(r"[A-Z]{2,6}\d{1,2}[A-Z]{0,2}\d{2,5}[A-Z]?")
_ONE_WORD = re.compile(r"(?:[A-Z]{2,5}-)?[A-ZÀ-Þa-zß-ɏ][a-zß-ɏ]++\d?")
_PGP_ID = re.compile(r"[0-9A-F]{16}")
_SEPARATORS = re.compile(r"[-_./:]")


def is_something_else(value: str) -> bool:
    """A placeholder, a place, a public value or code, whatever the words around it say."""
    if is_placeholder(value) or _PLACE_OR_PUBLIC.search(value) or _DESCRIPTION.search(value):
        return True
    return _CODE.search(value) is not None and not has_random_core(value)


def is_a_term(value: str) -> bool:
    """Such as the name of a cipher."""
    return _TERMS.fullmatch(value) is not None


def shape_of(value: str) -> Shape | None:
    """None for what is no credential."""
    return _shape_of(value[:JUDGED_LENGTH])


@lru_cache(maxsize=4096)
def _shape_of(value: str) -> Shape | None:
    if is_a_term(value):
        return None
    if _is_a_code(value):
        is_scrambled = any(not group.isalpha() and not group.isdigit() for group in value.split("-"))
        return Shape.HEX if len(value) >= LONG else Shape.SHORT_RANDOM if is_scrambled else Shape.ID
    if re.fullmatch(r"\d+#?|\d{3}-\d{3}|\d\d-\d\d-\d\d", value):
        is_a_sample = value in "0123456789" or is_placeholder(value)
        return None if is_a_sample or len(value) < 4 else Shape.NUMBER
    if len(value) < SHORTEST_PASSWORD or is_something_else(value) or _PUBLIC_ID.search(value):
        return None
    if UUID.fullmatch(value) or (HEX.fullmatch(value) and len(value) == 40) or _PGP_ID.fullmatch(value):
        return Shape.ID
    if HEX.fullmatch(value) and len(value) >= LONG:
        return Shape.HEX
    if _is_made_of_words(value) and not _DATED.fullmatch(value):
        return Shape.MIXED if value[-1].isdigit() else None
    is_generated = has_random_core(value) or _alternates(value)
    if _NOTATION.search(value) and not (is_generated and _BASE64.fullmatch(value)):
        return None
    if _PART_NUMBER.fullmatch(value):
        return Shape.MIXED
    is_random = _alternates(value) or (looks_random(value) and (is_generated or not _is_a_name(value)))
    chosen = _as_chosen(value)
    if is_random and not HEX.fullmatch(value) and (chosen is not Shape.CHOSEN or len(value) >= LONG):
        return Shape.RANDOM if len(value) >= LONG else Shape.SHORT_RANDOM
    return chosen


def _is_made_of_words(value: str) -> bool:
    """Abbreviations in code, and the long words of other languages, can pass for random."""
    if _CAMEL_CASE.fullmatch(value):
        return True
    vowels = len(re.findall(r"[aeiouyà-ÿ]", value, re.IGNORECASE))
    return _ONE_WORD.fullmatch(value) is not None and 4 * vowels >= len(value)


def _alternates(value: str) -> bool:
    """Letters and digits take turns more often than in any name, though chance has made words of some."""
    is_one_word = value.isalnum() and len(value) >= 8 and not value.startswith("0x")
    return is_one_word and len(re.findall(r"\d+[A-Za-z]", value)) >= 3


def _is_a_code(value: str) -> bool:
    """In even groups, as recovery codes and licence keys are."""
    if (
        not _GROUPS.fullmatch(value)
        or is_placeholder(value)
        or re.match(r"(?:19|20)\d\d-\d{4}$|\d+k-", value)
    ):
        return False
    groups = value.split("-")
    has_words = any(
        group.isalpha() and not group.isupper() and re.search("[aeiou]", group) for group in groups
    )
    return len(set(map(len, groups))) == 1 and not has_words and not value.replace("-", "").isalpha()


def _is_a_name(value: str) -> bool:
    """Short parts with separators, as pods, models and paths have."""
    parts = _SEPARATORS.split(value)
    if len(parts) == 1 or not _KEY_CHARACTERS.fullmatch(value):
        return False
    has_a_word = any(re.fullmatch(r"[a-z]{3,}", part) and is_sayable(part) for part in parts)
    if len(value) >= 2 * LONG and not has_a_word and value.lower() != value != value.upper():
        return False
    if "/" in value and has_a_word:
        return True
    return not any(len(part) >= 8 and looks_random(part) and not part.islower() for part in parts)


def _as_chosen(value: str) -> Shape | None:
    letters, has_digit = sum(map(str.isalpha, value)), re.search(r"\d", value)
    if letters < 3:
        return None
    if _SIGN.search(value) and "/" not in value:
        is_mixed_case = not value.islower() and not value.isupper()
        if has_digit and len(value) >= 8 and (is_mixed_case or "@" not in value):
            return Shape.CHOSEN
        return Shape.MIXED if has_digit or re.search(r"[A-Za-z][!@#$%^&*]+[A-Za-z]", value) else None
    if _NUMBERED.fullmatch(value) and not HEX.fullmatch(value):
        return Shape.NUMBERED
    if len(value) >= 8 and (_DATED.fullmatch(value) or _is_scrambled(value)):
        return Shape.DATED
    is_odd = has_digit or (len(value) >= 8 and _STRAY_LETTER.search(value))
    return Shape.MIXED if (is_odd and "/" not in value) or _ROW_OF_WORDS.fullmatch(value) else None


def _is_scrambled(value: str) -> bool:
    """With capitals, and pieces between them that are no words. A name in code has few of those."""
    if value.islower() or value.isupper() or "/" in value:
        return False
    pieces = [piece for piece in _SEGMENT.findall(value) if not _SHORT_WORD.fullmatch(piece)]
    odd = sum(
        len(piece) < 3 or ((len(piece) > 5 or not piece.isupper()) and not is_sayable(piece))
        for piece in pieces
    )
    return odd >= 2 and 3 * odd >= len(pieces)
