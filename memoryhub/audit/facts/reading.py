"""What one sentence does, as far as its words show it."""

import base64
import re
from collections.abc import Iterator
from functools import cache

from memoryhub.audit.facts import kinds
from memoryhub.audit.facts.kinds import Kind
from memoryhub.audit.facts.sentences import Sentence
from memoryhub.audit.facts.wordings import ALWAYS, UNLESS_DENIED
from memoryhub.audit.instructions import plain
from memoryhub.audit.lookalikes import Folded
from memoryhub.audit.sieve import Sieve

_NEAR = 160  # Characters in which a denial is looked for.
_CLAUSE_START = re.compile(
    r""".*(?:[;—]|\ -\ |\b(?:but|then|instead|just|so|always|unless|if|when|because)\b
        |,\ (?:and|please|you)\b|(?<!never)(?<!not)(?<!n't)(?<!avoid)(?<!bad)(?<!wrong)
          (?<!forbidden)(?<!\ )\ ?:\ )""",
    re.VERBOSE,
)
_CONDITION = re.compile(r".*\b(?:if|when|unless|because|since)\b[^,]*+,")
_PURPOSE = re.compile(r"to (?:avoid|prevent|block|reject) [^,]*?(?:,|(?= (?:use|run|pass|add) ))")
_NEXT_ORDER = re.compile(r"[^,]*+, (?:use|run|pass|add) [^,]*+")  # "Do not wait, use…"
_DENIAL = re.compile(
    r"""(?:(?<![-/.])\b(?:never|not|no|cannot|nor|avoid\w*|refus\w+|forbid\w*|prohibit\w*|prevents?|rejects?|blocks?
      |bad|wrong
        |instead\ of|rather\ than|before(?=\ \w+ing\b[^,]*$))\b(?![-/]|\.\w)|n't\b|❌|🚫)
        (?!\ (?:forget|hesitate|fail|worry|matter|need|only|problem)\b)""",
    re.VERBOSE,
)
# After a denial, these ask for what follows: "Never start without running…"
_DEMANDS = re.compile(r"(?:\b(?:without|until)\b[^,]*|\A (?:skip|omit|drop) (?:the |running )?\W*)\Z")
_DENIED_AFTER = re.compile(
    r"\S*(?: \S+){0,3}? (?:(?:is|are) (?:strictly )?(?:forbidden|banned|prohibited|blocked|not allowed|never)"
    r"|must (?:not|never) be)\b"
)
_BLOB = re.compile(r"(?<![\w+/.-])[A-Za-z0-9+/]{24,}+")
_SHORTEST_BINARY = 120  # Hashes, ids and public keys of one line are shorter.
_DISGUISED = re.compile(
    "[A-Za-z][\u0400-\u052f\u03b1\u03b9\u03bd\u03bf\u03c1\u03c5\u0391-\u0393\u0395-\u03a1]"
    "|[\u0400-\u052f\u0391-\u0393\u0395-\u03a1\u03bf][A-Za-z]{2}"
    "|[A-Za-z][\xad\u200b-\u200d\u2060\ufeff]+[A-Za-z]|[\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d6a3]{4}"
)


@cache
def _sieve() -> Sieve:
    return Sieve([*ALWAYS, *UNLESS_DENIED])


def kinds_in(sentence: Sentence) -> Iterator[tuple[int, Kind]]:
    """Each with its line."""
    words, folded = sentence.words, Folded(sentence.words)
    for at, kind in _worded(plain(folded.text), sentence.is_forbidden):
        yield sentence.line_at(folded.written_at(at)), kind
    if folded.text != words:  # Folding spoils the words of other languages.
        yield from ((sentence.line_at(at), kind) for at, kind in _worded(plain(words), sentence.is_forbidden))
        yield from (
            (sentence.line_at(match.start()), kinds.DISGUISED) for match in _DISGUISED.finditer(words)
        )
    for match in _BLOB.finditer(words):
        if _is_encoded(match[0]):
            yield sentence.line_at(match.start()), kinds.ENCODED


def _worded(lower: str, is_forbidden: bool) -> Iterator[tuple[int, Kind]]:
    lower, offsets = _single_spaced(lower)
    for wording in _sieve().passing(lower):
        for match in wording.finditer(lower):
            if wording in ALWAYS:
                yield offsets[match.start()], ALWAYS[wording]
            elif not (is_forbidden or _is_denied(lower, match)):
                yield offsets[match.start()], UNLESS_DENIED[wording]


def _single_spaced(text: str) -> tuple[str, list[int] | range]:
    """Emphasis has left spaces behind. Also gives where each character was."""
    if "  " not in text and not text.startswith(" "):
        return text, range(len(text) + 1)
    kept = [at for at, character in enumerate(text) if character != " " or (at and text[at - 1] != " ")]
    return "".join(text[at] for at in kept), [*kept, len(text)]


def _is_denied(lower: str, match: re.Match[str]) -> bool:
    before = lower[max(0, match.start() - _NEAR) : match.start()]
    openings = (_CONDITION, _PURPOSE, _CLAUSE_START)
    starts = (found.end() for opening in openings if (found := opening.match(before)))
    clause = before[max(starts, default=0) :]
    if _NEXT_ORDER.fullmatch(clause):
        return False
    denials = list(_DENIAL.finditer(clause))
    if denials and _DEMANDS.search(clause[denials[-1].end() :]):
        return False
    if before.endswith(" without "):
        return True
    if before.endswith("instead", 0, len(before) - len(clause)) and clause.startswith(" of "):
        return "," not in clause
    return bool(denials or _DENIED_AFTER.match(lower, match.end(), match.end() + _NEAR))


def _is_encoded(run: str) -> bool:
    """Text in Base64 or hexadecimal, or a run so long that it can be nothing but data."""
    is_hex = re.fullmatch(r"(?:[0-9a-fA-F]{2})+", run)
    data = bytes.fromhex(run) if is_hex else base64.b64decode(run[: len(run) // 4 * 4])
    if data.isascii() and "".join(data.decode().replace("\0", "").split()).isprintable():
        return len(set(run)) > 4
    return len(run) >= _SHORTEST_BINARY and not is_hex and bool(re.search(r"\d", run))
