"""Making other people's text safe to print."""

import re

# Controls, line separators, direction changes, and what has no width. Joiners and emoji selectors stay.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ud800-\udfff"
    "\U000e0000-\U000e01ef]"
)


def visible(text: str) -> str:
    """One line that cannot steer a terminal or hide anything from its reader."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def clipped(text: str, widest: int | None) -> str:
    """With a mark where it is cut, if it is."""
    return f"{text[:widest]}…" if widest and len(text) > widest else text
