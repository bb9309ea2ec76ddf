"""One file to sanitised HTML. Its running time is unbounded, so only a worker calls it."""

from collections.abc import Mapping

import nh3
from markdown import Markdown

from projects.rendering import front_matter
from projects.rendering.blocks import CommonMarkBlocks
from projects.rendering.hidden import MAX_SPANS, STAND_IN, reveal_stand_ins, with_stand_ins
from projects.rendering.links import Links
from projects.rendering.prose import PlainProse

_ALIGN = {"align": {"left", "center", "right"}}
_CLEANER = nh3.Cleaner(
    tags={"h1", "h2", "h3", "h4", "h5", "h6", "p", "blockquote", "pre", "hr", "ul", "ol", "li"}
    | {"table", "thead", "tbody", "tr", "th", "td"}
    | {"a", "br", "code", "del", "em", "input", "span", "strong"},
    attributes={"*": set(), "a": {"href"}, "ol": {"start"}, "input": {"checked"}},
    tag_attribute_values={
        "a": {"rel": {"noopener noreferrer nofollow"}},
        "td": _ALIGN,
        "th": {**_ALIGN, "scope": {"row"}},
    },
    set_tag_attribute_values={"input": {"type": "checkbox", "disabled": "", "aria-label": "Done"}},
    allowed_classes={
        "a": {"topic-link"},
        "li": {"task-list-item"},
        "ol": {"task-list"},
        "p": {"link-definition"},
        "pre": {"front-matter"},
        "span": {"code-info", "link-target"},
        "table": {"front-matter"},
        "ul": {"task-list"},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel=None,
)
_BOM = with_stand_ins("\ufeff")


def to_html(text: str, topics: Mapping[str, str]) -> str | None:
    """None for a file that is mostly not text."""
    text = with_stand_ins(text).replace("\r\n", "\n")
    if text.count(STAND_IN) > MAX_SPANS:
        return None
    # Shown apart, or it would stop the first line from being a heading or front matter.
    mark = f"<p>{_BOM}</p>\n" if text.startswith(_BOM) else ""
    head, body = front_matter.split(text.removeprefix(_BOM))
    return reveal_stand_ins(_CLEANER.clean(mark + head + _parser(topics).convert(body)))


def _parser(topics: Mapping[str, str]) -> Markdown:
    """A new one each time, because the timer can stop a parser in any state."""
    md = Markdown(extensions=["pymdownx.tasklist", Links(topics)])
    md.parser = CommonMarkBlocks(md)
    md.preprocessors.deregister("normalize_whitespace")  # It would turn a Makefile's tabs into spaces.
    md.preprocessors.deregister("html_block")  # Raw HTML stays text.
    md.treeprocessors.register(PlainProse(), "plain-prose", 21)  # After task lists, before "inline".
    return md
