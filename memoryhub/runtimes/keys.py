"""A project's key. MemoryHub names every project as PizzaPi names its store."""

import hashlib
import os
import re

_UNSAFE = re.compile(r"[^A-Za-z0-9._-]")


KEY_PATTERN = re.compile(r"[A-Za-z0-9._-]+-[0-9a-f]{8}")


def safe_name(name: str) -> str:
    """PizzaPi replaces UTF-16 units, so a character beyond U+FFFF becomes two."""
    return _UNSAFE.sub(lambda match: "__" if match[0] > "\uffff" else "_", name)


def key_of(root: str) -> str:
    if not root.isascii():
        root = os.fsencode(root).decode("utf-8", "replace")
    name = safe_name(root.rstrip("/").rpartition("/")[2]) or "project"
    return f"{name}-{hashlib.sha256(root.encode()).hexdigest()[:8]}"
