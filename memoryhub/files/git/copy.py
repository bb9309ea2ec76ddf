"""The hub's copy of a remote: commits and folders, and only those files that were asked for.

It is a cache. Whatever it lacks is fetched again, so it can be deleted at any time.
"""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from memoryhub.files.git.repository import Committed, Repository
from memoryhub.files.git.running import GitError, run
from memoryhub.files.git.server import Fault, Server, ServerError

OWN_BRANCHES = "memoryhub/"
_FIRST_DEPTH = 100  # Commits, to learn who last changed each file.
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none")
_CONFIG = """[core]
repositoryformatversion = 1
bare = true
autocrlf = false
eol = lf
attributesfile = {nowhere}
[extensions]
objectformat = {hash_name}
"""


class Copy(Repository):
    """Whatever reaches the server can raise `ServerError`."""

    def __init__(self, folder: Path, server: Server) -> None:
        super().__init__(str(folder))
        self._git_dir = folder / ".git"
        self._server = server

    @property
    def exists(self) -> bool:
        return (self._git_dir / "HEAD").exists()

    @property
    def tells_its_past(self) -> bool:
        """As far back as it goes, since it fetches the files that it lacks."""
        return True

    def discard(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def branches(self) -> dict[str, str]:
        """The server's, each with its commit. It transfers no file."""
        listed = self._server.ask("/", "ls-remote", "--heads", "origin")
        return {
            name: commit for commit, name in re.findall(r"^(\w+)\trefs/heads/(.+)$", listed, re.MULTILINE)
        }

    def default_branch(self) -> str:
        """Empty if the server names none."""
        listed = self._server.ask("/", "ls-remote", "--symref", "origin", "HEAD")
        return next(iter(re.findall(r"^ref: refs/heads/(.+)\tHEAD$", listed, re.MULTILINE)), "")

    def has(self, commit: str) -> bool:
        asked = ("rev-parse", "--verify", "--quiet", f"{commit}^{{tree}}")
        return bool(commit and self.exists and run(self.root, *asked, allowed=(0, 1)))

    def fetch(self, commit: str, *, keep_as: str = "followed") -> None:
        """With its history, as far back as the copy's own goes."""
        wanted = ("origin", f"+{commit}:refs/heads/{keep_as}")
        with self._turn():
            if not self.exists:
                self._create("sha1" if len(commit) == 40 else "sha256")
            if (self._git_dir / "shallow").exists() or any((self._git_dir / "refs/heads").iterdir()):
                self._server.transfer(self.root, *_FETCH, *wanted)
            # From a server that sends every file regardless, the history would cost more than it tells.
            elif "filtering not" not in self._server.transfer(self.root, *_FETCH, "--depth=1", *wanted):
                self._server.transfer(self.root, *_FETCH, f"--depth={_FIRST_DEPTH}", *wanted)

    def is_gone(self, commit: str) -> bool:
        """Fetches it if need be. Some servers refuse any commit that is no branch's last, gone or not."""
        try:
            if not self.has(commit):
                self.fetch(commit)
        except ServerError as error:
            if error.fault is not Fault.FAILED:
                raise
            return "not our ref" in str(error)
        return False

    def deepen(self, commit: str) -> None:
        """Fetch all of its history."""
        with self._turn():
            if (self._git_dir / "shallow").exists():
                self._server.transfer(self.root, *_FETCH, "--unshallow", "origin", commit)

    def fetch_blobs(self, blobs: Collection[str]) -> None:
        asked = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin")
        with self._turn():
            self._server.transfer(self.root, *asked, given="".join(f"{blob}\n" for blob in blobs).encode())

    def everything_in(self, commit: str) -> dict[str, Committed]:
        if not self.has(commit):
            self.fetch(commit)
        return super().everything_in(commit)

    def push(self, commit: str, branch: str) -> None:
        """Never with force, so the server refuses it if it would drop anyone's commit."""
        self._push("origin", f"{commit}:{_own(branch)}")

    def delete_branch(self, branch: str, commit: str) -> None:
        """Only if it is still at this commit."""
        self._push(f"--force-with-lease={_own(branch)}:{commit}", "origin", f":{_own(branch)}")

    def _push(self, *arguments: str) -> None:
        self._server.transfer(self.root, "push", "--quiet", "--no-thin", "--no-verify", *arguments)

    def _create(self, hash_name: str) -> None:
        self.discard()
        with TemporaryDirectory(dir=os.path.dirname(self.root), prefix=".new-") as folder:
            git_dir = Path(folder, "copy/.git")
            (git_dir / "refs/heads").mkdir(parents=True)
            (git_dir / "objects").mkdir()
            (git_dir / "config").write_text(_CONFIG.format(nowhere=os.devnull, hash_name=hash_name))
            (git_dir / "HEAD").write_text("ref: refs/heads/followed\n")
            git_dir.parent.rename(self.root)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A page and a worker may both fetch. Any lock of git's that is found then is a killed process's."""
        deadline = time.monotonic() + self._server.seconds
        try:
            os.makedirs(os.path.dirname(self.root), exist_ok=True)
            with open(f"{self.root}.lock", "w") as lock:
                while not _took(lock.fileno()):
                    if time.monotonic() > deadline:
                        raise ServerError(
                            Fault.SILENT, "Another fetch of this repository is still under way."
                        )
                    time.sleep(0.05)
                for stale in (*self._git_dir.glob("*.lock"), *self._git_dir.glob("refs/heads/*.lock")):
                    stale.unlink()
                yield
        except OSError as error:
            raise GitError(f"The hub's copy in {self.root} cannot be written: {error.strerror}.") from None


def _took(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _own(branch: str) -> str:
    if not branch.startswith(OWN_BRANCHES):
        raise GitError(f"MemoryHub pushes only to branches under {OWN_BRANCHES}.")
    return f"refs/heads/{branch}"
