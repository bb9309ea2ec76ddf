"""Kingfisher's rules, made to work on prose. Never use its validator or revocation: they go online."""

import re
from collections.abc import Iterator

from memoryhub.audit.scanner import scanner
from memoryhub.audit.secrets.values import Secret, is_placeholder

# Its time grows faster than its input when matches are dense, so it gets a window at a time.
_WINDOW, _OVERLAP = 32 * 1024, 4 * 1024
_PUNCTUATION = b"()[]{}<>*`'\"|,;!?"
_BLANK = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
# Two patterns, since `re` finds a leading literal quickly.
_FULL_STOP, _COLON = re.compile(rb"\.(?![^\s.])"), re.compile(rb":(?![^\s.])")
# `formats` and `wording` find these, and know more placeholders.
_OURS = ("generic-credential-uri", "curl-auth-header", "curl-auth-user", "private-key")
# Stripe's publishable keys, and the ids of Airtable's bases and Discord's users.
_PUBLIC = re.compile(r"pk_(?:live|test)_|app[A-Za-z0-9]{14}$|\d{17,19}$")


def find(text: str) -> Iterator[Secret]:
    scan = scanner().scan
    # A byte for each character keeps offsets the same, and without NULs nothing passes for UTF-16.
    raw = text.encode("ascii", "replace").replace(b"\0", b" ")
    for data in dict.fromkeys((raw, _blanked(raw))):
        for offset in range(0, max(len(data) - _OVERLAP, 1), _WINDOW - _OVERLAP):
            for finding in scan(data[offset : offset + _WINDOW]):
                name = re.split(r"[./]", finding.rule_id.removeprefix("veles.secrets"))[1:2]
                rule = name[0] if name else finding.rule_id
                if not finding.visible or rule in _OURS:
                    continue
                start, end = (offset + finding.location[edge] for edge in ("start_offset", "end_offset"))
                value = text[start:end]
                if value and not is_placeholder(value) and not _PUBLIC.match(value):
                    yield Secret(start, end, rule.replace("-", " "), True)


def _blanked(raw: bytes) -> bytes:
    """Rules made for code miss a key that a full stop, a bracket or a curly quote follows."""
    # Stops go first, or a blanked colon would pass for the space after one.
    return _COLON.sub(b" ", _FULL_STOP.sub(b" ", raw.translate(_BLANK)))
