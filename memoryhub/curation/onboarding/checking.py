"""Comparing the surveys and audits of a project before and after some drafts."""

from collections.abc import Callable, Iterable

from memoryhub.audit.finding import Finding, Severity
from memoryhub.audit.secrets import mask
from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Reader, ReaderId
from memoryhub.runtimes.survey import Survey


def safe(text: str) -> str:
    """A manifest's error, a pin or a title can quote a secret."""
    return mask(printable(text))


def loaded_by(survey: Survey, reader: Reader) -> set[str]:
    """Real paths."""
    return {survey.source.resolve(candidate.path) for candidate in reader.candidates if candidate.loads}


def loads_by_reader(survey: Survey) -> dict[ReaderId, set[str]]:
    return {reader.id: loaded_by(survey, reader) for reader in survey.readers}


def losses(before: Survey, after: Survey) -> list[tuple[Reader, str]]:
    """Each reader with each file that it would stop loading."""
    now = loads_by_reader(after)
    return [
        (reader, path)
        for reader in before.readers
        for path in sorted(loaded_by(before, reader) - now.get(reader.id, set()))
    ]


def first_worse(known: Iterable[Finding], findings: Iterable[Finding]) -> Finding | None:
    """A warning, an error or a nearly full budget that is new, or graver than it was."""
    ranks = {finding.fingerprint: finding.severity.rank for finding in known}
    for finding in findings:
        matters = finding.severity.reaches(Severity.WARNING) or finding.rule == "near-limit"
        if matters and finding.severity.rank < ranks.get(finding.fingerprint, len(Severity)):
            return finding
    return None


def would_report(finding: Finding, short: Callable[[str], str]) -> str:
    where = short(finding.path) + (f":{finding.line}" if finding.line else "")
    return (
        f"the audit would report {finding.rule} ({finding.severity}) at {where}. "
        f"{finding.message} {finding.fix}"
    )
