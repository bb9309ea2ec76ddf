"""Running git on a repository that anyone may have configured."""

import os
import subprocess
from collections.abc import Container, Iterable, Mapping
from typing import IO

from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable

TIMEOUT_SECONDS = 10.0
# They are the user's own. Any other GIT_ variable could point git at another repository.
_INHERITED = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Reading the index would start the fsmonitor command that a repository names.
_SETTINGS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")


class GitError(HubError):
    pass


def plain_environment() -> dict[str, str]:
    inherited = {n: v for n, v in os.environ.items() if n in _INHERITED or not n.startswith("GIT_")}
    return inherited | _ENVIRONMENT


def run(
    root: str,
    *arguments: str,
    given: bytes = b"",
    allowed: Container[int] = (0,),
    git_dir: str | None = ".git",
    environment: Mapping[str, str] | None = None,
    into: IO[bytes] | None = None,
) -> bytes:
    """What git prints. A command that converts or compares files could start a filter: use a `Scratch`."""
    # Only where git has to find the repository does it check who owns it.
    place = [f"--git-dir={git_dir}", "--work-tree=."] if git_dir else []
    try:
        done = subprocess.run(
            ["git", *_SETTINGS, *place, *arguments],
            input=given,
            cwd=root,
            env={**plain_environment(), **(environment or {})},
            stdout=into or subprocess.PIPE,
            stderr=subprocess.PIPE,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"git gave no answer in {root} within {TIMEOUT_SECONDS:g} seconds.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be run: {error}") from None
    if done.returncode not in allowed:
        cause = " ".join(done.stderr.decode(errors="replace").split())[:200]
        raise GitError(printable(f"git could not read {root}: {cause}"))
    return done.stdout or b""


def records(output: bytes) -> list[str]:
    """Of a command that was given -z."""
    return os.fsdecode(output).split("\0")[:-1]


def as_records(lines: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(f"{line}\0") for line in lines)


def literally(names: Iterable[str]) -> list[str]:
    """As the last arguments of a command, where none can be taken for an option or a pattern."""
    return ["--", *(f":(literal){name}" for name in names)]
