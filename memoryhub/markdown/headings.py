"""What a heading does to the entries under it: nothing, something for certain, or perhaps something.

No list of words can name every denial. So only a heading of ordinary subjects is ever passed over.
"""

import re
from enum import Enum, auto
from functools import lru_cache


class Weight(Enum):
    NONE = auto()  # "Build"
    UNKNOWN = auto()  # "Payments", or "Graveyard"
    LIMITS = auto()  # "Stop doing", or "Staging"


_NEGATION = re.compile(r"\b(?:\w+n['’]ts?|donts?|cannot|never|no|avoid\w*)\b", re.IGNORECASE)


def _words(text: str) -> frozenset[str]:
    """Without plurals or single letters, and with "not" for each negation."""
    found = re.findall(r"[^\W_]{2,}|[^\W\x00-\x7f]", _NEGATION.sub("not", text.replace("_", " ")).casefold())
    return frozenset(word.removesuffix("s") if len(word) > 3 else word for word in found)


_ORDINARY = _words(
    """about all an and are as at be by do doing for from in is it md my of on or our should must the to we
    with you your this these those below following follow here thing stuff idea item list step way run use
    agents claude gemini codex memory index user feedback project reference repo repository codebase
    general misc miscellaneous other overview summary details context background basics common key core
    notes tips facts rules conventions guidelines guide instructions habits practices preferences patterns
    lessons learned learnings so far remember important always useful quick standards decisions
    build building tools tooling tests testing setup install installation environment commands scripts
    workflow process code coding style formatting lint linting architecture structure layout design stack
    dependencies packages management configuration config git commits branches pull requests reviews
    docs documentation debugging logging performance security database data api deploys deployment releases
    """
)
_VERDICTS = _words(
    """only except anti antipattern bad wrong false myths mistakes pitfalls traps forbidden banned prohibited
    disallowed rejected abandoned dropped discarded discouraged superseded retired reverted archived
    deprecated obsolete outdated legacy former formerly stop stopped dangerous unsafe harmful"""
)
_DENIALS = _VERDICTS | _words(
    "not failed fails failures broken breaks breaking broke old dead danger removed"
)
_CONDITIONS = _words("if when unless until while during without before after")
_PLACES = _words(
    "prod production live staging dev qa local locally ci sandbox windows mac macos linux ios android"
)
_LIMITS = _DENIALS | _CONDITIONS | _PLACES
_VERSION = re.compile(r"\bv?\d+\b")
_POINTS_AHEAD = re.compile(
    r"\b(?:below|following|follows|these|those|the rest)\b|\b(?:this|it)\W*\Z", re.IGNORECASE
)
_DENIES_THIS = re.compile(r"\bnot(?: \w+){0,2} (?:this|these|those)\b", re.IGNORECASE)
# A line that leads a list is part of its sentences, unless it only announces them.
_ANNOUNCES = re.compile(
    r"\b(?:rules|conventions|guidelines|notes?|tips|remember|important)\W*\Z", re.IGNORECASE
)
_NAMES_A_STORE = _words("memory notes index lessons learnings")


@lru_cache(maxsize=4096)
def weight_of(title: str) -> Weight:
    words, ending = _words(title), title.rstrip("*_")[-1:]
    if ending == ".":  # A sentence above a list may be a fact of its own.
        limits = is_verdict(title)
    else:
        leads_on = ending in (":", "：") and not _ANNOUNCES.search(title)
        is_foreign = not all(map(str.isascii, words))
        limits = leads_on or is_foreign or bool(words & _LIMITS or _VERSION.search(title))
    if limits:
        return Weight.LIMITS
    has_symbol = any(ord(each) > 0x2100 for each in title)  # A cross or a stop sign says it without words.
    return Weight.UNKNOWN if words - _ORDINARY or has_symbol else Weight.NONE


def is_verdict(text: str) -> bool:
    """Whether a name or a sentence denies or limits what it stands above. "No mocks" only sums that up."""
    return rules_out(text) or is_only_verdict(text)


def rules_out(text: str) -> bool:
    return bool(_words(text) & _VERDICTS)


def is_only_verdict(text: str) -> bool:
    """Such as "Never do this", which says nothing by itself."""
    words = _words(text)
    if not words & _LIMITS:
        return False
    is_bare = words <= _ORDINARY | _LIMITS and len(words - _LIMITS) < 4
    return is_bare or bool(_POINTS_AHEAD.search(text) or _DENIES_THIS.search(_NEGATION.sub("not", text)))


def introduces(paragraph: str) -> bool:
    return bool(_POINTS_AHEAD.search(paragraph)) or is_only_verdict(paragraph)


def title_tells(title: str, *, in_store: bool) -> bool:
    """The title of instructions is mostly the project's name, and that of a store says that it is one."""
    words = _words(title)
    if words & (_LIMITS if in_store else _DENIALS) or is_only_verdict(title):
        return True
    return in_store and weight_of(title) is not Weight.NONE and not words & _NAMES_A_STORE


def adds_to(text: str, caption: str) -> bool:
    """Whether a file's name or summary says something that its text does not."""
    own = _words(caption) - _ORDINARY
    if is_only_verdict(caption):
        return " ".join(caption.casefold().split()).rstrip(".") not in " ".join(text.casefold().split())
    return adds_limit(text, caption) or 2 * len(own - _words(text)) > len(own)


def adds_limit(text: str, caption: str) -> bool:
    limits = _words(caption) & _LIMITS
    return bool(limits and limits - _words(text))
