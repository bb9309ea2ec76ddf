"""Untrusted Markdown as safe HTML that hides nothing the model reads. Knows nothing of Django."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType

from projects.rendering import pool
from projects.rendering.hidden import visible_html

__all__ = ["Rendered", "render", "visible_html"]

# Longer text would use up its CPU time and fall back anyway.
MAX_CHARS = 512 * 1024


@dataclass(frozen=True)
class Rendered:
    html: str
    plain: bool = False  # The text was too long or too slow for Markdown, and is shown as written.


def render(text: str, topics: Mapping[str, str] = MappingProxyType({})) -> Rendered:
    """`topics` maps a file name such as "auth.md" to its URL."""
    try:
        html = _converted(text, frozenset(topics.items())) if len(text) <= MAX_CHARS else None
    except pool.Unavailable:
        html = None
    if html is None:
        # A browser drops the first newline of a <pre>.
        lead = "\n" if text.startswith(("\n", "\r\n")) else ""
        return Rendered(f'<pre class="plain">{lead}{visible_html(text)}</pre>', plain=True)
    return Rendered(html)


@lru_cache(maxsize=32)
def _converted(text: str, topics: frozenset[tuple[str, str]]) -> str | None:
    """Hostile text is remembered, so it costs once. A worker's failure raises, so it is not."""
    return pool.convert(text, dict(topics))
