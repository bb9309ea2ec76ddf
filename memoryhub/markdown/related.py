"""Finding the entries that are about one thing, for a person to read side by side.

Nothing here tells whether two entries agree. They are related if they share much of their words, and one of
those is rare among the others.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, combinations
from math import fsum, sqrt
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from memoryhub.markdown.likeness import UNSPACED

_RARE = 6  # The most entries that a rare word is in. It also bounds how many pairs are compared.
_CLOSE = 0.33
_REWORDED = 80  # Percent of their letters.
_ONE_PATTERN = 70
_SERIES = 4
_STEM_LENGTH = 6  # Cutting words short makes most endings alike, in any language.
_SPACES = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_RUN = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+")
_ENDING = re.compile(r"(?<=...)(?:(?<=n)ning|(?<=p)ping|(?<=t)ting|ing|ed|es|e|s)$")
_IS_UNSPACED = re.compile(rf"[{UNSPACED}]").match
_SHOWN_WORD = re.compile(rf"[^\W{UNSPACED}]+(?:['’.-][^\W{UNSPACED}]+)*|\S")
_COMMON = frozenset(
    """a about after all also always an and any are as at be been before but by can do does don each every for
    from has have if in into is it its just may must need needs never no not of on only or our out please
    should so than that the their them then there these they this through to too up use used uses using via
    was we were what when where which while will with without you your""".split()  # noqa: SIM905
)


class Related(NamedTuple):
    first: int
    second: int
    closeness: float  # From 0 to 1.
    is_reworded: bool  # One is the other with a few words changed.
    is_slight: bool  # They share one word, which no other entry has.


def may_relate(whole_texts: Sequence[str]) -> bool:
    """Whether they repeat a line, or a rare word. It costs far less than finding their entries."""
    lines = [line for text in whole_texts for line in text.splitlines() if line]
    if len(set(lines)) < len(lines):
        return True
    counts: Counter[str] = Counter()
    for word, count in Counter(chain.from_iterable(map(_words, whole_texts))).items():
        for stem in _stems_of(word):
            counts[stem] += count
    return any(1 < count <= _RARE for count in counts.values())


@lru_cache(maxsize=4096)
def stems_in(text: str) -> frozenset[str]:
    """The words that say what it is about, without their endings."""
    return frozenset(chain.from_iterable(map(_stems_of, _words(text))))


def related_among(texts: Sequence[str]) -> Iterator[Related]:
    """Each two that share a rare word, and enough else to be worth a closer look."""
    stems = list(map(stems_in, texts))
    holders = defaultdict(list)
    for index, own in enumerate(stems):
        for stem in own:
            holders[stem].append(index)
    weight = {stem: 1 / sqrt(max(len(having), 2)) for stem, having in holders.items()}.__getitem__
    weights = [fsum(map(weight, own)) for own in stems]  # Its sum does not depend on a set's order.
    rare = (having for having in holders.values() if len(having) <= _RARE)
    for first, second in {pair for having in rare for pair in combinations(having, 2)}:
        shared = stems[first] & stems[second]
        closeness = fsum(map(weight, shared)) / sqrt(weights[first] * weights[second])
        if closeness >= _CLOSE:
            is_reworded = fuzz.ratio(texts[first].lower(), texts[second].lower()) >= _REWORDED
            is_slight = len(shared) == 1 and not is_reworded
            if not is_slight or len(holders[min(shared)]) == 2:
                yield Related(first, second, closeness, is_reworded, is_slight)


def is_in_series(text: str, texts: Sequence[str]) -> bool:
    """Whether several of `texts` follow its pattern, as a line for each table or each service does."""
    return len(process.extract(text, texts, scorer=fuzz.ratio, score_cutoff=_ONE_PATTERN)) >= _SERIES


def marked(a: str, b: str) -> tuple[list[tuple[str, bool]], list[tuple[str, bool]]]:
    """Each text in stretches, with whether the other text lacks that stretch."""
    words = [list(_SHOWN_WORD.finditer(text)) for text in (a, b)]
    ours, theirs = ([_folded(word[0]) for word in each] for each in words)
    changes = [change for change in Indel.opcodes(ours, theirs) if change.tag != "equal"]
    return (
        list(_stretches(a, (words[0][change.src_start : change.src_end] for change in changes))),
        list(_stretches(b, (words[1][change.dest_start : change.dest_end] for change in changes))),
    )


def _folded(word: str) -> str:
    """A capital at the start of a sentence is no difference."""
    return word.lower() if word.istitle() else word


def _stretches(text: str, runs: Iterable[list[re.Match[str]]]) -> Iterator[tuple[str, bool]]:
    position = 0
    for run in filter(None, runs):
        yield text[position : run[0].start()], False
        position = run[-1].end()
        yield text[run[0].start() : position], True
    yield text[position:], False


def _words(text: str) -> list[bytes]:
    """As bytes, which split several times faster."""
    return text.encode(errors="replace").translate(_SPACES).split()


@lru_cache(maxsize=50_000)
def _stems_of(word: bytes) -> tuple[str, ...]:
    stems: list[str] = []
    for run in _RUN.findall(word.decode().casefold()):
        if _IS_UNSPACED(run):
            stems += (run[at : at + 2] for at in range(len(run) - 1))
        elif len(run) > 1 and run not in _COMMON and not run.isdigit():
            stems.append(_ENDING.sub("", run)[:_STEM_LENGTH])
    return tuple(stems)
