"""What reached a file after it was replaced, and how much of that its successor still lacks."""

import re
from collections import Counter

from memoryhub.files.merge import ENTRY_STARTS, end_line, split_lines

_BEFORE_AN_ENTRY = re.compile(rb"(?<=[^\n]\n)(?=%s)" % b"|".join(map(re.escape, ENTRY_STARTS)))


def appended_entries(seen: bytes, final: bytes, now: bytes) -> bytes:
    """Without a newline that only ends the last line of `seen`, if the successor needs none."""
    late = final[len(seen) :]
    return late.removeprefix(b"\n") if seen != end_line(seen) and now == end_line(now) else late


def still_lacking(entries: bytes, before: bytes, now: bytes) -> bytes:
    """Those of `entries` that a file has not gained between `before` and `now`."""
    if now.startswith(before + entries):
        return b""
    gained, lacking = _counted(now) - _counted(before), []
    for entry in _BEFORE_AN_ENTRY.split(entries):
        lines = _counted(entry)
        if all(gained[line] >= count for line, count in lines.items()):
            gained.subtract(lines)
        else:
            lacking.append(entry)
    return b"".join(lacking)


def is_overwritten(seen: bytes, written: bytes, now: bytes) -> bool:
    """Whether more than appends has followed a change from `seen` to `written`."""
    if not now.startswith(written):
        return True
    removed = _counted(seen) - _counted(written)
    return bool(removed & _counted(now[len(written) :]))


def new_last_lines(seen: bytes, final: bytes, merged: bytes) -> bytes:
    """Lines that end a clashing rewrite may be appended entries, which must stay on disk."""
    known, present = set(split_lines(end_line(seen))), set(split_lines(end_line(merged)))
    lines = split_lines(end_line(final))
    start = next((n for n in range(len(lines), 0, -1) if lines[n - 1] in known), 0)
    return b"".join(line for line in lines[start:] if line not in present)


def _counted(data: bytes) -> Counter[bytes]:
    """Blank lines are left out: they tell no entry from another."""
    return Counter(filter(bytes.strip, data.split(b"\n")))
