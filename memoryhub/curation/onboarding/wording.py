"""Saying how much some proposals write."""

from collections.abc import Sequence

from memoryhub.curation.onboarding.planning import Proposal


def files_of(proposals: Sequence[Proposal], create: str = "create", change: str = "change") -> str:
    """Such as "create 2 files and change 1"."""
    is_new = [each.before is None for proposal in proposals for each in proposal.plan.changes]
    created, changed = is_new.count(True), is_new.count(False)
    if changed and not created:
        return f"{change} {_counted(changed, 'file')}"
    return f"{create} {_counted(created, 'file')}" + (f" and {change} {changed}" if changed else "")


def amount(proposals: Sequence[Proposal], create: str = "create", change: str = "change") -> str:
    projects = sum(bool(proposal.plan.changes) for proposal in proposals)
    return f"{files_of(proposals, create, change)} in {_counted(projects, 'project')}"


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
