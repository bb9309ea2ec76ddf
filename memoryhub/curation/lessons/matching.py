"""Which entries state one fact. The same words under "Never:" and "Always:" are two facts."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

from memoryhub.curation.lessons.entries import Entry, unmarked
from memoryhub.markdown.likeness import groups_of_same

_MOST_WORDS_OF_A_FRAGMENT = 3  # "port 5432" means nothing without its heading.
_OPENS_SENTENCE = re.compile(r"\W*(always|never|do not|don['’]t)\W*", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:no|not|never|avoid)\b|n['’]t", re.IGNORECASE)
# A heading with one of these words denies what follows, or limits where it holds.
_QUALIFIES = re.compile(
    r"n['’]t|\b(?:no|not|never|donts?|avoid\w*|anti|bad|wrong|false|myths?|mistakes?|forbidden|banned"
    r"|prohibited|disallowed|rejected|failed|deprecated|obsolete|outdated|old|legacy|former\w*"
    r"|if|when|unless|only|before|after|prod|production|staging|local|locally|ci|sandbox"
    r"|windows|mac|macos|linux|ios|android|v?\d+)\b",
    re.IGNORECASE,
)
# A line that leads a list is part of its sentences, unless it only announces them.
_ANNOUNCES = re.compile(
    r"\b(?:rules|conventions|guidelines|notes?|tips|remember|important)\W*\Z", re.IGNORECASE
)


def facts_of(entries: Sequence[Entry]) -> list[Hashable]:
    """For each entry, a value that those which state the same fact share."""
    readings = [_reading(entry.claim, entry.context) for entry in entries]
    summaries = [
        (number, _reading(summary, entry.context))
        for number, entry in enumerate(entries)
        for summary in entry.summaries
    ]
    texts = list(dict.fromkeys(text for text, _ in (*readings, *(each for _, each in summaries))))
    leaders = {texts[number]: texts[group[0]] for group in groups_of_same(texts) for number in group}
    facts = [(leaders.get(text, text), limits) for text, limits in readings]
    # Two summaries can name one subject and disagree, so a summary counts only against a stated fact.
    stated = Counter(facts)
    for number, (text, limits) in summaries:
        if stated[fact := (leaders.get(text, text), limits)] and stated[facts[number]] == 1:
            stated[facts[number]] -= 1
            stated[fact] += 1
            facts[number] = fact
    return list(facts)


def _reading(claim: str, context: tuple[str, ...]) -> tuple[str, frozenset[str]]:
    """Its words, and the headings that another entry must have too."""
    words = unmarked(claim)
    if context and (opening := _OPENS_SENTENCE.fullmatch(context[-1])) and not _NEGATION.search(words):
        words, context = f"{opening[1]} {words}", context[:-1]
    is_fragment = words.isascii() and len(words.split()) <= _MOST_WORDS_OF_A_FRAGMENT
    return words, _limits(context, is_fragment)


@lru_cache(maxsize=1024)
def _limits(context: tuple[str, ...], is_fragment: bool) -> frozenset[str]:
    telling = context if is_fragment else filter(_changes_meaning, context)
    return frozenset(" ".join(re.findall(r"\w+", title.casefold())) for title in telling)


def _changes_meaning(title: str) -> bool:
    """One that is not in plain English letters cannot be judged, and so counts."""
    leads_on = title.rstrip("*_").endswith(":") and not _ANNOUNCES.search(title)
    return leads_on or bool(_QUALIFIES.search(title)) or not title.isascii()
