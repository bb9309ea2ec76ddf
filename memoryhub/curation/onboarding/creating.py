"""Writing a proposal's files: all of them or none, and only where they are still as the preview saw them."""

import os
from contextlib import suppress

from memoryhub.curation.onboarding.planning import Proposal
from memoryhub.curation.plan import Change
from memoryhub.files import write
from memoryhub.files.errors import HubError, WriteError
from memoryhub.files.paths import ancestors
from memoryhub.files.write import Event, History


def create(proposal: Proposal, history: History = write.no_history) -> None:
    if proposal.refusal:
        raise WriteError(proposal.refusal)
    surveyed = proposal.prospect.survey
    source = surveyed.source
    changes = {change.path: change for change in proposal.plan.changes}
    for path, before, _ in changes.values():
        if (before is None and os.path.lexists(path)) or source.writable(path) != path:
            raise _appeared(path)
    new_folders = {f for path in changes for f in ancestors(os.path.dirname(path)) if not os.path.lexists(f)}
    written: list[str] = []

    def only_as_seen(path: str, event: Event, data: bytes | None) -> None:
        # The safe write reports what a file holds before it merges, which is the moment to back out.
        if event is Event.FOUND and path in changes and path not in written:
            if changes[path].before is None:
                raise _appeared(path)
            if data != changes[path].before:
                raise WriteError(f"{path} changed after the preview, and is left as it is.")
        if event is Event.WRITTEN:
            written.append(path)
        history(path, event, data)

    try:
        for path, before, after in changes.values():
            write.save(path, after or b"", before, only_as_seen, private=surveyed.is_private(path))
    except HubError as error:
        left = _take_back([changes[path] for path in reversed(written)], history)
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):  # It is not empty, or was never made.
                os.rmdir(folder)
        if left:
            raise WriteError(f"{error} {', '.join(left)} was written, and could not be taken back.") from None
        raise


def _appeared(path: str) -> WriteError:
    return WriteError(f"{path} appeared or moved after the preview, and is left as it is.")


def _take_back(changes: list[Change], history: History) -> list[str]:
    """Returns the files that stay, such as one that an agent has added to meanwhile."""
    left: list[str] = []
    for number, (path, before, after) in enumerate(changes):
        try:
            if before is None:
                write.delete(path, after or b"", history)
            else:
                write.save(path, before, after, history)
        except HubError:
            if before is not None:  # Its old text may now be only in a file that was written earlier.
                return left + [change.path for change in changes[number:]]
            left.append(path)
    return left
