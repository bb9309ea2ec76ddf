"""Laying out imports as a tree."""

from collections.abc import Hashable, Iterator, Mapping
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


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
