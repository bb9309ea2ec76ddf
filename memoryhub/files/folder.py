"""A folder held open and locked: the system calls behind the safe write."""

import errno
import fcntl
import os
import signal
import stat as modes
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from memoryhub.files.errors import WriteError
from memoryhub.files.source import MAX_MEMORY_BYTES, describe_size, real_path_of

_LOCK_WAIT_SECONDS = 30.0
_LOCK_POLL_SECONDS = 0.01  # Any faster, and waiting threads take the processor from the one that writes.
_POLL_SECONDS = 0.002
_SETTLE_SECONDS = 0.2
WRITER_WAIT_SECONDS = 2.0


class Folder:
    """Names are relative to the open folder, and no call follows a link."""

    def __init__(self, path: str, descriptor: int) -> None:
        self.path = path
        self._descriptor = descriptor

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, name)

    def names(self) -> list[str]:
        return os.listdir(self._descriptor)

    def stat(self, name: str) -> os.stat_result | None:
        try:
            return os.stat(name, dir_fd=self._descriptor, follow_symlinks=False)
        except FileNotFoundError:
            return None

    @contextmanager
    def opened(self, name: str, flags: int = os.O_RDONLY) -> Iterator[int | None]:
        """A descriptor for a regular file, or None if there is no such name."""
        try:
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self._descriptor)
        except FileNotFoundError:
            yield None
            return
        try:
            if not modes.S_ISREG(os.fstat(descriptor).st_mode):
                raise WriteError(f"{self.path_of(name)} is not a regular file.")
            yield descriptor
        finally:
            os.close(descriptor)

    def read(self, name: str, descriptor: int, limit: int = MAX_MEMORY_BYTES) -> bytes:
        if os.fstat(descriptor).st_size > limit:
            raise WriteError(f"{self.path_of(name)} is over the size limit of {describe_size(limit)}.")
        return os.pread(descriptor, limit, 0)

    def read_settled(self, name: str, descriptor: int, limit: int = MAX_MEMORY_BYTES) -> tuple[bytes, bool]:
        """Read between two writes of an agent. False if it kept the file open, and may be halfway."""
        started = time.monotonic()
        while True:
            seen = self.read(name, descriptor, limit)
            is_ended = seen.endswith(b"\n")
            if not _has_writer(descriptor):
                again = self.read(name, descriptor, limit)
                if again == seen or (is_ended and again.startswith(seen)):
                    return seen, True
            # An append that crosses a page shows in two steps, so an unfinished line gets longer to end.
            if time.monotonic() - started > (_SETTLE_SECONDS if is_ended else WRITER_WAIT_SECONDS):
                return seen, False
            time.sleep(_POLL_SECONDS)

    def create(self, name: str, data: bytes, *, mode: int | None = None, like: int | None = None) -> None:
        """Write a new file to stable storage.

        It takes the owner and mode of the open file `like`, or else `mode` and the folder's owner.
        With neither, it is private to this user.
        """
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
        descriptor = os.open(name, flags, mode or 0o600, dir_fd=self._descriptor)
        with open(descriptor, "wb") as stream:
            if like is not None:
                _copy_identity(like, descriptor)
            elif mode is not None:
                # An agent cannot read a private file of ours; a shared one does no harm.
                _give_to_owner(descriptor, self._descriptor, required=not mode & 0o044)
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)

    def link(self, name: str, new_name: str) -> bool:
        """Give a file a second name. False where the file system has no hard links."""
        folder = self._descriptor
        try:
            os.link(name, new_name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
        except OSError as error:
            if error.errno in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
                return False
            raise
        return True

    def replace(self, name: str, target: str) -> None:
        os.replace(name, target, src_dir_fd=self._descriptor, dst_dir_fd=self._descriptor)
        self.sync()

    def move(self, name: str, target: str) -> None:
        """Rename, raising `FileExistsError` rather than overwriting."""
        if self.link(name, target):
            self.remove(name)
            self.sync()
        elif self.stat(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        else:
            self.replace(name, target)

    def remove(self, *names: str) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=self._descriptor)

    def sync(self) -> None:
        with suppress(OSError):  # Some file systems cannot sync a folder.
            os.fsync(self._descriptor)


class OwnerNotKept(Exception):
    """The file would belong to another user than the agent that writes it."""


def is_spellable(path: str) -> bool:
    try:
        return b"\0" not in os.fsencode(path)
    except UnicodeEncodeError:
        return False


@contextmanager
def locked(path: str, *, create_mode: int | None = None) -> Iterator[Folder]:
    """Lock the folder itself, which binds every MemoryHub process and leaves no lock file."""
    descriptor = _open_folder(path, create_mode)
    try:
        if not _take_lock(descriptor):
            raise WriteError(f"Another process has kept {path} locked. Try again.")
        yield Folder(path, descriptor)
    finally:
        os.close(descriptor)


def _take_lock(descriptor: int) -> bool:
    """Waiters do not queue, so in a crowd one can be passed many times. It gives up once no write is made."""
    started = moved = time.monotonic()
    stamp = None
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        now = time.monotonic()
        if (latest := os.fstat(descriptor).st_mtime_ns) != stamp:
            stamp, moved = latest, now
        if now - moved > _LOCK_WAIT_SECONDS or now - started > 10 * _LOCK_WAIT_SECONDS:
            return False
        time.sleep(_LOCK_POLL_SECONDS)


def is_locked(path: str) -> bool:
    """Whether a writer is at work in the folder now, so that its side files are no sign of a crash."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False


def append_whole(descriptor: int, data: bytes) -> None:
    """Append all of `data` or none: the next entry would be joined to half a line."""
    written = 0
    try:
        while written < len(data):  # A short write means a full disk, which the next call reports.
            written += os.write(descriptor, data[written:])
    except OSError:
        start = os.fstat(descriptor).st_size - written
        if written and start >= 0 and os.pread(descriptor, written + 1, start) == data[:written]:
            os.ftruncate(descriptor, start)
        raise
    os.fsync(descriptor)


def wait_for_writers(descriptor: int, seconds: float) -> bool:
    """Wait until no process has the file open for writing. False if one still has."""
    deadline = time.monotonic() + seconds
    while _has_writer(descriptor):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def _has_writer(descriptor: int) -> bool:
    """Linux refuses a read lease while a writer exists. Elsewhere only the grace period protects."""
    if sys.platform == "linux":
        try:
            # A writer that arrives during the lease raises a signal; the default one would kill us.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            # NFS gives this answer to every request, so there it means nothing.
            return error.errno == errno.EAGAIN and not _is_remote(descriptor)
    return False


def _is_remote(descriptor: int) -> bool:
    device = os.fstat(descriptor).st_dev
    with suppress(OSError), open("/proc/self/mountinfo", errors="replace") as mounts:
        for mount in mounts:
            if mount.split()[2] == f"{os.major(device)}:{os.minor(device)}":
                return mount.partition(" - ")[2].startswith(("nfs", "cifs", "smb"))
    return False


def _open_folder(path: str, create_mode: int | None) -> int:
    flags = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    try:
        descriptor = os.open(path, flags)
    except FileNotFoundError:
        if create_mode is None:
            raise
        parent = _open_folder(os.path.dirname(path), create_mode)
        try:
            name = os.path.basename(path)
            with suppress(FileExistsError):
                os.mkdir(name, create_mode, dir_fd=parent)
            descriptor = os.open(name, flags, dir_fd=parent)
            try:
                _give_to_owner(descriptor, parent, required=not create_mode & 0o044)
            except OwnerNotKept:
                os.close(descriptor)
                os.rmdir(name, dir_fd=parent)
                raise
        finally:
            os.close(parent)
    real = real_path_of(descriptor, path)
    if real != path and (sys.platform != "darwin" or real.casefold() != path.casefold()):
        os.close(descriptor)
        raise WriteError(f"{path} turned into a link while it was being written.")
    return descriptor


def _give_to_owner(descriptor: int, model: int, *, required: bool) -> None:
    wanted = os.fstat(model)
    if os.fstat(descriptor).st_uid != wanted.st_uid:
        try:
            os.fchown(descriptor, wanted.st_uid, wanted.st_gid)
        except PermissionError:
            if required:
                raise OwnerNotKept from None


def _copy_identity(old: int, new: int) -> None:
    wanted, found = os.fstat(old), os.fstat(new)
    if (found.st_uid, found.st_gid) != (wanted.st_uid, wanted.st_gid):
        try:
            os.fchown(new, wanted.st_uid, wanted.st_gid)
        except PermissionError:
            raise OwnerNotKept from None
    os.fchmod(new, modes.S_IMODE(wanted.st_mode))
    if sys.platform == "linux":  # Access lists are stored as attributes.
        with suppress(OSError):
            for name in os.listxattr(old):
                with suppress(OSError):
                    os.setxattr(new, name, os.getxattr(old, name))
