"""How the demo's content is described."""

import secrets
import string
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from memoryhub.runtimes.pizzapi.stores import INDEX_HEADER

# Stands for the workspace's absolute path in a file's text.
ROOT = "@ROOT@"


@dataclass(frozen=True)
class Link:
    target: str


@dataclass(frozen=True)
class Project:
    name: str
    about: str  # For its README.
    idle_hours: float  # Since an agent last worked on it.
    files: Mapping[str, str | bytes | Link] = field(default_factory=dict)
    store: Mapping[str, str] = field(default_factory=dict)
    recaps: Sequence[str] = ()  # Oldest first.
    moved_to: str = ""  # Its folder now. Its store and transcripts still go by the old one.
    claude_store: Mapping[str, str] = field(default_factory=dict)
    gemini_store: Mapping[str, str] = field(default_factory=dict)
    earlier_names: Mapping[str, str] = field(default_factory=dict)  # Of files that its last commit moved.


def index(entries: Iterable[str]) -> str:
    """An index as `memory_save` writes it."""
    return INDEX_HEADER + "".join(f"- {entry}\n" for entry in entries)


def lines(text: str) -> list[str]:
    return text.strip().split("\n")


def mingle(*groups: Sequence[str]) -> list[str]:
    """Spread each group evenly through the result, as months of varied work would."""
    placed = [((n + 0.5) / len(group), entry) for group in groups for n, entry in enumerate(group)]
    return [entry for _, entry in sorted(placed)]


def made_up_token() -> str:
    """In GitHub's format, checksum included. Made here so that this source holds nothing like a secret."""
    digits = string.digits + string.ascii_uppercase + string.ascii_lowercase
    body = "".join(secrets.choice(digits) for _ in range(30))
    checksum = zlib.crc32(body.encode())
    return "ghp_" + body + "".join(digits[checksum // 62**place % 62] for place in reversed(range(6)))
