"""Creating a proposal's files: all of them or none, and never over or into a file that exists."""

import os
from contextlib import suppress

from memoryhub.curation.onboarding.planning import Proposal
from memoryhub.files import write
from memoryhub.files.errors import HubError, WriteError
from memoryhub.files.paths import ancestors
from memoryhub.files.write import Event, History


def create(proposal: Proposal, history: History = write.no_history) -> None:
    if proposal.refusal:
        raise WriteError(proposal.refusal)
    surveyed = proposal.prospect.survey
    source = surveyed.source
    files = {change.path: change.after or b"" for change in proposal.plan.changes}
    for path in files:
        if os.path.lexists(path) or source.writable(path) != path:
            raise _appeared(path)
    new_folders = {f for path in files for f in ancestors(os.path.dirname(path)) if not os.path.lexists(f)}
    created: list[str] = []

    def only_new(path: str, event: Event, data: bytes | None) -> None:
        # The safe write reports what a file holds before it merges, which is the moment to back out.
        if event is Event.FOUND and path in files and path not in created:
            raise _appeared(path)
        if event is Event.WRITTEN:
            created.append(path)
        history(path, event, data)

    try:
        for path, data in files.items():
            write.save(path, data, None, only_new, private=surveyed.is_private(path))
    except HubError as error:
        left = [path for path in reversed(created) if not _take_back(path, files[path], history)]
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # It is not empty, or was never made.
                os.rmdir(folder)
        if left:
            raise WriteError(f"{error} {', '.join(left)} was created, and could not be taken back.") from None
        raise


def _appeared(path: str) -> WriteError:
    return WriteError(f"{path} appeared or moved after the preview, and is left as it is.")


def _take_back(path: str, data: bytes, history: History) -> bool:
    """False for a file that an agent has added to meanwhile."""
    try:
        write.delete(path, data, history)
    except HubError:
        return False
    return True
