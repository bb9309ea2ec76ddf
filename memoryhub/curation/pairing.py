"""The entries of a workspace that a person should read side by side, and who would miss each."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import nsmallest
from itertools import chain, islice
from typing import NamedTuple

from memoryhub.curation.importing import is_personal
from memoryhub.curation.surroundings import Placed, placed_in, subject_of
from memoryhub.files.paths import is_within, printable
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.markdown.likeness import gist_of
from memoryhub.markdown.pieces import Piece, is_item, plain
from memoryhub.markdown.related import Related, is_in_series, may_relate, related_among, stems_in
from memoryhub.runtimes.adapter import Kind
from memoryhub.runtimes.survey import Document, Reach, Survey
from memoryhub.runtimes.unmodelled_places import AGENTS_FILE

# These bound the work on huge files. The files that always load come first.
MOST_PAIRS = 20
_MOST_ENTRIES = 2000
_MOST_WEIGHED = 500
_MOST_PER_FILE = 100_000  # Characters.
_MOST_IN_ALL = 300_000
_LONGEST_ENTRY = 600

_LEFT_OUT = (Kind.RECAPS, Kind.TEMPLATE, Kind.OTHER)
_NO_FACT = re.compile(r"[|<@#]|```|~~~|!\[")  # A table, a comment, an import, code or a picture.
# "`make test` - runs the tests" and "Lint: `ruff`" are rows of a list that is meant to have many alike.
_LOOKUP = re.compile(r"(?:[-*+]|\d+[.)])?\W*?(?:`[^`]+`\**\s*(?:[-–—:(]|$)|[^:`]{1,40}:[*\s]+(?:`|http))")
_RULES_OUT = re.compile(r"\b(?:no|not|never|avoid|only|without)\b|n['’]t\b")
_NUMBER = re.compile(r"\d+")
_FULL_STOPS = (".", "。")
_SHORT = 100
_VERY_CLOSE = 0.7
_SAME_WORDS = 0.99  # Apart from numbers, and small words such as "not".


class Entry(NamedTuple):
    document: Document
    placed: Placed

    @property
    def piece(self) -> Piece:
        return self.placed.filed.piece

    @property
    def context(self) -> tuple[str, ...]:
        """The headings that it stands under."""
        return self.placed.headings

    @property
    def text(self) -> str:
        return self.piece.text.strip()


class Pair(NamedTuple):
    first: Entry
    second: Entry
    is_same: bool  # As `are_surely_same` has it.


def entries_in(document: Document, most: int | None = None) -> Iterator[Entry]:
    """Those that say something by themselves, and are no part of a team standard."""
    text = document.text[:most]
    blocks = spans_of_blocks(document.text)
    for each in placed_in(text):
        piece, words = each.filed.piece, each.filed.piece.text.strip()
        is_whole = piece.end < len(text) or len(text) == len(document.text)
        if each.filed.opens or not is_whole or len(words) > _LONGEST_ENTRY:
            continue
        is_managed = any(start < piece.end and piece.start < end for start, end in blocks)
        if not is_managed and not _NO_FACT.match(words) and "```" not in words:
            yield Entry(document, each)


def are_surely_same(a: Entry, b: Entry) -> bool:
    """In their words and in all that stands around them, so that one may go without a person's choice."""
    stand_alone = a.placed.stands_alone and b.placed.stands_alone
    has_one_subject = subject_of(a.document) == subject_of(b.document)
    return stand_alone and has_one_subject and a.placed.meaning == b.placed.meaning


def pairs_in(survey: Survey) -> list[Pair]:
    """Those that say the same come first, and then the closest."""
    shares = list(_shares(survey))
    if not may_relate([document.text[:most] for document, most in shares]):
        return []
    entries = islice((entry for share in shares for entry in entries_in(*share)), _MOST_ENTRIES)
    groups = _grouped(list(entries))
    repeats = [pair for group in groups if len(group) > 1 for pair in _repeats(survey, group)]
    repeats.sort(key=lambda pair: not pair.is_same)
    return list(islice(chain(repeats, _neighbours(groups)), MOST_PAIRS))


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
        if is_shared(survey, here) and not is_shared(survey, there):
            names.append("everyone else who works in the repository")
    return [printable(name) for name in dict.fromkeys(names)]


def is_shared(survey: Survey, document: Document) -> bool:
    return not survey.workspace.store_at(document.path) and not is_personal(document.path)


def _shares(survey: Survey) -> Iterator[tuple[Document, int]]:
    """The files to compare, each with how much of it."""
    left = _MOST_IN_ALL
    for document in sorted(survey.own_texts, key=lambda document: not document.loads):
        is_read = document.reach is not Reach.UNLOADED and document.kind not in _LEFT_OUT
        if left > 0 and is_read and not document.encoding and printable(document.path) == document.path:
            yield document, min(left, _MOST_PER_FILE)
            left -= min(len(document.text), _MOST_PER_FILE)


def _grouped(entries: list[Entry]) -> list[list[Entry]]:
    """Those that say the same, together. Most have words of their own, and need no closer look."""
    stems = [stems_in(entry.text) for entry in entries]
    counts, groups = Counter(stems), defaultdict(list)
    for entry, own in zip(entries, stems, strict=True):
        if own:
            groups[own, gist_of(entry.text) if counts[own] > 1 else ()].append(entry)
    return list(groups.values())


def _repeats(survey: Survey, group: list[Entry]) -> Iterator[Pair]:
    """A repeat is there on purpose if each has readers of its own, or its author filed it twice."""
    firsts: list[Entry] = []
    for entry in group[:MOST_PAIRS]:
        for first in firsts:
            is_same = are_surely_same(first, entry)
            if first.document is entry.document:
                is_index = entry.document.kind is Kind.INDEX
                if is_index and is_item(entry.piece) and plain(first.piece) == plain(entry.piece):
                    break  # The rule `duplicate-entry` has it, and with that the policy and waivers.
                stand_alone = first.placed.stands_alone and entry.placed.stands_alone
                is_needless = is_index or (stand_alone and first.context == entry.context)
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
    texts = [group[0].text for group in groups]
    taken: set[int] = set()
    for each in nsmallest(_MOST_WEIGHED, related_among(texts), key=lambda each: (-each.closeness, each)):
        a, b = groups[each.first][0], groups[each.second][0]
        if not taken.isdisjoint(each[:2]) or not _is_worth_reading(a, b, each):
            continue
        # In a series, only two lines about one thing stand out.
        if each.closeness >= _SAME_WORDS or not (is_in_series(a.text, texts) or is_in_series(b.text, texts)):
            taken.update(each[:2])
            yield Pair(a, b, is_same=False)


def _is_worth_reading(a: Entry, b: Entry, related: Related) -> bool:
    is_very_close = related.closeness >= _VERY_CLOSE
    if _are_for_other_folders(a.document, b.document) or _points_to(a, b) or _points_to(b, a):
        return False
    # Whoever wrote a section of instructions saw its entries together. Agents add theirs one at a time.
    is_written_together = a.document is b.document and a.document.kind not in (Kind.INDEX, Kind.TOPIC)
    if is_written_together and a.context != b.context and a.text[0].isdigit() and b.text[0].isdigit():
        return False  # Two procedures may share a step.
    if _LOOKUP.match(a.text) or _LOOKUP.match(b.text):
        return related.is_reworded and is_very_close
    if not related.is_slight and (not is_written_together or is_very_close or related.is_reworded):
        return True
    ours, theirs = plain(a.piece), plain(b.piece)
    # Short notes that are no sentences are mostly the items of a list.
    are_sentences = ours.endswith(_FULL_STOPS) and theirs.endswith(_FULL_STOPS)
    is_short = max(len(ours), len(theirs)) <= _SHORT
    return is_short and (_differ_sharply(ours, theirs) or (are_sentences and not related.is_slight))


def _differ_sharply(a: str, b: str) -> bool:
    """One rules something out and the other does not, or they give other numbers."""
    ours, theirs = set(_NUMBER.findall(a)), set(_NUMBER.findall(b))
    return bool(_RULES_OUT.search(a)) != bool(_RULES_OUT.search(b)) or bool(
        ours and theirs and ours != theirs
    )


def _are_for_other_folders(a: Document, b: Document) -> bool:
    ours, theirs = os.path.dirname(a.path), os.path.dirname(b.path)
    are_apart = not (is_within(ours, theirs) or is_within(theirs, ours))
    return are_apart and a.kind is b.kind is Kind.INSTRUCTIONS and not (a.loads or b.loads)


def _points_to(entry: Entry, other: Entry) -> bool:
    """An index's line about a topic is meant to sum that up."""
    return other.document.kind is Kind.TOPIC and os.path.basename(other.document.path) in entry.text
