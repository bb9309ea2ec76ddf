"""Whether git would keep a memory file from the rest of the team."""

import os
import subprocess
from collections.abc import Iterable

from memoryhub.files.paths import is_within
from memoryhub.runtimes.workspace import Workspace

# Reading the index would start the fsmonitor command that a repository's own configuration names.
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_TIMEOUT_SECONDS = 10


def ignore_warnings(workspace: Workspace, real_paths: Iterable[str]) -> list[str]:
    root = workspace.root
    if root is None or not workspace.is_git:
        return []
    shared = {path for path in real_paths if is_within(path, root) and not workspace.store_at(path)}
    if not shared:
        return []
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
    command = [*_GIT, "--git-dir", ".git", "--work-tree", ".", "check-ignore", "--verbose", "-z", "--stdin"]
    # The "./" keeps a name that starts with a colon from being read as pathspec magic.
    names = b"".join(os.fsencode(f"./{os.path.relpath(path, root)}\0") for path in sorted(shared))
    try:
        done = subprocess.run(
            command, input=names, cwd=root, env=environment, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        done = None
    if done is None or done.returncode not in (0, 1):
        return ["git could not say whether it ignores the memory files. Check with git check-ignore."]
    fields = os.fsdecode(done.stdout).split("\0")
    return [
        f"git ignores {name.removeprefix('./')} ({origin}, line {line}), so the team will not get it. "
        "Change that rule, or use git add --force."
        for origin, line, pattern, name in zip(*(fields[n::4] for n in range(4)), strict=False)
        if not pattern.startswith("!")
    ]
