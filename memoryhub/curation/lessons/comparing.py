"""The facts of several people's stores, with those that most of them learned first."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memoryhub.curation.lessons.entries import Entry, entries_of_store
from memoryhub.curation.lessons.matching import facts_of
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
    groups: dict[Hashable, list[Learned]] = defaultdict(list)
    stated: dict[Hashable, list[Entry]] = defaultdict(list)
    for each, fact in zip(learned, facts, strict=False):
        groups[fact].append(each)
    for entry, fact in zip(instructions, facts[len(learned) :], strict=True):
        stated[fact].append(entry)
    lessons = [_lesson(group, stated.get(fact, [])) for fact, group in groups.items()]
    return sorted(lessons, key=lambda lesson: (-len(lesson.people), bool(lesson.stated_in)))


@lru_cache(maxsize=128)
def _entries(area: str, files: Files) -> list[Entry]:
    return entries_of_store(STORE_KINDS[area], dict(files))


def _lesson(group: Sequence[Learned], stated_in: list[Entry]) -> Lesson:
    by_wording: dict[tuple[tuple[str, ...], str], list[Learned]] = defaultdict(list)
    for each in group:
        by_wording[each.entry.context, each.entry.words].append(each)
    wordings = sorted(by_wording.values(), key=lambda users: (users[0].entry.holds_secret, -len(users)))
    return Lesson(wordings, frozenset(each.memory.person for each in group), stated_in)
