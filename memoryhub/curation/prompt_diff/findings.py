"""The findings that a change brings, apart from those that it only moves."""

from collections.abc import Callable, Iterator

from memoryhub.audit.engine import audit_each, hits_of
from memoryhub.audit.finding import Finding
from memoryhub.audit.hit import Hit
from memoryhub.audit.policy import Policy
from memoryhub.files.source import stat_or_none
from memoryhub.runtimes.survey import Survey


def new_findings(
    before: Survey, after: Survey, policy: Policy, is_excluded: Callable[[Finding], bool]
) -> list[Finding]:
    """One that has become more severe is new. So is one that leaves an excluded path, where nobody saw it."""
    olds, news = audit_each([(before, policy), (after, policy)])
    known, kept = ({finding.fingerprint: finding for finding in each} for each in (olds, news))
    gone = [finding for finding in olds if finding.fingerprint not in kept and not is_excluded(finding)]
    come = [finding for finding in news if finding.fingerprint not in known]
    moved = set(_moved(before, after, gone, come))

    def is_new(finding: Finding) -> bool:
        old = known.get(finding.fingerprint)
        return not old.severity.reaches(finding.severity) if old else finding.fingerprint not in moved

    return list(filter(is_new, news))


def _moved(before: Survey, after: Survey, gone: list[Finding], come: list[Finding]) -> Iterator[str]:
    """A fingerprint holds a file's name. Each finding that went excuses one that came."""
    for rule in {finding.rule for finding in gone} & {finding.rule for finding in come}:
        was, now = hits_of(before, rule), hits_of(after, rule)
        spare = [finding for finding in gone if finding.rule == rule]
        for finding in (each for each in come if each.rule == rule):
            for index, old in enumerate(spare):
                is_same = _is_same(was[old.fingerprint], now[finding.fingerprint], after)
                if is_same and old.severity.reaches(finding.severity):
                    del spare[index]
                    yield finding.fingerprint
                    break


def _is_same(old: Hit, new: Hit, after: Survey) -> bool:
    if old.secret != new.secret:
        return False
    if old.evidence == new.evidence and new.line and (new.evidence or new.secret):
        return True
    if old.path != new.path and stat_or_none(after.source, old.path):
        return False
    if old.evidence == new.evidence:
        return True
    # Less of the same text, as when a file is trimmed and still does not fit.
    return bool(new.line and new.evidence) and all(line in old.evidence for line in new.evidence.split("\n"))
