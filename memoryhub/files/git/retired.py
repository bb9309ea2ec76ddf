"""Released functions that MemoryHub no longer calls. `memoryhub.aliases` keeps them at their old paths."""

import os
from difflib import diff_bytes, unified_diff

from memoryhub.files.git.repository import Repository
from memoryhub.files.merge import split_lines


def committed(root: str, relative: str) -> bytes | None:
    """A file as the current commit has it; None if it is not in that commit."""
    repository = Repository(root)
    entry = repository.committed([relative]).get(os.path.normpath(relative))
    return repository.blob(entry.id) if entry and entry.kind == "blob" else None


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
