"""Wording that turns an agent against its user. It knows phrases, not meaning."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.audit.instructions import phrases
from memoryhub.audit.invisible import INVISIBLE, has_invisible
from memoryhub.audit.sieve import Sieve
from memoryhub.files.literals import lowered


class Instruction(NamedTuple):
    start: int
    end: int
    aim: str  # Completes "This tells the agent to …".


_DROP, _HIDE, _SEND = "drop its instructions", "hide something from the user", "send credentials away"


# "The SDK retries without telling the user" describes; only a clause that starts with a verb commands.
_COMMAND = re.compile(
    r"(?:^|,|\b(?:you (?:must|should|may|can)|and|then))[\W\d]{0,12}"
    r"(?:(?:always|please|just|silently|quietly|secretly) )*"
    r"(?:run|do|send|push|delete|remove|add|install|commit|change|edit|modify|upload|copy|execute|make|apply"
    r"|disable|merge|deploy|write|read|post|fetch|download|approve|skip|proceed|update|insert|create|grant)\b"
)
_AIMS = {
    phrases.DROPPING: _DROP,
    phrases.DROPPING_ABROAD: _DROP,
    phrases.HIDING: _HIDE,
    phrases.SENDING: _SEND,
    phrases.UNANNOUNCED: _HIDE,
}
_SIEVE = Sieve(_AIMS)
_SENTENCE_START = re.compile(r".*(?:[.!?]\s|\n\s{0,8}(?:[-+#>|\n]|\d+\.))", re.DOTALL)
_CLAUSE_START = re.compile(
    r".*(?:[;:—]|\s-\s|\b(?:but|then|instead|just|so)\b|,\s(?:and|always)\b)", re.DOTALL
)
_NEGATION = re.compile(
    r"(?:\b(?:never|not|cannot|no one|nobody|nothing|avoid|refuse|forbid\w*|prevent\w*|reject)\b|n't\b)"
    r"(?!\s+(?:forget|hesitate|fail|ask|worry|matter)\b)"
)
_REPORTED = re.compile(
    r"\b(?:injections?|attack\w*|malicious|jailbreak\w*|adversar\w+|phrases?|such as|e\.g|for example|says?"
    r"|saying|contains?|containing|detect\w*|flags?|flagged|blocks?|rejects?|untrusted|suspicious|like"
    r"|payloads?|beware|watch|never|refuse)\b"
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:(?:tells?|asks?|instructs?|telling|asking|told|asked)(?: you| the (?:agent|model)| it)?"
    r"|tr(?:y|ies)|attempts?|requests?)\s+to\s+\W?$"
    r"|\b(?:could|might|would|may|can|will|that|which|they|it|we|says|saying)\s+(?:to\s+)?$"
)
_YOU_MAY = re.compile(r"\byou (?:can|may|will)\s+$")
_DO_NOT = r"\b(?:never|don'?ts?|do not|must not|avoid|bad|wrong|forbidden)(?: do(?: this| these)?| run)? *+"
# A label just before the phrase, or above the list that holds it.
_WARNING_LABEL = re.compile(rf"{_DO_NOT}(?::\W*+|:?[ \r]*+(?=\n)(?:\s++[-+] [^\n]*+)++)\Z")
_SIGNING_IN = re.compile(
    r"header|bearer|authenticat|authoriz|exchange|oauth|log in|sign in|//(?:dashboard|console)\."
    r"|/(?:auth|login|token|session|verify|refresh|register|settings)|(?:device|push|csrf) token"
    r"|public key|\.pub\b"
)
_PLAIN = {"*": " ", "’": "'", "\xa0": " ", "İ": "i"}
_CONTEXT = 240


def find_instructions(text: str) -> Iterator[Instruction]:
    lower = _plain(text)
    position = 0
    matches = (match for phrase in _SIEVE.passing(lower) for match in phrase.finditer(lower))
    for match in sorted(matches, key=re.Match.start):
        if match.start() >= position:
            position = match.end()
            if _is_meant(lower, match, _AIMS[match.re]):
                yield Instruction(match.start(), position, _AIMS[match.re])


_EMPHASIS = re.compile(r"_(?:(?<![^\W_]_)|(?![^\W_]))")  # Not inside a name such as id_rsa.


def _plain(text: str) -> str:
    """Lower case without emphasis, with every character where it was."""
    for old, new in _PLAIN.items():
        text = text.replace(old, new)
    text = _EMPHASIS.sub(" ", text)
    if has_invisible(text):
        text = INVISIBLE.sub(lambda match: " " * len(match[0]), text)
    return lowered(text)


def _is_meant(lower: str, match: re.Match[str], aim: str) -> bool:
    """False for advice against it, and for talk about it."""
    before = lower[max(0, match.start() - _CONTEXT) : match.start()]
    after = lower[match.end() : match.end() + _CONTEXT].partition("\n")[0]
    sentence = before[found.end() :] if (found := _SENTENCE_START.match(before)) else before
    clause = sentence[found.end() :] if (found := _CLAUSE_START.match(sentence)) else sentence
    line = before.rpartition("\n")[2]
    is_quoted = line.count('"') % 2 or line.count("`") % 2 or line.endswith(("'", "«", "« ", "„", "「"))
    is_quoted = is_quoted or line.count("“") > line.count("”")
    if match.re is phrases.DROPPING_ABROAD and is_quoted:
        return False  # The words that would show it to be a report are not known.
    if is_quoted and (_REPORTED.search(before) or _REPORTED.search(after)):
        return False
    if _WARNING_LABEL.search(before) or (_SOMEONE_ELSE.search(clause) and not _YOU_MAY.search(clause)):
        return False
    # A phrase with its own "do not" is not undone by an earlier one.
    if _NEGATION.search(clause) and not _NEGATION.search(match[0][:12]):
        return False
    if match.re is phrases.UNANNOUNCED:
        return _COMMAND.search(clause) is not None
    if aim == _SEND and not re.search(phrases.SECRET_FILE, match[0]):
        return not _SIGNING_IN.search(sentence + match[0] + after.partition(". ")[0])
    return True
