"""What the audit reports."""

from dataclasses import dataclass, field
from enum import StrEnum

from memoryhub.runtimes.survey import Reach


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @property
    def rank(self) -> int:
        """0 for the worst, so that it sorts first."""
        return list(Severity).index(self)

    def reaches(self, level: "Severity") -> bool:
        return self.rank <= level.rank


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    project: str
    path: str
    line: int | None
    reach: Reach | None  # None for a setting.
    message: str
    fix: str
    fingerprint: str  # Unique within a project. It survives moves, but not a change to the offending text.
    manifests: tuple[str, ...] = ()  # The apps that it concerns.
    secret: str | None = field(default=None, repr=False)  # Never serialised.
    decoded: str = ""  # Hidden text, decoded and masked.
    repair: str = ""  # A key of `curation.repairs.REPAIRS`.
    quote: str = ""  # How what matched begins, masked. It places the excerpt of a long line.
    exposed: str = field(default="", compare=False)  # As `Hit.exposed`.
    # What an older baseline may know it by. Never serialised: a password could be guessed from them.
    former_fingerprints: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @property
    def known_by(self) -> tuple[str, ...]:
        return self.fingerprint, *self.former_fingerprints
