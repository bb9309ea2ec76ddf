"""The fewest files that between them serve every reader once."""

from collections.abc import Sequence
from typing import NamedTuple

from memoryhub.curation.standards.places import Rank
from memoryhub.curation.standards.writing import Edited
from memoryhub.runtimes.adapter import ReaderId

_MOST_STEPS = 5_000  # The first complete choice is a greedy one, and further steps only improve on it.


class Option(NamedTuple):
    """A block in one file, as a draft has shown it to work."""

    path: str
    edited: Edited
    rank: Rank
    serves: frozenset[ReaderId]
    repeats: int  # The readers that have it already, and would get it again.
    bystanders: int  # Those that were not chosen, and would get it.
    pushes: int  # The lines that would go past a cut.

    @property
    def is_clean(self) -> bool:
        return not (self.repeats or self.bystanders or self.pushes)


def cost(chosen: Sequence[Option]) -> tuple[int, ...]:
    served = [reader for option in chosen for reader in option.serves]
    private, *rest = (sum(column) for column in zip(*(option.rank for option in chosen), strict=True))
    return (
        sum(option.pushes for option in chosen),
        len(served) - len(set(served)) + sum(option.repeats for option in chosen),
        len(chosen),
        private,
        sum(option.bystanders for option in chosen),
        *rest,
    )


def cheapest(options: Sequence[Option]) -> list[Option]:
    """They serve every reader that any of the options serves."""
    serving: dict[ReaderId, list[Option]] = {}
    for option in sorted(options, key=lambda each: (each.pushes, -len(each.serves), cost([each]))):
        for reader in sorted(option.serves, key=str):
            serving.setdefault(reader, []).append(option)
    readers = sorted(serving, key=lambda reader: len(serving[reader]))
    best: list[Option] = []
    waiting: list[list[Option]] = [[]]
    steps = 0
    while waiting and not (best and steps > _MOST_STEPS):
        chosen, steps = waiting.pop(), steps + 1
        if best and cost(chosen) >= cost(best):  # A further file makes no part of the cost smaller.
            continue
        served = frozenset().union(*(option.serves for option in chosen))
        if unserved := next((reader for reader in readers if reader not in served), None):
            waiting += [[*chosen, option] for option in reversed(serving[unserved])]
        else:
            best = chosen
    return best
