"""The one write path: change a file while agents, which take no lock, keep writing it.

Replacing a file strands whatever an agent writes through a descriptor that it opened earlier. So the
replaced file stays linked, beside a journal of what it held, until it is quiet and its late writes are
carried over. A crash leaves that pair for `recover`. Callers pass real paths from `Confined.writable`.
"""

import os
import stat as modes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from memoryhub.files import late
from memoryhub.files.errors import Conflict, Problem, WriteError
from memoryhub.files.folder import (
    WRITER_WAIT_SECONDS,
    Folder,
    OwnerNotKept,
    append_whole,
    is_spellable,
    locked,
    wait_for_writers,
)
from memoryhub.files.journal import Sides, journal_of, new_sides, read_journal, sides_among
from memoryhub.files.merge import end_line, is_appended, merge
from memoryhub.files.paths import printable
from memoryhub.files.source import MAX_MEMORY_BYTES, describe_size

GRACE_SECONDS = 0.05
_CARRY_ATTEMPTS = 3
_SIDE_LIMIT = 2 * MAX_MEMORY_BYTES


class Event(StrEnum):
    FOUND = "found"  # What the file held, or came to hold, by others' writes.
    WRITTEN = "written"  # What the caller's change made of it; None for a deletion.
    DISPLACED = "displaced"  # An agent's rewrite that clashed with the change and is not on disk.


History = Callable[[str, Event, bytes | None], None]


def no_history(path: str, event: Event, data: bytes | None) -> None:
    """For callers that keep none."""


@dataclass(frozen=True)
class Written:
    data: bytes | None  # What the file holds now.
    changed: bool = True
    merged: bool = False  # Someone else's changes were folded in.
    displaced: bool = False
    pending: bool = False  # The file is on another machine, which has yet to apply this.


class Writer(Protocol):
    """This module, or whatever stands in for it where the files are on another machine."""

    def save(
        self, path: str, draft: bytes, base: bytes | None, history: History = ..., *, private: bool = ...
    ) -> Written: ...

    def append(
        self, path: str, text: bytes, history: History = ..., *, header: bytes = ..., private: bool = ...
    ) -> Written: ...

    def delete(self, path: str, base: bytes, history: History = ...) -> Written: ...


def save(
    path: str, draft: bytes, base: bytes | None, history: History = no_history, *, private: bool = False
) -> Written:
    """Write an edit that began on `base`, which is None for a new file. `private` files are made 0600."""
    _require_fit(path, len(draft))
    with _writer(path, history, private=private, create=base is None) as (writer, name):
        return writer.save(name, draft, base)


def append(
    path: str, text: bytes, history: History = no_history, *, header: bytes = b"", private: bool = False
) -> Written:
    """Add to the end with `O_APPEND`, on a line of its own. An empty file gets `header` first."""
    with _writer(path, history, private=private, create=True) as (writer, name):
        if (found := writer.content(name)) is not None:
            writer.require_writable(name)
            history(path, Event.FOUND, found)
        _require_fit(path, len(found or header) + len(text))
        expected = writer.append(name, text, header)
        data = writer.content(name)
        is_kept = text in (data or b"")  # An agent's edit may have overwritten it already.
        history(path, Event.WRITTEN, data if is_kept else expected)
        if not is_kept:
            history(path, Event.FOUND, data)
        return Written(data)


def delete(path: str, base: bytes, history: History = no_history) -> Written:
    """Delete a file that still holds `base`. An entry that arrives meanwhile starts it anew."""
    with _writer(path, history) as (writer, name):
        return writer.delete(name, base)


def rename(path: str, new_name: str, history: History = no_history) -> None:
    """Rename within a folder. The inode stays, so a writer that has it open loses nothing."""
    if new_name != os.path.basename(new_name) or new_name in ("", ".", "..") or not is_spellable(new_name):
        raise WriteError(f"{path} cannot be renamed to {new_name!r}: that is not a plain file name.")
    with _writer(path, history) as (writer, name):
        if (found := writer.content(name)) is None:
            raise Conflict(path, None)
        history(path, Event.FOUND, found)
        try:
            writer.folder.move(name, new_name)
        except FileExistsError:
            raise WriteError(f"{writer.folder.path_of(new_name)} already exists.") from None


def recover(folder: str, history: History = no_history, *, private: bool = False) -> bool:
    """Finish the writes in a folder that a crash interrupted. False if one still waits for an agent."""
    with _writer(os.path.join(folder, ""), history, private=private) as (writer, _):
        # Whatever is left is tried again, this time to report the cause.
        waiting = [sides for sides in sides_among(writer.folder.names()) if not writer.recover(sides)]
        return not waiting


def _require_fit(path: str, size: int) -> None:
    if size > MAX_MEMORY_BYTES:
        raise WriteError(f"{path} would be over the size limit of {describe_size(MAX_MEMORY_BYTES)}.")


@contextmanager
def _writer(
    path: str, history: History, *, private: bool = False, create: bool = False
) -> Iterator[tuple["_Writer", str]]:
    folder_path, name = os.path.split(path)
    if not is_spellable(path):
        raise WriteError(f"{printable(path)} {Problem.BAD_NAME}.")
    folder_mode = 0o700 if private else 0o777
    try:
        with locked(folder_path, create_mode=folder_mode if create else None) as folder:
            writer = _Writer(folder, history, folder_mode & 0o666)
            for sides in sides_among(folder.names()):
                # One that cannot be finished keeps its files, and must not block the whole folder.
                with suppress(OSError, OwnerNotKept, WriteError):
                    writer.recover(sides)
            yield writer, name
    except OwnerNotKept:
        raise WriteError(
            f"{path} belongs to another user or group, and writing it would take it from them. "
            "Run MemoryHub as the user that the agent runs as."
        ) from None
    except OSError as error:
        raise WriteError(f"{path} could not be written: {error.strerror or error}.") from None


class _Replaced(NamedTuple):
    """A file that has lost its name, and that an agent may still write to."""

    name: str
    sides: Sides
    descriptor: int
    seen: bytes


class _Writer:
    def __init__(self, folder: Folder, history: History, new_mode: int) -> None:
        self.folder = folder
        self._history = history
        self._new_mode = new_mode

    def content(self, name: str, *, wait_seconds: float = 0) -> bytes | None:
        with self.folder.opened(name) as descriptor:
            if descriptor is None:
                return None
            wait_for_writers(descriptor, wait_seconds)
            return self.folder.read_settled(name, descriptor, _SIDE_LIMIT)[0]

    def save(self, name: str, draft: bytes, base: bytes | None, event: Event = Event.WRITTEN) -> Written:
        path = self.folder.path_of(name)
        with self.folder.opened(name) as old:
            if old is None:
                if base is not None:
                    raise Conflict(path, None)
                if not self._create(name, draft):
                    return self.save(name, draft, base, event)
                self._history(path, event, draft)
                return Written(draft)
            seen, is_settled = self._read_into_history(name, old)
            data, clean = merge(base or b"", draft, seen)
            if not clean:
                raise Conflict(path, seen)
            if data == seen:
                return Written(seen, changed=False, merged=seen != draft)
            if not is_settled and seen != end_line(seen):
                data = end_line(data)  # It may be half an entry, and the agent's next must not join it.
            with self._journal(name, old, seen) as sides:
                self.folder.create(sides.new, data, like=old)
                self.folder.link(name, sides.old)
                if not self._still_names(name, old):
                    raise Conflict(path, self.content(name))
                self.folder.replace(sides.new, name)
            return self._finish(_Replaced(name, sides, old, seen), Written(data, merged=data != draft), event)

    def delete(self, name: str, base: bytes) -> Written:
        with self.folder.opened(name) as old:
            seen = None if old is None else self._read_into_history(name, old)[0]
            if old is None or seen != base:
                raise Conflict(self.folder.path_of(name), seen)
            with self._journal(name, old, base) as sides:
                if not self._still_names(name, old):
                    raise Conflict(self.folder.path_of(name), self.content(name))
                self.folder.replace(name, sides.old)
            return self._finish(_Replaced(name, sides, old, base), Written(None), Event.WRITTEN)

    def append(self, name: str, text: bytes, header: bytes = b"", like: int | None = None) -> bytes:
        """Returns what the file would hold, had nobody else written to it meanwhile."""
        found = self.content(name) or b""
        with self.folder.opened(name, os.O_RDWR | os.O_APPEND) as descriptor:
            if descriptor is None:
                is_created = self._create(name, header + text, like)
                return header + text if is_created else self.append(name, text, header, like)
            if os.fstat(descriptor).st_size == 0:
                text = header + text
            elif found != end_line(found) and not text.startswith((b"\n", b"\r\n")):
                text = b"\n" + text
            append_whole(descriptor, text)
            return found + text

    def require_writable(self, name: str) -> None:
        """A rename would get past a file's mode, and so would root. Its owner still means it."""
        found, path = self.folder.stat(name), self.folder.path_of(name)
        if found and not (found.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise WriteError(f"{path} is read-only.")

    def recover(self, sides: Sides) -> bool:
        """False if an agent still has the replaced file open."""
        # Anyone who can commit can plant these files, so they are checked like other input.
        kept, new, _ = found = [self.folder.stat(name) for name in sides]
        if any(part and not modes.S_ISREG(part.st_mode) for part in found):
            return True
        if kept is None:
            self.folder.remove(*sides)
            return True
        noted = read_journal(self.content(sides.journal) or b"", kept.st_ino)
        with self.folder.opened(sides.old) as old:
            if old is None or noted is None:
                return True
            name, seen = noted
            if new or self._still_names(name, old):  # The crash came before the file was replaced.
                self.folder.remove(*sides)
            else:
                self._drain(_Replaced(name, sides, old, seen), None)
        return self.folder.stat(sides.old) is None

    def _read_into_history(self, name: str, descriptor: int) -> tuple[bytes, bool]:
        self.require_writable(name)
        seen, is_settled = self.folder.read_settled(name, descriptor)
        self._history(self.folder.path_of(name), Event.FOUND, seen)
        return seen, is_settled

    def _create(self, name: str, data: bytes, like: int | None = None) -> bool:
        """False if someone else created the file first."""
        new = new_sides().new
        try:
            self.folder.create(new, data, mode=None if like is not None else self._new_mode, like=like)
            self.folder.move(new, name)
        except FileExistsError:
            return False
        finally:
            self.folder.remove(new)
        return True

    @contextmanager
    def _journal(self, name: str, old: int, seen: bytes) -> Iterator[Sides]:
        sides = new_sides()
        try:
            self.folder.create(sides.journal, journal_of(name, old, seen))
            yield sides
        except (OSError, OwnerNotKept, WriteError):
            self.folder.remove(*sides)
            raise

    def _still_names(self, name: str, descriptor: int) -> bool:
        found = self.folder.stat(name)
        return found is not None and os.path.samestat(found, os.fstat(descriptor))

    def _finish(self, replaced: _Replaced, done: Written, event: Event) -> Written:
        started = time.monotonic()
        try:
            self._history(self.folder.path_of(replaced.name), event, done.data)
        finally:
            time.sleep(max(0.0, GRACE_SECONDS - (time.monotonic() - started)))
            carried = self._drain(replaced, done.data or b"")
        return carried or done

    def _drain(self, replaced: _Replaced, written: bytes | None) -> Written | None:
        """Carry what reached the replaced file into the current one. None if nothing did.

        `written` took its place. In a recovery, nobody knows that any more.
        """
        name, sides, old, seen = replaced
        quiet = wait_for_writers(old, 0 if written is None else WRITER_WAIT_SECONDS)
        final = self.folder.read(name, old, _SIDE_LIMIT)
        result = None
        # A writer that is still there may be halfway through a rewrite, or a line.
        if final != seen and (quiet or (is_appended(seen, final) and final.endswith(b"\n"))):
            result = self._carry(replaced, final, written)
        if quiet:
            self.folder.remove(*sides)
        elif result:  # Its writer is still there: the next write or scan goes on from here.
            self.folder.create(new := new_sides().new, journal_of(name, old, final))
            self.folder.replace(new, sides.journal)
        return result

    def _carry(self, replaced: _Replaced, final: bytes, written: bytes | None) -> Written:
        name, seen, path = replaced.name, replaced.seen, self.folder.path_of(replaced.name)
        current = self.content(name, wait_seconds=WRITER_WAIT_SECONDS)
        if is_appended(seen, final):
            entries = late.appended_entries(seen, final, current or b"")
            # They can be there already: a crash can follow the carry, and an agent's edit can bring them.
            if written is None or late.is_overwritten(seen, written, current or b""):
                entries = late.still_lacking(entries, seen, current or b"")
            displaced = self._carry_entries(replaced, entries, final)
        elif current is None:  # An agent was editing what we deleted: it stays.
            displaced = self._carry_entries(replaced, final, final)
        else:
            displaced = self._carry_rewrite(replaced, final, current)
        now = self.content(name)
        self._history(path, Event.FOUND, now)
        return Written(now, merged=True, displaced=displaced)

    def _carry_entries(self, replaced: _Replaced, entries: bytes, final: bytes) -> bool:
        """Append until they stay: an agent's edit that read the file just before would wipe them out.

        Returns whether they had to go to history instead.
        """
        name, path = replaced.name, self.folder.path_of(replaced.name)
        for _ in range(_CARRY_ATTEMPTS):
            if not entries:
                break
            before = self.append(name, entries, like=replaced.descriptor).removesuffix(entries)
            time.sleep(GRACE_SECONDS)
            now = self.content(name, wait_seconds=WRITER_WAIT_SECONDS)
            self._history(path, Event.FOUND, now)
            entries = late.still_lacking(entries, before, now or b"")
        if entries:
            self._history(path, Event.DISPLACED, final)
        return bool(entries)

    def _carry_rewrite(self, replaced: _Replaced, final: bytes, current: bytes) -> bool:
        """Returns whether some of it had to go to history instead."""
        name, seen, path = replaced.name, replaced.seen, self.folder.path_of(replaced.name)
        data, clean = merge(seen, current, final)
        if not clean:
            self._history(path, Event.DISPLACED, final)
            data = end_line(data) + late.new_last_lines(seen, final, data)
        try:
            return self.save(name, data, current, Event.FOUND).displaced or not clean
        except Conflict as conflict:
            if clean:
                self._history(path, Event.DISPLACED, final)
            self._carry_entries(replaced, late.new_last_lines(seen, final, conflict.disk or b""), final)
            return True
