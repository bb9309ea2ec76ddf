"""Finding and finishing the writes that a crash, or an agent that keeps a file open, has left unfinished."""

from collections.abc import Iterable
from contextlib import suppress

from memoryhub.files import write
from memoryhub.files.errors import Unreadable
from memoryhub.files.folder import is_locked
from memoryhub.files.journal import sides_among
from memoryhub.files.paths import is_within
from memoryhub.files.source import Source


def with_side_files(source: Source, folders: Iterable[str]) -> list[str]:
    found = []
    for folder in folders:
        with suppress(Unreadable):
            if sides_among(entry.name for entry in source.list(folder)):
                found.append(folder)
    return found


def finish(
    folders: Iterable[str], real_store: str | Iterable[str], history: write.History = write.no_history
) -> bool:
    """False if one must be tried again. No stamp tells when: its writer just ends, or is killed.

    Files in `real_store`, which is one store or several, are private.
    """
    stores = [real_store] if isinstance(real_store, str) else list(real_store)
    finished = [
        not is_locked(folder)
        and write.recover(folder, history, private=any(is_within(folder, store) for store in stores))
        for folder in folders
    ]
    return all(finished)
