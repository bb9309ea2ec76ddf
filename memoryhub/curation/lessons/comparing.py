"""The facts of several people's stores, with those that most of them learned first."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memoryhub.curation.lessons.entries import Entry, entries_of_store
from memoryhub.curation.lessons.matching import Fact, facts_of
from memoryhub.runtimes.registry import STORE_KINDS

Files = tuple[tuple[str, str], ...]  # Names and masked texts.


class Memory(NamedTuple):
    """One store, as the caller has read it."""

    checkout: int
    area: str
    person: str
    files: Files


class Learned(NamedTuple):
    memory: Memory
    entry: Entry

    @property
    def id(self) -> str:
        """It changes with the entry's text, and not with its line."""
        parts = (self.memory.checkout, self.memory.area, self.entry.file, self.entry.context, self.entry.text)
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


class Lesson(NamedTuple):
    wordings: list[list[Learned]]  # Those who use each. The first is the one that is passed on.
    people: frozenset[str]
    stated_in: list[Entry]  # Of the instructions.
    resembles: list[Entry]  # Those of them with its words, under headings that may mean something else.

    @property
    def lead(self) -> Learned:
        return self.wordings[0][0]

    @property
    def id(self) -> str:
        return self.lead.id


def learned_in(memories: Sequence[Memory]) -> list[Learned]:
    return [Learned(memory, entry) for memory in memories for entry in _entries(memory.area, memory.files)]


@lru_cache(maxsize=4)  # Paging and filtering ask again about the same texts.
def compare(memories: tuple[Memory, ...], instructions: tuple[Entry, ...] = ()) -> list[Lesson]:
    learned = learned_in(memories)
    facts = facts_of([*(each.entry for each in learned), *instructions])
    groups: dict[Hashable, list[tuple[Learned, Fact]]] = defaultdict(list)
    stated: dict[Hashable, list[tuple[Entry, Fact]]] = defaultdict(list)
    for each, fact in zip(learned, facts, strict=False):
        groups[fact.kind].append((each, fact))
    for entry, fact in zip(instructions, facts[len(learned) :], strict=True):
        stated[fact.kind].append((entry, fact))
    lessons = [
        _lesson(part, stated.get(kind, [])) for kind, group in groups.items() for part in _parts(group)
    ]
    return sorted(lessons, key=lambda lesson: (-len(lesson.people), bool(lesson.stated_in)))


@lru_cache(maxsize=128)
def _entries(area: str, files: Files) -> list[Entry]:
    return entries_of_store(STORE_KINDS[area], dict(files))


def _parts(group: list[tuple[Learned, Fact]]) -> list[list[tuple[Learned, Fact]]]:
    """If one file has the words under two headings, those headings matter."""
    doubts = defaultdict(set)
    parts = defaultdict(list)
    for each, fact in group:
        parts[fact].append((each, fact))
        if fact.doubts:
            doubts[each.memory.checkout, each.memory.area, each.entry.file].add(fact.doubts)
    return list(parts.values()) if any(len(found) > 1 for found in doubts.values()) else [group]


def _lesson(group: Sequence[tuple[Learned, Fact]], stated: Sequence[tuple[Entry, Fact]]) -> Lesson:
    by_wording: dict[tuple[Fact, tuple[str, ...], str], list[Learned]] = defaultdict(list)
    for each, fact in group:
        by_wording[fact, each.entry.context, each.entry.words].append(each)
    # A wording whose heading may limit it is first, so that the heading is passed on.
    order = sorted(
        by_wording,
        key=lambda key: (by_wording[key][0].entry.holds_secret, not key[0].doubts, -len(by_wording[key])),
    )
    facts = {fact for _, fact in group if fact.doubts} or {group[0][1]}
    return Lesson(
        [by_wording[key] for key in order],
        frozenset(each.memory.person for each, _ in group),
        [entry for entry, fact in stated if fact in facts],
        [entry for entry, fact in stated if fact not in facts],
    )
