"""How a rule is declared: its id, severity and title stand on the function that checks it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import NamedTuple

from memoryhub.audit.finding import Severity
from memoryhub.audit.hit import Check, Hit
from memoryhub.files.source import Source
from memoryhub.runtimes.survey import Survey
from memoryhub.runtimes.workspace import Workspace

FleetCheck = Callable[[Source, Sequence[Workspace]], Iterator[tuple[Workspace, Hit]]]


class Rule(NamedTuple):
    id: str
    severity: Severity  # A finding may differ, by its reach or by who can talk to the app.
    title: str


@dataclass
class Declared:
    rules: dict[str, Rule] = field(default_factory=dict)
    checks: dict[str, Check] = field(default_factory=dict)
    fleet_checks: dict[str, FleetCheck] = field(default_factory=dict)
    enough: dict[str, int] = field(default_factory=dict)
    widenings: dict[str, list[Check]] = field(default_factory=dict)

    def add(self, new: Rule) -> None:
        if self.rules.setdefault(new.id, new) is not new:
            raise ValueError(f"The rule {new.id} is declared twice.")


DECLARED = Declared()


def rule(id: str, severity: Severity, *, title: str, enough: int | None = None) -> Callable[[Check], Check]:
    """A rule on one project. It stops at `enough` hits, so give that only if later ones are never worse."""

    def declare(own: Check) -> Check:
        DECLARED.add(Rule(id, severity, title))
        others = DECLARED.widenings[id] = []

        @wraps(own)
        def check(survey: Survey) -> Iterator[Hit]:
            yield from own(survey)
            for other in others:
                yield from other(survey)

        DECLARED.checks[id] = check
        if enough:
            DECLARED.enough[id] = enough
        return check

    return declare


def widens(shared: Check) -> Callable[[Check], Check]:
    """Adds one runtime's own cases to a shared rule."""
    (id,) = (id for id, check in DECLARED.checks.items() if check is shared)

    def declare(check: Check) -> Check:
        DECLARED.widenings[id].append(check)
        return check

    return declare


def fleet_rule(id: str, severity: Severity, *, title: str) -> Callable[[FleetCheck], FleetCheck]:
    """A rule that needs every workspace at once."""

    def declare(check: FleetCheck) -> FleetCheck:
        DECLARED.add(Rule(id, severity, title))
        DECLARED.fleet_checks[id] = check
        return check

    return declare
