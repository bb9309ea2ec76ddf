"""What a finding is known by in baselines and waivers. Users have stored these, so they must not change."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product

from memoryhub.audit.hit import Hit
from memoryhub.audit.secrets import MASK
from memoryhub.runtimes.workspace import Workspace

_GUESSABLE_LENGTH = 20
_MOST_READINGS = 64  # Enough for three secrets on a line.


def fingerprints(workspace: Workspace, rule: str, hits: Sequence[Hit]) -> Iterator[str]:
    seen: Counter[bytes] = Counter()
    return (_next(seen, _identity(workspace, rule, hit, hit.evidence)) for hit in hits)


def former_fingerprints(
    workspace: Workspace, rule: str, hits: Sequence[Hit], leaks: Sequence[Hit]
) -> Iterator[tuple[str, ...]]:
    """For each hit, those that it had while a secret on its line was not found, and so not masked."""
    seen: Counter[bytes] = Counter()
    for hit in hits:
        readings = _less_masked(hit, leaks) if MASK in hit.evidence else ()
        yield tuple(_next(seen, _identity(workspace, rule, hit, reading)) for reading in readings)


def _less_masked(hit: Hit, leaks: Sequence[Hit]) -> set[str]:
    values = [leak.secret for leak in leaks if leak.secret and (leak.path, leak.line) == (hit.path, hit.line)]
    first, *rest = hit.evidence.split(MASK)
    choices = islice(product([MASK, *values], repeat=len(rest)), 1, _MOST_READINGS)
    return {first + "".join(a + b for a, b in zip(choice, rest, strict=True)) for choice in choices}


def _identity(workspace: Workspace, rule: str, hit: Hit, evidence: str) -> bytes:
    name = workspace.name_of(hit.path)
    if name.startswith("outside"):
        name = hit.path.rpartition("/")[2]  # The folders around a checkout change when it moves.
    identity = "\0".join((rule, name, evidence, hit.secret or "")).encode("utf-8", "surrogatepass")
    return _slow_hash(identity) if hit.secret and len(hit.secret) < _GUESSABLE_LENGTH else identity


def _next(seen: Counter[bytes], identity: bytes) -> str:
    """The same text twice in a file gives two findings."""
    seen[identity] += 1
    return hashlib.sha256(b"%s\0%d" % (identity, seen[identity])).hexdigest()[:32]


@lru_cache(maxsize=1024)
def _slow_hash(identity: bytes) -> bytes:
    """Baselines get committed, so trying passwords against a fingerprint must be slow."""
    return hashlib.pbkdf2_hmac("sha256", identity, b"memoryhub", 50_000)
