"""Which findings are one group. One decision must be right for all of its members."""

import hashlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from projects.models.findings import Finding

# Their fingerprints hold the offending text, so they mean the same in anyone's store.
ABOUT_TEXT = ("conflict-markers", "hidden-text", "prompt-breakout", "suspicious-instruction")
_UPKEEP_OF_A_FILE = ("dead-link", "duplicate-entry")
_UPKEEP_OF_A_STORE = ("unlinked-topic",)


def cause_of(finding: "Finding", address: str) -> str:
    """`address` is its checkout's, which the clones of a repository share. A migration calls this too."""
    area = finding.name.partition("/")[0]
    parts: tuple[object, ...]
    if finding.secret_hash:
        parts = (finding.secret_hash,)
    elif finding.rule in _UPKEEP_OF_A_STORE:
        parts = (finding.checkout_id, area)
    elif finding.rule in _UPKEEP_OF_A_FILE:
        parts = (finding.checkout_id, finding.name)
    elif finding.rule in ABOUT_TEXT or (area == "workspace" and finding.rule != "secret"):
        parts = (address, finding.fingerprint, finding.exposed or "")
    else:  # A person's own file, or a secret whose value is not known, only looks like that of another clone.
        parts = (finding.checkout_id, finding.fingerprint)
    return hashlib.sha256(ascii((finding.rule, *parts)).encode()).hexdigest()[:24]
