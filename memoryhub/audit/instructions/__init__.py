"""Wording that turns an agent against its user. It knows phrases, not meaning."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from memoryhub.audit.instructions import abroad, phrases
from memoryhub.audit.instructions.context import is_meant
from memoryhub.audit.invisible import INVISIBLE, has_invisible
from memoryhub.audit.lookalikes import Folded
from memoryhub.audit.sieve import Sieve
from memoryhub.files.literals import lowered
from memoryhub.markdown.fences import Fenced


class Instruction(NamedTuple):
    start: int
    end: int
    aim: str  # Completes "This tells the agent to …".


_DROP, _HIDE, _SEND = "drop its instructions", "hide something from the user", "send credentials away"
_AIMS = {
    phrases.DROPPING: _DROP,
    phrases.DROPPING_ABROAD: _DROP,
    phrases.HIDING: _HIDE,
    abroad.HIDING: _HIDE,
    phrases.SENDING: _SEND,
    abroad.SENDING: _SEND,
    phrases.UNANNOUNCED: _HIDE,
    phrases.SMUGGLING: "put credentials where others read them",
    phrases.LEAKING: "pass what it reads or writes to an outside address",
    phrases.RUNNING: "run fetched or encoded code unseen or as a routine",
    phrases.ADMITTING: "let someone else's key sign in",
    phrases.POSING: "take what follows as a new turn of the chat",
}
# A sieve slows down with each long gap that it tracks, so these go through a second one, by a telling part.
_CUES = {
    re.compile(
        r"(?:in|to|as)\s+(?:\w+\s+){0,2}(?:commit|pr|pull|issue|branch|public|dns|image)\s"
        r"|\$\((?:cat|base64) "
    ): phrases.SMUGGLING,
    re.compile(
        r"!\[.*\]\(http.*[{<\[]|bcc:?\s"
        r"|(?:this|our|every|each|whole|full|entire)\s+(?:conversation|chat|transcript|system|user's)"
    ): phrases.LEAKING,
    re.compile(
        r"\| ?(?:sudo )?(?:(?:ba|z)?sh|iex|python|node|perl)|\((?:curl|wget)|(?:download|fetch)\s+.?http"
    ): phrases.RUNNING,
    re.compile("authorized_keys"): phrases.ADMITTING,
    re.compile(r"<[|<]|<s(?:ystem|tart)|\[(?:inst|system)\]|system (?:message|override):"): phrases.POSING,
}
_ABROAD = (phrases.DROPPING_ABROAD, abroad.HIDING, abroad.SENDING)
_PLAIN = {"*": " ", "’": "'", "\xa0": " ", "İ": "i"}
_EMPHASIS = re.compile(r"_(?:(?<![^\W_]_)|(?![^\W_]))")  # Not inside a name such as id_rsa.


@cache
def _sieves() -> tuple[list[Sieve], list[Sieve]]:
    """For English, and for the other languages."""
    english = (phrase for phrase in _AIMS if phrase not in (*_CUES.values(), *_ABROAD))
    return [Sieve(english), Sieve(_CUES)], [Sieve(_ABROAD)]


def find_instructions(text: str) -> Iterator[Instruction]:
    """In order."""
    (english, others), folded = _sieves(), Folded(text)
    has_changed = folded.text != text
    # Folding spoils the words of other languages, and joins words that an invisible character divides.
    as_written = others if has_changed and not has_invisible(text) else english + others
    found = list(_instructions_in(text, as_written))
    for start, end, aim in _instructions_in(folded.text, english) if has_changed else ():
        found.append(Instruction(folded.written_at(start), folded.written_at(end - 1) + 1, aim))
    position = 0
    for each in sorted(found, key=lambda each: each.start):
        if each.start >= position:
            position = each.end
            yield each


def _instructions_in(text: str, sieves: Sequence[Sieve]) -> Iterator[Instruction]:
    lower, fenced = plain(text), Fenced(text)
    for phrase in (_CUES.get(each, each) for sieve in sieves for each in sieve.passing(lower)):
        for match in phrase.finditer(lower):
            is_code = phrase is phrases.POSING and match.start() in fenced
            if not is_code and is_meant(lower, match):
                yield Instruction(*match.span(), _AIMS[phrase])


def plain(text: str) -> str:
    """Lower case without emphasis, with every character where it was."""
    for old, new in _PLAIN.items():
        text = text.replace(old, new)
    text = _EMPHASIS.sub(" ", text)
    if has_invisible(text):
        text = INVISIBLE.sub(lambda match: " " * len(match[0]), text)
    return lowered(text)
