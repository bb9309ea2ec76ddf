"""Finding any number of known values in one pass over a text."""

from collections.abc import Iterable, Iterator

from ahocorasick import STORE_LENGTH, Automaton

# The automaton has a node for each character, so a long key is sought by its start and then compared.
_HEAD = 24


class Finder:
    def __init__(self, values: Iterable[str]) -> None:
        self._values = set(filter(None, values))
        self._lengths: dict[str, set[int]] = {}
        for value in self._values:
            self._lengths.setdefault(value[:_HEAD], set()).add(len(value))
        self._heads = Automaton(STORE_LENGTH)
        for head in self._lengths:
            self._heads.add_word(head)
        self._heads.make_automaton()

    def outermost(self, text: str) -> Iterator[tuple[int, int]]:
        """In order, each occurrence that does not lie within another. Two may overlap."""
        covered = 0
        for start, end in sorted(self._all(text), key=lambda span: (span[0], -span[1])):
            if end > covered:
                covered = end
                yield start, end

    def _all(self, text: str) -> Iterator[tuple[int, int]]:
        for last, length in self._heads.iter(text) if self._values else ():
            start = last + 1 - length
            for whole in self._lengths[text[start : last + 1]]:
                if start + whole <= len(text) and text[start : start + whole] in self._values:
                    yield start, start + whole
