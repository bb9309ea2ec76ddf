"""Finding and masking credentials. Nothing here uses the network."""

import hashlib
import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, chain

from memoryhub.audit.invisible import INVISIBLE, has_invisible
from memoryhub.audit.scanner import ScannerUnavailable
from memoryhub.audit.secrets import context, formats, kingfisher, places, wording
from memoryhub.audit.secrets.finder import Finder
from memoryhub.audit.secrets.values import Secret, is_word_or_number

__all__ = ["MASK", "ScannerUnavailable", "Secret", "find_secrets", "mask", "secrets_in_name"]

MASK = "••••••••"  # Always this long, since a password's length is a clue.
_REMEMBERED_TEXTS = 20_000  # A page asks about each of a project's files several times.
_LONG_NAME = re.compile(r"[^/]{20}")  # Spares most names a search.
_SPLIT = re.compile(f"[!-~]{INVISIBLE.pattern}+[!-~]")


def find_secrets(text: str) -> list[Secret]:
    """Sorted, apart from each other, and covering every occurrence of each value. Thread-safe."""
    kept = _result_for(hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest())
    if not kept:
        kept.append(_find(text))
    return list(kept[0])


def secrets_in_name(path: str) -> list[tuple[str, str]]:
    """Each value with its kind. A name has no wording to go by, so only certain finds count."""
    if not _LONG_NAME.search(path):
        return []
    stem = os.path.splitext(path)[0]
    return [(stem[found.start : found.end], found.kind) for found in find_secrets(stem) if found.certain]


def mask(text: str, spans: Iterable[tuple[int, int]] | None = None) -> str:
    """The text without its secrets, on the same number of lines."""
    if spans is None:
        spans = [(secret.start, secret.end) for secret in find_secrets(text)]
    pieces, position = [], 0
    for start, end in sorted(spans):
        if end > position:
            start = max(start, position)
            pieces += [text[position:start], re.sub(r"[^\r\n]+", MASK, text[start:end])]
            position = end
    return "".join([*pieces, text[position:]])


def _find(text: str) -> tuple[Secret, ...]:
    found = _with_repeats(text, chain(_scan(text), _split_by_invisible(text, _scan)))
    # What only context finds never widens another find, whose fingerprint rests on its exact value.
    for finder in (places.find, context.find):
        more = _outside(found, chain(finder(text), _split_by_invisible(text, finder)))
        if more:
            found = sorted([*found, *_outside(found, _with_repeats(text, more))])
    return tuple(found)


def _with_repeats(text: str, secrets: Iterable[Secret]) -> list[Secret]:
    found = _joined(secrets)
    return _joined(chain(found, _repeats(text, found))) if found else []


def _outside(found: list[Secret], others: Iterable[Secret]) -> list[Secret]:
    ends = [secret.end for secret in found]
    return [s for s in others if (at := bisect_right(ends, s.start)) == len(ends) or found[at].start >= s.end]


@lru_cache(maxsize=_REMEMBERED_TEXTS)
def _result_for(digest: bytes) -> list[tuple[Secret, ...]]:
    """A place for one text's secrets. It goes by the digest, so that no text stays in memory."""
    return []


def _scan(text: str) -> Iterator[Secret]:
    return chain(formats.find(text), kingfisher.find(text), wording.find(text))


def _split_by_invisible(text: str, scan: Callable[[str], Iterator[Secret]]) -> Iterator[Secret]:
    """A model reads across a zero-width character, and so does a person."""
    if not has_invisible(text) or not _SPLIT.search(text):
        return
    pieces = INVISIBLE.split(text)
    ends = list(accumulate(map(len, pieces)))
    removed = [0, *accumulate(map(len, INVISIBLE.findall(text)))]
    for secret in scan("".join(pieces)):
        start, last = (at + removed[bisect_right(ends, at)] for at in (secret.start, secret.end - 1))
        yield secret._replace(start=start, end=last + 1)


def _joined(secrets: Iterable[Secret]) -> list[Secret]:
    """Overlapping finds become one, named by the first finder that is sure of it."""
    joined: list[tuple[int, Secret]] = []
    for order, secret in sorted(enumerate(secrets), key=lambda pair: pair[1].start):
        if joined and secret.start < joined[-1][1].end:
            last = joined.pop()
            start, end = last[1].start, max(last[1].end, secret.end)
            order, best = min(last, (order, secret), key=lambda pair: (_doubt(pair[1]), pair[0]))
            secret = best._replace(start=start, end=end)
        joined.append((order, secret))
    return [secret for _, secret in joined]


def _doubt(secret: Secret) -> tuple[bool, bool]:
    return secret.is_echo, not secret.certain


def _repeats(text: str, found: list[Secret]) -> Iterator[Secret]:
    """A password is as secret where no wording points to it."""
    values = {text[s.start : s.end]: s for s in sorted(found, key=lambda s: s.certain) if not s.is_local}
    for value, secret in values.items():
        if is_word_or_number(value):
            values[value] = secret._replace(is_echo=True)
    for start, end in Finder(values).outermost(text):
        yield values[text[start:end]]._replace(start=start, end=end)
