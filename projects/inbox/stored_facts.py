"""Facts as an inbox item keeps them. It keeps no text, since a host may later turn out to be a secret."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from memoryhub.audit.facts import PROJECT, Fact, naming
from memoryhub.audit.facts.hosts import hosts_in
from memoryhub.audit.facts.kinds import KINDS, NEW_HOST

Stored = tuple[int, str, list[str]]
_MOST_HOSTS = 50


def _checksum(host: str) -> str:
    return sha256(host.encode()).hexdigest()[:16]


def to_store(facts: Iterable[Fact]) -> list[list[object]]:
    return [[fact.line, fact.kind, list(map(_checksum, fact.hosts[:_MOST_HOSTS]))] for fact in facts]


def restored(stored: Iterable[Stored], name: str, masked: Sequence[str]) -> Iterator[Fact]:
    """A host is spelled out only if the masked line still shows it."""
    for line, kind, checksums in stored:
        if kind == NEW_HOST.id:
            shown = hosts_in("".join(masked[line - 1 : line]))
            hosts = tuple(dict.fromkeys(host for host in shown if _checksum(host) in checksums))
            yield Fact(name, line, kind, naming(hosts, PROJECT), hosts)
        else:
            yield Fact(name, line, kind, KINDS[kind].sentence)
