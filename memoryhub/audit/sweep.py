"""Auditing many workspaces of this machine at once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain

from memoryhub.audit.engine import audit_each
from memoryhub.audit.finding import Finding
from memoryhub.audit.policy_file import PolicyFile
from memoryhub.audit.pool import spread
from memoryhub.audit.visible import visible
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Glance
from memoryhub.runtimes.adapter import Given
from memoryhub.runtimes.survey import Survey, survey
from memoryhub.runtimes.workspace import Workspace


class Audited(list[Finding]):
    """A workspace's findings, also in the files that the policy excludes, which are named beside them."""

    def __init__(self, findings: list[Finding], excluded: set[str]) -> None:
        super().__init__(findings)
        self.excluded = excluded


Outcome = Audited | str  # Or why the workspace could not be read.

BATCH = 16
_MOST_HELD = 2 * 1024 * 1024  # Bytes of files that wait for the rest of their batch.


@contextmanager
def sweep(
    workspaces: Sequence[Workspace], bounds: Bounds, given: Given, policies: PolicyFile
) -> Iterator[Iterator[Outcome]]:
    """Yields an outcome for each workspace, in order."""
    batches = [workspaces[start : start + BATCH] for start in range(0, len(workspaces), BATCH)]
    with spread(partial(_audit_batch, bounds, given, policies), batches) as results:
        yield chain.from_iterable(results)


def _audit_batch(
    bounds: Bounds, given: Given, policies: PolicyFile, batch: Sequence[Workspace]
) -> list[Outcome]:
    disk = Glance()  # Neighbours ask the same about the folders above them.
    outcomes: dict[int, Outcome] = {}
    waiting: dict[int, Survey] = {}
    held = 0
    for number, workspace in enumerate(batch):
        try:
            waiting[number] = survey(disk, workspace, bounds, policies.given_for(workspace, given))
        except Exception as error:  # One project must not stop the rest. The text may quote a secret.
            outcomes[number] = visible(f"{workspace.root} could not be read ({type(error).__name__}).")
        else:
            held += sum(len(d.file.data) for d in waiting[number].documents.values() if d.file)
        if held > _MOST_HELD or number == len(batch) - 1:
            found = audit_each([(each, policies.policy_for(each.workspace)) for each in waiting.values()])
            for (place, each), findings in zip(waiting.items(), found, strict=True):
                outcomes[place] = Audited(findings, policies.exclusion_for(each.workspace).paths_in(each))
            waiting, held = {}, 0
    return [outcomes[number] for number in range(len(batch))]
