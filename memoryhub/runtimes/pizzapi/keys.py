"""The project key, which names a workspace's store."""

import hashlib
import os
import re

from memoryhub.runtimes.pizzapi import JS_SPACE

_UNSAFE = re.compile(r"[^A-Za-z0-9._-]")
KEY_PATTERN = re.compile(r"[A-Za-z0-9._-]+-[0-9a-f]{8}")


def safe_name(name: str) -> str:
    """The runtime replaces UTF-16 units, so a character beyond U+FFFF becomes two."""
    return _UNSAFE.sub(lambda match: "__" if match[0] > "\uffff" else "_", name)


def key_of(root: str) -> str:
    if not root.isascii():
        root = os.fsencode(root).decode("utf-8", "replace")
    name = safe_name(root.rstrip("/").rpartition("/")[2]) or "project"
    return f"{name}-{hashlib.sha256(root.encode()).hexdigest()[:8]}"


def session_root(start: str) -> str:
    """The root of a session started in a folder."""
    start = os.path.realpath(start)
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
    return os.path.expanduser("~/.pizzapi")
