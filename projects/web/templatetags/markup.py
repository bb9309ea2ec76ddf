"""HTML from Python, for the pieces that a page repeats in each row.

A template takes several times as long for each value, and that would be most of a long list's time.
"""

from collections.abc import Iterable
from html import escape

from django.utils.safestring import SafeString

NOTHING = SafeString("")


def markup(pattern: str, *values: object) -> SafeString:
    """As `format_html`, without its cost for lazy strings. Each value is escaped, unless it is safe."""
    return SafeString(pattern.format(*[v if type(v) is SafeString else escape(str(v)) for v in values]))


def joined(pieces: Iterable[str], separator: str = "") -> SafeString:
    return SafeString(escape(separator).join([p if type(p) is SafeString else escape(p) for p in pieces]))
