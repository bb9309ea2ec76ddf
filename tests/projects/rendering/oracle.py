"""Block structure as markdown-it-py sees it, and as we do."""

import re

from markdown_it import MarkdownIt

_BLOCK = re.compile(r"<(/?(?:h[1-6]|p|blockquote|pre|hr|ul|ol|li|table|tr|th|td))\b[^>]*>")
_DEFINITION = re.compile(r'<p class="link-definition">.*?</p>')
_REFERENCE = MarkdownIt("commonmark", {"html": False}).enable("table")


def structure(html: str) -> list[str]:
    """Without link definitions, which we show and CommonMark does not."""
    return _BLOCK.findall(_DEFINITION.sub("", html))


def expected_structure(text: str) -> list[str]:
    return structure(_REFERENCE.render(text))
