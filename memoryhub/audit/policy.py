"""A team's own severities."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from memoryhub.audit.finding import Finding, Severity


@dataclass(frozen=True)
class Policy:
    overrides: Mapping[str, Severity | None] = field(default_factory=dict)  # By rule; None is off.

    def apply(self, finding: Finding) -> Finding | None:
        severity = self.overrides.get(finding.rule, finding.severity)
        return None if severity is None else replace(finding, severity=severity)
