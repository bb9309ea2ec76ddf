"""What a rule yields, and the wording that rules share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from memoryhub.audit.finding import Severity
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.flaws import FlawKind
from memoryhub.runtimes.survey import Reach, Survey

Span = tuple[int, int]
# Stands in a message for everyone that the finding concerns, which is known once hits are merged.
WHO = "\0who\0"


@dataclass(frozen=True)
class Hit:
    """Hits of one rule with the same place and evidence become one finding."""

    path: str
    line: int | None
    message: str
    fix: str
    # The offending text, for the fingerprint. It holds no line number and no path that moves with a checkout.
    evidence: str = ""
    reach: Reach | None = None
    readers: tuple[Reader, ...] = field(default=(), repr=False)
    severity: Severity | None = None  # When it is not the rule's usual one.
    secret: str | None = field(default=None, repr=False)
    decoded: str = ""
    repair: str = ""
    spans: tuple[Span, ...] = ()  # What a repair changes, in the document's `written_text`.
    replacement: str = ""  # What a repair puts in each span, if anything.
    quote: str = field(default="", repr=False)  # What matched, where the evidence is its whole line.
    exposed: str = ""  # A digest of the text that it is about, where the fingerprint holds only a name.


Check = Callable[[Survey], Iterator[Hit]]


def listing(names: Iterable[str], most: int = 4) -> str:
    unique = list(dict.fromkeys(names))
    if len(unique) > most:
        unique[most - 1 :] = [f"{len(unique) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(unique[:-1]), *unique[-1:]]))


def who(readers: Iterable[Reader]) -> str:
    """Such as "PizzaPi and the apps shop and support"."""
    readers = list(readers)
    names = list(dict.fromkeys(reader.name for reader in readers if not reader.manifest_path))
    if apps := list(dict.fromkeys(reader.name or '""' for reader in readers if reader.manifest_path)):
        names.append(f"the app{'s' * (len(apps) > 1)} {listing(apps)}")
    return " and ".join(names) or "the agent"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def flaws_of(survey: Survey, kind: FlawKind) -> Iterator[Hit]:
    for reader in survey.readers:
        for flaw in reader.flaws:
            if flaw.kind is kind:
                document = survey.document_at(flaw.where.path)
                yield Hit(
                    *flaw.where,
                    flaw.message,
                    flaw.fix,
                    flaw.evidence,
                    document.reach_at(flaw.where.line or 1) if document else None,
                    (reader,),
                    Severity.NOTE if flaw.is_mild else None,
                )
