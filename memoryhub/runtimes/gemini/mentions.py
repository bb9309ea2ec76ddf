"""Finding the words that Gemini takes for imports."""

import os
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from memoryhub.files.confined import TEXT_SUFFIXES

_MENTION = re.compile(r"@(?<![^ \t\r\n]@)([A-Za-z./][^ \t\r\n]*)")
_BACKTICKS = re.compile("`+")
PUNCTUATION = ".,;:!?)]}>\"'*"


class Mention(NamedTuple):
    written: str  # Without its @.
    start: int
    end: int
    line: int

    @property
    def looks_like_path(self) -> bool:
        """Unlike a handle, a decorator or a package's name."""
        word = self.written.rstrip(PUNCTUATION)
        if word.startswith((".", "/")) or word.lower().endswith(TEXT_SUFFIXES):
            return True
        return "/" in word and "://" not in word and os.path.splitext(word)[1][1:].isalpha()


def mentions_in(text: str) -> Iterator[Mention]:
    code, code_start, code_end = _code_spans(text), 0, 0
    counted, line = 0, 1
    for found in _MENTION.finditer(text):
        start = found.start()
        while code_end <= start:
            code_start, code_end = next(code, (len(text), len(text)))
        if start < code_start:
            line += text.count("\n", counted, start)
            counted = start
            yield Mention(found[1], start, found.end(), line)


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    """Each opens with as many backticks as occur again, later in the same run or in another."""
    runs = [found.span() for found in _BACKTICKS.finditer(text)]
    longest_after = [*accumulate((end - start for start, end in reversed(runs)), max, initial=0)][-2::-1]
    closed = 0
    for (start, end), longest in zip(runs, longest_after, strict=True):
        while (opened := max(start, closed)) < end:
            size = max(min(end - opened, longest), (end - opened) // 2)
            if size == 0:
                return
            closed = text.index("`" * size, opened + size) + size
            yield opened, closed
