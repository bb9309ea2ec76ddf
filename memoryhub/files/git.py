"""What MemoryHub needs to know of git."""

import os
import re
import subprocess
from difflib import diff_bytes, unified_diff

from memoryhub.files.errors import HubError, Unreadable
from memoryhub.files.merge import split_lines
from memoryhub.files.paths import ancestors, printable
from memoryhub.files.source import Source, is_file, stat_or_none

_POINTER_BYTES = 4096
_CONFIG_BYTES = 256 * 1024
_REMOTE = re.compile(r'^\s*\[remote "([^"\n]*)"\][^[]*?^\s*url\s*=\s*"?([^"\r\n]*)', re.M | re.I)
# After a remote helper's prefix. A path with an @ or a colon may be the rest of a password.
_ADDRESS = re.compile(
    r"(?:[\w+.-]+::)?(?:[\w+.-]+://(?:.*@)?([\w.-]+)(?::\d*)?/|(?:.*@)?([\w.-]+):(?!//))"
    r"([^?#\s@:]+)(?:[?#]|\s*$|\s+[#;])"
)


def is_git_root(source: Source, folder: str) -> bool:
    """Without starting git. In a worktree or submodule, `.git` is a file."""
    marker = stat_or_none(source, os.path.join(folder, ".git"))
    return marker is not None and (marker.is_file or is_file(source, os.path.join(folder, ".git/HEAD")))


def enclosing_git_root(source: Source, folder: str) -> str | None:
    return next((above for above in ancestors(folder) if is_git_root(source, above)), None)


def committed(root: str, relative: str) -> bytes | None:
    """A file as the current commit has it; None if it is not in that commit."""
    if "\n" in relative:
        raise HubError("git cannot be asked about a name with a line break in it.")
    header, body = _cat_file(root, f"HEAD:{relative}")
    return body if re.fullmatch(rb"\w+ blob \d+", header) else None


def head_commit(root: str) -> tuple[str, str] | None:
    """The current commit's id, and its author as `Name <address>`; None before the first."""
    header, body = _cat_file(root, "HEAD")
    commit, author = re.fullmatch(rb"(\w+) commit \d+", header), re.search(rb"^author (.*>)", body, re.M)
    return (commit[1].decode(), author[1].decode(errors="replace")) if commit and author else None


def _cat_file(root: str, name: str) -> tuple[bytes, bytes]:
    """`cat-file` runs no hook, filter or helper that a repository's own configuration could name."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "LC_ALL": "C"}
    command = ["git", "--git-dir", os.path.join(root, ".git"), "cat-file", "--batch"]
    try:
        done = subprocess.run(
            command, input=os.fsencode(f"{name}\n"), capture_output=True, timeout=10, env=environment
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HubError(f"git could not be run: {error}") from None
    if done.returncode:
        raise HubError(f"git could not read {root}: {done.stderr.decode(errors='replace').strip()[:200]}")
    header, _, body = done.stdout.partition(b"\n")
    return header, body[:-1]


def patch(relative: str, before: bytes | None, after: bytes | None) -> bytes:
    """A change to one file, in the form that `git apply` takes. None stands for no file."""
    if before == after:
        return b""
    old, new = _quoted(f"a/{relative}"), _quoted(f"b/{relative}")
    lines = [b"diff --git %s %s\n" % (old, new)]
    if before is None:
        old = b"/dev/null"
        lines.append(b"new file mode 100644\n")
    if after is None:
        new = b"/dev/null"
        lines.append(b"deleted file mode 100644\n")
    for line in diff_bytes(unified_diff, split_lines(before or b""), split_lines(after or b""), old, new):
        lines.append(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n")
    return b"".join(lines)


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = b"".join(
        b"%c" % byte if 32 < byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in raw
    )
    return raw if escaped == raw else b'"%s"' % escaped


def shared_git_folder(source: Source, root: str) -> str:
    """The git folder that a repository's worktrees share. A submodule's is its own."""
    marker = os.path.join(root, ".git")
    try:
        pointer = os.fsdecode(source.read(marker, _POINTER_BYTES).data)
    except Unreadable:
        return source.resolve(marker)
    git_dir = source.resolve(os.path.join(root, pointer.removeprefix("gitdir:").strip()))
    above = os.path.dirname(git_dir)
    return os.path.dirname(above) if os.path.basename(above) == "worktrees" else git_dir


def remote_of(source: Source, root: str) -> str:
    """Origin, or else the first remote, as `host/path`: without credentials, and alike over SSH and HTTPS."""
    try:
        config = source.read(os.path.join(shared_git_folder(source, root), "config"), _CONFIG_BYTES).data
    except Unreadable:
        return ""
    urls = dict(_REMOTE.findall(printable(config.decode(errors="replace"))))
    address = _ADDRESS.match(urls.get("origin") or next(iter(urls.values()), ""))
    if address is None:  # A folder on this machine, which says nothing of another's.
        return ""
    return f"{address[1] or address[2]}/{address[3].strip('/').removesuffix('.git')}".lower()[:500]
