"""Block structure and wording as markdown-it-py sees them, and as we do."""

import re
from html import unescape

from markdown_it import MarkdownIt

_BLOCK = re.compile(r"<(/?(?:h[1-6]|p|blockquote|pre|hr|ul|ol|li|table|tr|th|td))\b[^>]*>")
_DEFINITION = re.compile(r'<p class="link-definition">.*?</p>')
_REFERENCE = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_NOTE = re.compile(r'<span class="(?:link-target|code-info)">.*?</span>', re.DOTALL)
_OTHER_TAG = re.compile(r"<(?!/?(?:em|strong|code)>)[^>]*>")


def structure(html: str) -> list[str]:
    """Without link definitions, which we show and CommonMark does not."""
    return _BLOCK.findall(_DEFINITION.sub("", html))


def expected_structure(text: str) -> list[str]:
    return structure(_REFERENCE.render(text))


def wording(html: str) -> str:
    """The text with its emphasis and code spans, without the notes that we add."""
    return " ".join(unescape(_OTHER_TAG.sub("", _NOTE.sub("", _DEFINITION.sub("", html)))).split())


def expected_wording(text: str) -> str:
    return wording(_REFERENCE.render(text))
