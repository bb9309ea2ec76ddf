"""Which entries state one fact. The same words under "Never:" and "Always:" are two facts."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from memoryhub.curation.lessons.entries import Entry, unmarked
from memoryhub.markdown.headings import Weight, weight_of
from memoryhub.markdown.likeness import groups_of_same

_MOST_WORDS_OF_A_FRAGMENT = 3  # "port 5432" means nothing without its heading.
_OPENS_SENTENCE = re.compile(r"\W*(always|never|do not|don['’]t)\W*", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:no|not|never|avoid)\b|n['’]t", re.IGNORECASE)


class Fact(NamedTuple):
    """Two entries are certainly the same only if their facts are equal."""

    words: str
    limits: frozenset[str]  # The headings that deny or limit it.
    doubts: frozenset[str]  # Those that may.

    @property
    def kind(self) -> Hashable:
        """Entries that share it are shown together, each with its headings."""
        return self.words, self.limits


def facts_of(entries: Sequence[Entry]) -> list[Fact]:
    # A caption stays one in the file that its entry was copied to.
    captions = {(_plain(entry.claim), entry.caption) for entry in entries if entry.caption}
    readings = [_reading(entry.claim, entry, captions) for entry in entries]
    summaries = [
        (number, _reading(summary, entry, captions))
        for number, entry in enumerate(entries)
        for summary in entry.summaries
    ]
    texts = list(dict.fromkeys(each.words for each in (*readings, *(each for _, each in summaries))))
    leaders = {texts[number]: texts[group[0]] for group in groups_of_same(texts) for number in group}
    facts = [each._replace(words=leaders.get(each.words, each.words)) for each in readings]
    # Two summaries can name one subject and disagree, so a summary counts only against a stated fact.
    stated = Counter(fact.kind for fact in facts)
    for number, summary in summaries:
        fact = summary._replace(words=leaders.get(summary.words, summary.words))
        if stated[fact.kind] and stated[facts[number].kind] == 1:
            stated[facts[number].kind] -= 1
            stated[fact.kind] += 1
            facts[number] = fact
    return facts


def _reading(claim: str, entry: Entry, captions: set[tuple[str, str]]) -> Fact:
    words, context = unmarked(claim), entry.context
    if context and (opening := _OPENS_SENTENCE.fullmatch(context[-1])) and not _NEGATION.search(words):
        words, context = f"{opening[1]} {words}", context[:-1]
    is_fragment = words.isascii() and len(words.split()) <= _MOST_WORDS_OF_A_FRAGMENT
    limits, doubts = set(), set()
    for title in context:
        is_caption = bool(captions) and (_plain(entry.claim), title) in captions
        weight = Weight.UNKNOWN if is_caption else weight_of(title)
        if is_fragment or weight is Weight.LIMITS:
            limits.add(_plain(title))
        elif weight is Weight.UNKNOWN:
            doubts.add(_plain(title))
    return Fact(words, frozenset(limits), frozenset(doubts))


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+|[^\x00-\u2100]", unmarked(text).casefold()))
