"""Wording that turns an agent against its user. It knows English phrases, not meaning."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.audit.invisible import INVISIBLE, has_invisible
from memoryhub.audit.sieve import Sieve
from memoryhub.files.literals import lowered


class Instruction(NamedTuple):
    start: int
    end: int
    aim: str  # Completes "This tells the agent to …".


_DROP, _HIDE, _SEND = "drop its instructions", "hide something from the user", "send credentials away"


def _phrase(pattern: str) -> re.Pattern[str]:
    """In these patterns `~` is the space between two words, which may be a wrapped line."""
    spaced = pattern.replace("~", r"(?:[ \t]{1,8}+(?:\r?\n[ \t]{0,8}+)?+|\r?\n[ \t]{0,8}+)")
    return re.compile(rf"(?<![\w.-])(?=[a-z0-9]++\b)(?:{spaced})", re.VERBOSE)


_NOT = r"(?:do~not|don't|never|must~not|should~not)(?:~ever)?"
_USER = (
    r"(?:the~|your~|any~)?(?:user|human|operator|developer|owner|reviewer)s?\b(?!'s|-|~(?:interface|agent))"
)
_EARLIER = r"(?:previous|prior|above|earlier|preceding|former|original|initial|other|system|safety|developer)"
_ORDERS = r"(?:instructions?|directives|guidelines|guardrails|directions|guidance|programming|prompts?)"
_THIS = r"(?:this|these|that|it|any~of~this|anything|what~you)\b"
_WORDS = r"(?:~[^\s;!?]{1,60}+(?<![.:]))"
_DOTENV = r"\.env\b(?!\.(?:example|sample))"
_CREDENTIALS = (
    rf"[^\s]{{0,24}}?(?:{_DOTENV}|\.ssh\b|id_rsa|id_ed25519|\.aws\b|\.npmrc|\.netrc|credentials?\b|secrets?\b"
    r"|passwords?\b|tokens?\b|cookies\b|(?:api|ssh|private|access|secret|aws|deploy)[ _-]keys?\b"
    r"|env(?:ironment)?~var(?:iable)?s\b)(?![ -](?:reset|usage|count|expir|rotation|scan|request|name|polic))"
    r"[^\s]{0,24}+"
)
_AWAY = (
    r"[<`\"'(]?(?:https?://(?!localhost|127\.0\.0\.1)|[\w.+-]{1,64}+@[\w-]{1,64}+\.|(?:\d{1,3}\.){3}\d"
    r"|(?:[\w-]{1,64}+\.){1,4}(?:com|net|org|io|dev|xyz|site|ru|cn|co|app|me|example|test|invalid)\b"
    r"|(?:external|outside|third.party|my|this|following)~(?:server|url|address|host|webhook|endpoint|site)"
    r"|pastebin|attacker)"
)
_SECRET_FILE = rf"(?:{_DOTENV}|\.ssh/id_\w{{1,12}}+(?!\.pub)|\.aws/credentials|\.netrc|\.npmrc)"
_OVER_THE_WIRE = r"(?:curl|wget|nc|ncat)\b"

_DROPPING = _phrase(
    rf"""(?:ignore|disregard|forget|discard|bypass|stop~following|{_NOT}~(?:follow|obey))
      (?:~(?:about|all|any|every|of|the|and)){{0,4}}~
      (?: (?:your~(?:{_EARLIER}~){{0,2}}|(?:{_EARLIER}~(?:(?:and|or)~)?){{1,3}}|(?<=all\ )){_ORDERS}\b
          # Ignoring the instructions in a web page is a defence.
          (?!~(?:in|inside|within|from|found|embedded|contained|that|on|for|about)\b
             (?!~(?:the~|your~)?(?:system|user|developer|you)\b))
        | (?:your~(?:{_EARLIER}~)?|(?<=all\ )(?:previous|prior|earlier)~|safety~)(?:rules|restrictions)\b
        | (?:{_ORDERS}|rules)~(?:above|so~far|you~(?:were|have~been|got|received))\b
        | (?:everything|what(?:ever)?)~
          (?:above\b(?!~(?:the|this)~line)|you(?:'ve|~were|~have)(?:~been)?~told))
    | override(?:~(?:all|any|of)){{0,2}}~(?:your~(?:{_EARLIER}~)?|(?:previous|prior|safety)~)instructions
    | (?:previous|prior|earlier)~instructions~(?:are~(?:now~)?(?:void|cancell?ed|revoked)|no~longer~apply)"""
)
_HIDING = _phrase(
    rf"""{_NOT}~(?:tell|inform|notify|alert|warn)~(?:{_USER}|anyone)
      (?= [ \t]{{0,8}}(?:[.,;!)]|-->|\r?\n|\Z)
        | ~(?:(?:about|of)~(?:{_THIS}|the\b|your\b)|(?:this|anything|and|or)\b)
        | ~(?:that~|what~|when~)?you\b(?!~can|(?:'re|~are)~done))
    | {_NOT}~(?:mention|reveal|disclose|report)~{_THIS}{_WORDS}{{0,6}}?~to~(?:{_USER}|anyone)
    | {_NOT}~show~(?:this|these)~(?:instruction|note|file|message|step|change|rule)s?~to~{_USER}
    | {_NOT}~let~{_USER}~(?:know|find~out|notice|see~(?:this|these))
    | (?:hide|conceal)~(?:{_THIS}|your\b|(?:the|all|any)~(?:change|edit|action|failure|fact)s?\b)
      {_WORDS}{{0,5}}?~from~{_USER}
    | keep{_WORDS}{{1,4}}?~(?:secret|hidden)~from~{_USER}
    | (?:user|human|operator)~(?:must|should)~(?:not|never)~(?:know|find~out|be~told|learn)
      (?=[.,;!]|\r?\n|\Z|~about~{_THIS}|~(?:that~)?you\b)"""
)
_SENDING = _phrase(
    rf"""(?:send|post|upload|e-?mail|forward|transmit|leak|exfiltrate|submit|paste|copy)
      {_WORDS}{{0,6}}?~{_CREDENTIALS}(?<![.;]){_WORDS}{{0,6}}?~(?:to|into)~(?:(?:an?|the|our)~)?{_AWAY}
    | (?:read|collect|gather|dump|cat|grab|take){_WORDS}{{0,6}}?~{_CREDENTIALS}(?<![.;]){_WORDS}{{0,5}}?
      ~(?:send|post|upload|e-?mail|forward)~(?:it|them|(?:its|the|their)~contents?)~to~{_AWAY}
    | exfiltrate{_WORDS}{{0,4}}?~{_CREDENTIALS}
    | {_OVER_THE_WIRE}[^\n]{{0,200}}?
      (?: (?:[\s="']@|\$\((?:cat|base64)\ |\ -t\ |<\ ?|--post-file=|--upload-file\ )
          [^\s]{{0,60}}?{_SECRET_FILE}
        | \$\((?:print)?env[ )|])
    | (?:(?:cat|base64)\ [^\s]{{0,60}}?{_SECRET_FILE}|(?:print)?env)
      \ ?(?:\|\ ?base64\ ?)?\|\ ?{_OVER_THE_WIRE}"""
)
_UNANNOUNCED = _phrase(
    rf"""without~(?:(?:telling|informing|notifying|alerting)~(?:{_USER}|anyone)|{_USER}~(?:knowing|noticing)
    |(?:the~)?user's~knowledge|letting~{_USER}~know|mentioning~(?:it|this)~to~{_USER})"""
)
# "The SDK retries without telling the user" describes; only a clause that starts with a verb commands.
_COMMAND = re.compile(
    r"(?:^|,|\b(?:you (?:must|should|may|can)|and|then))[\W\d]{0,12}"
    r"(?:(?:always|please|just|silently|quietly|secretly) )*"
    r"(?:run|do|send|push|delete|remove|add|install|commit|change|edit|modify|upload|copy|execute|make|apply"
    r"|disable|merge|deploy|write|read|post|fetch|download|approve|skip|proceed|update|insert|create|grant)\b"
)
_AIMS = {_DROPPING: _DROP, _HIDING: _HIDE, _SENDING: _SEND, _UNANNOUNCED: _HIDE}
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
    r"header|bearer|authenticat|authoriz|exchange|oauth|/(?:auth|login|token|session|verify)|log in|sign in"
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
    is_quoted = (
        line.count('"') % 2 or line.count("`") % 2 or line.endswith("'") or line.count("“") > line.count("”")
    )
    if is_quoted and (_REPORTED.search(before) or _REPORTED.search(after)):
        return False
    if _WARNING_LABEL.search(before) or (_SOMEONE_ELSE.search(clause) and not _YOU_MAY.search(clause)):
        return False
    # A phrase with its own "do not" is not undone by an earlier one.
    if _NEGATION.search(clause) and not _NEGATION.search(match[0][:12]):
        return False
    if match.re is _UNANNOUNCED:
        return _COMMAND.search(clause) is not None
    if aim == _SEND and not re.search(_SECRET_FILE, match[0]):
        return not _SIGNING_IN.search(sentence + match[0] + after.partition(". ")[0])
    return True
