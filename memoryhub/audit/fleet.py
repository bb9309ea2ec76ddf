"""Running the rules that need every workspace at once."""

from collections.abc import Sequence

from memoryhub.audit.engine import findings_of
from memoryhub.audit.finding import Finding
from memoryhub.audit.rules import DECLARED
from memoryhub.files.source import Source
from memoryhub.runtimes.workspace import Workspace


def fleet_findings(
    source: Source, workspaces: Sequence[Workspace], *, only: str | None = None
) -> list[tuple[Workspace, Finding]]:
    return [
        (workspace, finding)
        for rule, check in DECLARED.fleet_checks.items()
        if only in (None, rule)
        for workspace, hit in check(source, workspaces)
        for finding in findings_of(workspace, rule, [hit])
    ]
