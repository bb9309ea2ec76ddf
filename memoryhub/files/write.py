"""The one write path: change a file while agents, which take no lock, keep writing it.

Replacing a file strands whatever an agent writes through a descriptor that it opened earlier. So the
replaced file stays linked, beside a journal of what it held, until it is quiet and its late writes are
carried over. A crash leaves that pair for `recover`. Callers pass real paths from `Confined.writable`.
"""

import json
import os
import re
import secrets
import stat as modes
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from memoryhub.files.confined import TEXT_SUFFIXES, is_sensitive
from memoryhub.files.errors import Conflict, Problem, WriteError
from memoryhub.files.folder import Folder, OwnerNotKept, append_whole, locked, wait_for_writers
from memoryhub.files.merge import end_line, is_appended, merge, split_lines
from memoryhub.files.paths import printable
from memoryhub.files.source import MAX_MEMORY_BYTES, describe_size

SIDE_PREFIX = ".memoryhub-"
GRACE_SECONDS = 0.05
_WRITER_WAIT_SECONDS = 2.0
_SIDE_LIMIT = 2 * MAX_MEMORY_BYTES
_SIDE_FILE = re.compile(rf"({re.escape(SIDE_PREFIX)}[0-9a-f]{{12}})\.(?:journal|old|new)")
_RECOVERABLE = (*TEXT_SUFFIXES, ".yaml", ".yml")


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
        writer.append(name, text, header)
        data = writer.content(name)
        history(path, Event.WRITTEN, data)
        return Written(data)


def delete(path: str, base: bytes, history: History = no_history) -> Written:
    """Delete a file that still holds `base`. An entry that arrives meanwhile starts it anew."""
    with _writer(path, history) as (writer, name):
        return writer.delete(name, base)


def rename(path: str, new_name: str, history: History = no_history) -> None:
    """Rename within a folder. The inode stays, so a writer that has it open loses nothing."""
    if new_name != os.path.basename(new_name) or new_name in ("", ".", "..") or not _is_spellable(new_name):
        raise WriteError(f"{path} cannot be renamed to {new_name!r}: that is not a plain file name.")
    with _writer(path, history) as (writer, name):
        if (found := writer.content(name)) is None:
            raise Conflict(path, None)
        history(path, Event.FOUND, found)
        try:
            writer.folder.move(name, new_name)
        except FileExistsError:
            raise WriteError(f"{writer.folder.path_of(new_name)} already exists.") from None


def recover(folder: str, history: History = no_history, *, private: bool = False) -> None:
    """Finish the writes in a folder that a crash interrupted."""
    with _writer(os.path.join(folder, ""), history, private=private) as (writer, _):
        for side in writer.sides():  # Whatever is left is tried again, this time to report the cause.
            writer.recover(side)


def _require_fit(path: str, size: int) -> None:
    if size > MAX_MEMORY_BYTES:
        raise WriteError(f"{path} would be over the size limit of {describe_size(MAX_MEMORY_BYTES)}.")


@contextmanager
def _writer(
    path: str, history: History, *, private: bool = False, create: bool = False
) -> Iterator[tuple["_Writer", str]]:
    folder_path, name = os.path.split(path)
    if not _is_spellable(path):
        raise WriteError(f"{printable(path)} {Problem.BAD_NAME}.")
    folder_mode = 0o700 if private else 0o777
    try:
        with locked(folder_path, create_mode=folder_mode if create else None) as folder:
            writer = _Writer(folder, history, folder_mode & 0o666)
            for side in writer.sides():
                # One that cannot be finished keeps its files, and must not block the whole folder.
                with suppress(OSError, OwnerNotKept, WriteError):
                    writer.recover(side)
            yield writer, name
    except OwnerNotKept:
        raise WriteError(
            f"{path} belongs to another user or group, and writing it would take it from them. "
            "Run MemoryHub as the user that the agent runs as."
        ) from None
    except OSError as error:
        raise WriteError(f"{path} could not be written: {error.strerror or error}.") from None


class _Writer:
    def __init__(self, folder: Folder, history: History, new_mode: int) -> None:
        self.folder = folder
        self._history = history
        self._new_mode = new_mode

    def content(self, name: str) -> bytes | None:
        with self.folder.opened(name) as descriptor:
            return None if descriptor is None else self.folder.read(name, descriptor, _SIDE_LIMIT)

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
            seen = self._read_settled(name, old)
            data, clean = merge(base or b"", draft, seen)
            if not clean:
                raise Conflict(path, seen)
            if data == seen:
                return Written(seen, changed=False, merged=seen != draft)
            with self._journal(name, old, seen) as side:
                self.folder.create(f"{side}.new", data, like=old)
                self.folder.link(name, f"{side}.old")
                if not self._still_names(name, old):
                    raise Conflict(path, self.content(name))
                self.folder.replace(f"{side}.new", name)
            return self._finish(name, side, old, seen, Written(data, merged=data != draft), event)

    def delete(self, name: str, base: bytes) -> Written:
        with self.folder.opened(name) as old:
            seen = None if old is None else self._read_settled(name, old)
            if old is None or seen != base:
                raise Conflict(self.folder.path_of(name), seen)
            with self._journal(name, old, base) as side:
                if not self._still_names(name, old):
                    raise Conflict(self.folder.path_of(name), self.content(name))
                self.folder.replace(name, f"{side}.old")
            return self._finish(name, side, old, base, Written(None), Event.WRITTEN)

    def append(self, name: str, text: bytes, header: bytes = b"", like: int | None = None) -> None:
        with self.folder.opened(name, os.O_RDWR | os.O_APPEND) as descriptor:
            if descriptor is None:
                if not self._create(name, header + text, like):
                    self.append(name, text, header, like)
                return
            size = os.fstat(descriptor).st_size
            if size == 0:
                text = header + text
            elif not text.startswith(b"\n") and _ends_in_mid_line(descriptor):
                text = b"\n" + text
            append_whole(descriptor, text)

    def require_writable(self, name: str) -> None:
        """A rename would get past a file's mode, and so would root. Its owner still means it."""
        found, path = self.folder.stat(name), self.folder.path_of(name)
        if found and not (found.st_mode & 0o222 and os.access(path, os.W_OK)):
            raise WriteError(f"{path} is read-only.")

    def sides(self) -> list[str]:
        return sorted({match[1] for match in map(_SIDE_FILE.fullmatch, self.folder.names()) if match})

    def recover(self, side: str) -> None:
        # Anyone who can commit can plant these files, so they are checked like other input.
        journal, kept, new = found = [self.folder.stat(f"{side}.{p}") for p in ("journal", "old", "new")]
        if any(part and not modes.S_ISREG(part.st_mode) for part in found):
            return
        if kept is None:
            self._clear(side)
            return
        name, seen = _read_journal(journal and self.content(f"{side}.journal"), kept.st_ino)
        with self.folder.opened(f"{side}.old") as old:
            if old is None or not name:
                return
            if new or self._still_names(name, old):  # The crash came before the file was replaced.
                self._clear(side)
            else:
                self._drain(name, side, old, seen, recovering=True)

    def _read_settled(self, name: str, descriptor: int) -> bytes:
        """Read between two writes of an agent where possible, and keep the result in history."""
        path = self.folder.path_of(name)
        self.require_writable(name)
        for _ in range(20):
            wait_for_writers(descriptor, GRACE_SECONDS / 5)
            seen = self.folder.read(name, descriptor)
            quiet = wait_for_writers(descriptor, 0)
            again = self.folder.read(name, descriptor)
            if quiet and (again == seen or (seen.endswith(b"\n") and again.startswith(seen))):
                break
        self._history(path, Event.FOUND, seen)
        return seen

    def _create(self, name: str, data: bytes, like: int | None = None) -> bool:
        """False if someone else created the file first."""
        new = f"{_new_side()}.new"
        try:
            self.folder.create(new, data, mode=None if like is not None else self._new_mode, like=like)
            self.folder.move(new, name)
        except FileExistsError:
            return False
        finally:
            self.folder.remove(new)
        return True

    @contextmanager
    def _journal(self, name: str, old: int, seen: bytes) -> Iterator[str]:
        side = _new_side()
        try:
            self.folder.create(f"{side}.journal", _journal_of(name, old, seen))
            yield side
        except (OSError, OwnerNotKept, WriteError):
            self._clear(side)
            raise

    def _still_names(self, name: str, descriptor: int) -> bool:
        found = self.folder.stat(name)
        return found is not None and os.path.samestat(found, os.fstat(descriptor))

    def _finish(self, name: str, side: str, old: int, seen: bytes, done: Written, event: Event) -> Written:
        started = time.monotonic()
        try:
            self._history(self.folder.path_of(name), event, done.data)
        finally:
            time.sleep(max(0.0, GRACE_SECONDS - (time.monotonic() - started)))
            late = self._drain(name, side, old, seen)
        return late or done

    def _drain(
        self, name: str, side: str, old: int, seen: bytes, *, recovering: bool = False
    ) -> Written | None:
        """Carry what reached the replaced file into the current one. None if nothing did."""
        quiet = wait_for_writers(old, 0 if recovering else _WRITER_WAIT_SECONDS)
        final = self.folder.read(name, old, _SIDE_LIMIT)
        result = None
        # A writer that is still there may be halfway through a rewrite, or a line.
        if final != seen and (quiet or (is_appended(seen, final) and final.endswith(b"\n"))):
            result = self._carry(name, old, seen, final, recovering=recovering)
        if quiet:
            self._clear(side)
        elif result:  # Its writer is still there: the next write or scan goes on from here.
            self.folder.create(new := f"{_new_side()}.new", _journal_of(name, old, final))
            self.folder.replace(new, f"{side}.journal")
        return result

    def _carry(self, name: str, old: int, seen: bytes, final: bytes, *, recovering: bool) -> Written:
        path = self.folder.path_of(name)
        current = self.content(name)
        displaced = False
        if is_appended(seen, final):
            late = final[len(seen) :]
            # A crash can come after the carry.
            if not (recovering and _occurrences(late, current or b"") > _occurrences(late, seen)):
                self.append(name, late, like=old)
        else:
            data, clean = merge(seen, current or b"", final)
            displaced = not clean
            try:
                if current is None:
                    self.append(name, final, like=old)  # An agent was editing what we deleted: it stays.
                    displaced = False
                else:
                    if displaced:
                        self._history(path, Event.DISPLACED, final)
                        data = end_line(data) + _new_last_lines(seen, final, data)
                    displaced |= self.save(name, data, current, Event.FOUND).displaced
            except Conflict:
                self._history(path, Event.DISPLACED, final)
                displaced = True
        now = self.content(name)
        self._history(path, Event.FOUND, now)
        return Written(now, merged=True, displaced=displaced)

    def _clear(self, side: str) -> None:
        # In this order, so that what a crash leaves is never taken for a replaced file.
        self.folder.remove(f"{side}.old", f"{side}.new", f"{side}.journal")


def _ends_in_mid_line(descriptor: int) -> bool:
    """An append that crosses a page shows in two steps, so an unfinished line gets time to end."""
    for pause in (0, GRACE_SECONDS):
        time.sleep(pause)
        if os.pread(descriptor, 1, max(os.fstat(descriptor).st_size - 1, 0)) in (b"\n", b""):
            return False
    return True


def _new_last_lines(seen: bytes, final: bytes, merged: bytes) -> bytes:
    """Lines that end a clashing rewrite may be appended entries, which must stay on disk."""
    known, present = set(split_lines(end_line(seen))), set(split_lines(end_line(merged)))
    lines = split_lines(end_line(final))
    start = next((n for n in range(len(lines), 0, -1) if lines[n - 1] in known), 0)
    return b"".join(line for line in lines[start:] if line not in present)


def _occurrences(lines: bytes, data: bytes) -> int:
    """How often `data` has these whole lines. Each line gets a newline of its own at both ends."""
    wanted, within = (b"\n%s\n" % text.strip(b"\n").replace(b"\n", b"\n\n") for text in (lines, data))
    return within.count(wanted)


def _is_spellable(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


def _new_side() -> str:
    return f"{SIDE_PREFIX}{secrets.token_hex(6)}"


def _journal_of(name: str, old: int, seen: bytes) -> bytes:
    """It names the replaced file's inode, which a journal that came with a commit cannot know."""
    return b"%d %s\n%s" % (os.fstat(old).st_ino, json.dumps(name).encode(), seen)


def _read_journal(journal: bytes | None, inode: int) -> tuple[str, bytes]:
    """The file's name and what it held. The name is empty for a journal that is not to be trusted."""
    header, _, seen = (journal or b"").partition(b"\n")
    number, _, quoted = header.partition(b" ")
    try:
        name = json.loads(quoted) if number == b"%d" % inode and quoted.startswith(b'"') else ""
    except ValueError:
        return "", b""
    plain = "/" not in name and _is_spellable(name)
    return (
        (name, seen)
        if plain and name.lower().endswith(_RECOVERABLE) and not is_sensitive(name)
        else ("", b"")
    )
