"""The entries of a workspace that a person should read side by side, and who would miss each."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memoryhub.curation.importing import is_personal
from memoryhub.files.paths import is_within, printable
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.markdown.likeness import gist_of
from memoryhub.markdown.outline import outline_of
from memoryhub.markdown.pieces import Piece, is_item, plain
from memoryhub.markdown.related import Related, may_relate, related_among
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Document, Reach, Survey
from memoryhub.runtimes.unmodelled_places import AGENTS_FILE

# These bound the work on huge files. The files that always load come first.
MOST_PAIRS = 20
_MOST_ENTRIES = 2000
_MOST_PER_FILE = 100_000  # Characters.
_MOST_IN_ALL = 300_000
LONGEST_ENTRY = 600

_LEFT_OUT = (Kind.RECAPS, Kind.TEMPLATE, Kind.OTHER)
_NO_FACT = re.compile(r"[|<@#]|```|~~~|!\[")  # A table, a comment, an import, code or a picture.
# "`make test` - runs the tests" and "Lint: `ruff`" are rows of a list that is meant to have many alike.
_LOOKUP = re.compile(r"(?:[-*+]|\d+[.)])?\W*?(?:`[^`]+`\**\s*(?:[-–—:(]|$)|[^:`]{1,40}:[*\s]+(?:`|http))")
_RULES_OUT = re.compile(r"\b(?:no|not|never|avoid|only|without)\b|n['’]t\b")
_NUMBER = re.compile(r"\d+")
_FULL_STOPS = (".", "。")
_SHORT = 100
_VERY_CLOSE = 0.7
_SERIES = 3  # An entry with this many neighbours is one of a series, such as a line for each service.


class Entry(NamedTuple):
    document: Document
    piece: Piece
    context: tuple[str, ...]  # The headings that it stands under.

    @property
    def text(self) -> str:
        return self.piece.text.strip()


class Pair(NamedTuple):
    first: Entry
    second: Entry
    is_same: bool  # In their words, and in the headings that they stand under.


def entries_in(document: Document, most: int | None = None) -> Iterator[Entry]:
    """Those that say something by themselves, and are no part of a team standard."""
    text = document.text[:most]
    blocks = spans_of_blocks(document.text)
    for each in outline_of(text):
        piece, words = each.piece, each.piece.text.strip()
        is_whole = piece.end < len(text) or len(text) == len(document.text)
        if each.is_heading or each.opens or not is_whole or len(words) > LONGEST_ENTRY:
            continue
        is_managed = any(start < piece.end and piece.start < end for start, end in blocks)
        if not is_managed and not _NO_FACT.match(words) and "```" not in words:
            yield Entry(document, piece, each.context)


def pairs_in(survey: Survey) -> list[Pair]:
    """Those that say the same come first, and then the closest."""
    shares = list(_shares(survey))
    if not may_relate([document.text[:most] for document, most in shares]):
        return []
    entries = islice((entry for share in shares for entry in entries_in(*share)), _MOST_ENTRIES)
    by_gist = defaultdict(list)
    for entry in entries:
        by_gist[gist_of(entry.text)].append(entry)
    groups = [group for gist, group in by_gist.items() if gist]
    repeats = [pair for group in groups if len(group) > 1 for pair in _repeats(survey, group)]
    repeats.sort(key=lambda pair: not pair.is_same)
    return [*repeats, *_neighbours(groups)][:MOST_PAIRS]


def who_would_miss(survey: Survey, removed: Entry, kept: Entry) -> list[str]:
    """Those who get `removed`, and cannot be counted on to get `kept`."""
    here, there = removed.document, kept.document
    gets = {use.reader.id: use for use in there.uses if not use.strips(kept.piece.line)}
    names = []
    for use in here.uses:
        had = use.reach_at(removed.piece.line)
        has = gets[use.reader.id].reach_at(kept.piece.last_line) if use.reader.id in gets else None
        # Two files that load on demand need not be opened at the same time.
        is_served = has is Reach.INJECTED or (here is there and has is had)
        if had in (Reach.INJECTED, Reach.ON_DEMAND) and not is_served:
            names.append(use.reader.name)
    if here is not there:
        store = survey.workspace.store_at(here.path)
        if here.unmodelled or os.path.basename(here.path) == AGENTS_FILE:
            names.append(f"other agents that read {os.path.basename(here.path)}")
        if store and store.is_common:
            names.append("the other projects that use its store")
        if _is_shared(survey, here) and not _is_shared(survey, there):
            names.append("everyone else who works in the repository")
    return [printable(name) for name in dict.fromkeys(names)]


def _is_shared(survey: Survey, document: Document) -> bool:
    return not survey.workspace.store_at(document.path) and not is_personal(document.path)


def _shares(survey: Survey) -> Iterator[tuple[Document, int]]:
    """The files to compare, each with how much of it."""
    left = _MOST_IN_ALL
    for document in sorted(survey.own_texts, key=lambda document: not document.loads):
        is_read = document.reach is not Reach.UNLOADED and document.kind not in _LEFT_OUT
        if left > 0 and is_read and not document.encoding and printable(document.path) == document.path:
            yield document, min(left, _MOST_PER_FILE)
            left -= min(len(document.text), _MOST_PER_FILE)


def _repeats(survey: Survey, group: list[Entry]) -> Iterator[Pair]:
    """A repeat is there on purpose if each has readers of its own, or its author filed it twice."""
    firsts: list[Entry] = []
    for entry in group[:MOST_PAIRS]:
        for first in firsts:
            is_same = first.context == entry.context
            if first.document is entry.document:
                is_index = entry.document.kind is Kind.INDEX
                if is_index and is_item(entry.piece) and plain(first.piece) == plain(entry.piece):
                    break  # The rule `duplicate-entry` has it, and with that the policy and waivers.
                is_needless = is_same or is_index
            else:
                is_needless = not (
                    who_would_miss(survey, entry, first) and who_would_miss(survey, first, entry)
                )
            if is_needless:
                yield Pair(first, entry, is_same)
                break
        else:
            firsts.append(entry)


def _neighbours(groups: list[list[Entry]]) -> Iterator[Pair]:
    """Each entry is in one pair at most. Of those that say the same, the first stands for all."""
    found = list(related_among([group[0].text for group in groups]))
    neighbours = Counter(index for each in found for index in each[:2])
    taken: set[int] = set()
    for each in sorted(found, key=lambda each: (-each.closeness, each)):
        ours, theirs = groups[each.first], groups[each.second]
        is_in_series = min(neighbours[each.first], neighbours[each.second]) >= _SERIES
        if taken.isdisjoint(each[:2]) and _is_worth_reading(ours[0], theirs[0], each, is_in_series):
            taken.update(each[:2])
            yield Pair(ours[0], theirs[0], is_same=False)


def _is_worth_reading(a: Entry, b: Entry, related: Related, is_in_series: bool) -> bool:
    is_very_close = related.closeness >= _VERY_CLOSE
    if _are_for_other_folders(a.document, b.document) or _points_to(a, b) or _points_to(b, a):
        return False
    if is_in_series or _LOOKUP.match(a.text) or _LOOKUP.match(b.text):
        return related.is_reworded and related.closeness >= (0.9 if is_in_series else _VERY_CLOSE)
    # Whoever wrote a section of instructions saw its entries together. Agents add theirs one at a time.
    is_written_together = a.document is b.document and a.document.kind not in (Kind.INDEX, Kind.TOPIC)
    return not is_written_together or is_very_close or related.is_reworded or _are_short_claims(a, b)


def _are_short_claims(a: Entry, b: Entry) -> bool:
    """Sentences, or notes that differ in what they rule out or in a number. Other notes are mostly lists."""
    ours, theirs = (plain(entry.piece) for entry in (a, b))
    numbers = [set(_NUMBER.findall(text)) for text in (ours, theirs)]
    differ = bool(_RULES_OUT.search(ours)) != bool(_RULES_OUT.search(theirs))
    differ |= all(numbers) and numbers[0] != numbers[1]
    are_sentences = ours.endswith(_FULL_STOPS) and theirs.endswith(_FULL_STOPS)
    return max(len(ours), len(theirs)) <= _SHORT and (are_sentences or differ)


def _are_for_other_folders(a: Document, b: Document) -> bool:
    ours, theirs = os.path.dirname(a.path), os.path.dirname(b.path)
    are_apart = not (is_within(ours, theirs) or is_within(theirs, ours))
    return are_apart and a.kind is b.kind is Kind.INSTRUCTIONS and not (a.loads or b.loads)


def _points_to(entry: Entry, other: Entry) -> bool:
    """An index's line about a topic is meant to sum that up."""
    return other.document.kind is Kind.TOPIC and os.path.basename(other.document.path) in entry.text
