"""The folder whose key names a session's store, and the home that holds it."""

import os

from memoryhub.files.text import JS_SPACE
from memoryhub.files.typed_paths import real_spelling, user_home


def session_root(start: str) -> str:
    """The root of a session started in a folder."""
    start = real_spelling(start)
    return git_root(start) or start


def git_root(start: str) -> str:
    """Like the runtime it asks git, and takes any failure for no repository."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "rev-parse", "--show-toplevel"], cwd=start, capture_output=True, check=True, timeout=10
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout).strip(JS_SPACE)


def default_home() -> str:
    return os.path.join(user_home(), ".pizzapi")
