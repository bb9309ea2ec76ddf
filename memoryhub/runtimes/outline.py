"""The files of one prompt: those that load, those that load later, and the rest, with imports as a tree."""

import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from memoryhub.files.errors import Problem
from memoryhub.runtimes.prompt import Candidate, Fate

K = TypeVar("K", bound=Hashable)


class Node(NamedTuple):
    candidate: Candidate
    depth: int


class Outline(NamedTuple):
    first: list[Node]  # At the start, with each import under its importer, whatever came of it.
    later: list[Node]
    skipped: list[Node]
    absent: list[Candidate]


def outline_of(candidates: Sequence[Candidate], resolve: Callable[[str], str]) -> Outline:
    # Of several mentions of a file, its imports hang from the one that loads.
    ranked = sorted(enumerate(candidates), key=lambda pair: not pair[1].loads)
    numbers = {resolve(each.path): number for number, each in reversed(ranked) if os.path.isabs(each.path)}
    parents = {
        number: numbers.get(resolve(each.imported_at.path)) if each.imported_at else None
        for number, each in enumerate(candidates)
    }
    first, later, skipped, absent = outline = Outline([], [], [], [])
    lists = [first]  # The list of the node above, at each depth.
    for number, depth in depth_first(parents):
        candidate = candidates[number]
        if candidate.problem is Problem.MISSING and not candidate.is_import:
            absent.append(candidate)
            continue
        if candidate.loads or candidate.cut:
            chosen = first
        elif candidate.fate is Fate.LATER:
            chosen = later
        else:
            chosen = lists[:depth][-1] if depth else first if candidate.fate is Fate.UNKNOWN else skipped
        lists[depth:] = [chosen]
        chosen.append(Node(candidate, sum(above is chosen for above in lists[:depth])))
    return outline


def depth_first(parents: Mapping[K, K | None]) -> Iterator[tuple[K, int]]:
    """Each key once, below its parent, with its depth. A key whose parent is unknown is at the top."""
    children: dict[K | None, list[K]] = {}
    for key, parent in parents.items():
        children.setdefault(parent if parent in parents else None, []).append(key)
    seen: set[K] = set()
    for top in (*children.get(None, ()), *parents):  # What is left after the tops is in a cycle.
        waiting = [(top, 0)]
        while waiting:
            key, depth = waiting.pop()
            if key not in seen:
                seen.add(key)
                yield key, depth
                waiting += [(child, depth + 1) for child in reversed(children.get(key, ()))]
