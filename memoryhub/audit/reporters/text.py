"""The report for a terminal."""

from collections import Counter
from collections.abc import Callable, Sequence

from memoryhub.audit.exclusion import unchecked_by_policy
from memoryhub.audit.finding import Finding, Severity
from memoryhub.audit.hit import counted
from memoryhub.audit.secrets import mask
from memoryhub.audit.visible import visible


def as_text(
    findings: Sequence[Finding],
    projects: int,
    known: int = 0,
    paint: Callable[[Severity], str] = str,
    excluded: int = 0,
) -> str:
    """`known` findings were left out because a baseline holds them, and `excluded` files by the policy."""
    lines, project = [], None
    for finding in findings:
        if finding.project != project:
            project = finding.project
            lines.append(visible(project))
        place = visible(mask(finding.path)) + (f":{finding.line}" if finding.line else "")
        reach = f" ({finding.reach})" if finding.reach else ""
        lines += [f"  {place}: {paint(finding.severity)} {finding.rule}{reach}", f"    {finding.message}"]
        lines += [f"    It reads: {finding.decoded}"] if finding.decoded else []
        lines += [f"    Fix: {finding.fix}", ""]
    counts = Counter(finding.severity for finding in findings)
    tally = ", ".join(counted(counts[severity], severity) for severity in Severity if counts[severity])
    summary = f"{tally or ('No new findings' if known else 'No findings')} in {counted(projects, 'project')}."
    summary += f" The baseline holds {known:,} more." if known else ""
    summary += f" {unchecked_by_policy(excluded)}" if excluded else ""
    summary += " `memoryhub explain RULE` says more about a rule." if findings else ""
    return "\n".join([*lines, summary, ""])
