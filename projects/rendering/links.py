"""Which links are clickable: topics that exist, and the web. Every other target is shown as text."""

import re
from collections.abc import Mapping
from html import escape
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement

import nh3
from markdown import Extension, Markdown
from markdown.inlinepatterns import (
    IMAGE_LINK_RE,
    LINK_RE,
    ImageInlineProcessor,
    InlineProcessor,
    LinkInlineProcessor,
)
from markdown.treeprocessors import Treeprocessor
from markdown.util import AtomicString

from memoryhub.markdown.links import Form, links_in
from projects.rendering.hidden import STAND_IN

_MENTION = r"\([Ss]ee [^\s()]{1,260}\)|\[\[[^\[\]\n]{1,512}\]\]"
_EXTERNAL = re.compile(r"https?://|mailto:", re.IGNORECASE)

_URL_CHECK = nh3.Cleaner(tags={"a"})


def _is_external(target: str) -> bool:
    if not _EXTERNAL.match(target) or STAND_IN in target:
        return False
    # The sanitiser silently drops a URL that it cannot parse, such as http://localhost:PORT.
    return "href=" in _URL_CHECK.clean(f'<a href="{escape(target)}"></a>')


class Links(Extension):
    def __init__(self, topics: Mapping[str, str]) -> None:
        super().__init__()
        self.topics = topics

    def extendMarkdown(self, md: Markdown) -> None:
        # After code spans and escapes; before ordinary links and emphasis, which would split a name.
        md.inlinePatterns.register(_Mentions(self.topics), "topic-mentions", 175)
        md.inlinePatterns.register(_Link(LINK_RE, md), "link", 160)
        md.inlinePatterns.register(_Image(IMAGE_LINK_RE, md), "image_link", 150)
        # Last, when escapes in targets have been resolved.
        md.treeprocessors.register(_Targets(self.topics), "link-targets", -10)


class _Link(LinkInlineProcessor):
    def getLink(self, data: str, index: int) -> tuple[str, str | None, int, bool]:
        # After a stray quote the library accepts a target that never closes, and loses a character of it.
        target, title, end, found = super().getLink(data, index)
        return target, title, end, found and end > index and data[end - 1] == ")"


class _Image(_Link, ImageInlineProcessor):
    pass


class _Mentions(InlineProcessor):
    """`(see auth.md)` and `[[auth]]`, read as the audit reads them."""

    def __init__(self, topics: Mapping[str, str]) -> None:
        super().__init__(_MENTION)
        self.topics = topics

    def handleMatch(  # type: ignore[override]
        self, m: re.Match[str], data: str
    ) -> tuple[Element, int, int] | tuple[None, None, None]:
        link = next(links_in(m[0]), None)
        if not link or link.form not in (Form.SEE, Form.WIKI) or link.topic not in self.topics:
            return None, None, None
        start, end = (m.start() + link.start, m.start() + link.end) if link.form is Form.SEE else m.span()
        anchor = Element("a", {"topic": link.topic})
        anchor.text = AtomicString(data[start:end])
        return anchor, start, end


class _Targets(Treeprocessor):
    def __init__(self, topics: Mapping[str, str]) -> None:
        super().__init__()
        self.topics = topics

    def run(self, root: Element) -> None:
        self._visit(root, linked=False)

    def _visit(self, parent: Element, *, linked: bool) -> None:
        for element in list(parent):
            if element.tag in ("a", "img"):
                self._link(element, linked=linked)
            elif element.tag == "code" and parent.tag != "pre" and not linked:
                self._code(element)
            self._visit(element, linked=linked or element.tag == "a")

    def _code(self, element: Element) -> None:
        # The parser has already escaped a code span's text.
        url = self.topics.get((element.text or "").replace("&amp;", "&").removeprefix("./"))
        if url:
            SubElement(element, "code").text = element.text
            element.tag, element.text, element.attrib = "a", None, {"href": url, "class": "topic-link"}

    def _link(self, element: Element, *, linked: bool) -> None:
        target = element.get("href") or element.get("src") or ""
        topic = element.get("topic") or unquote(target.removeprefix("./").partition("#")[0])
        title = element.get("title")
        element.text = element.get("alt", element.text)
        if not len(element) and not (element.text or "").strip():
            element.text = target
        element.tag, element.attrib = "a", {}
        if not linked and topic in self.topics:
            element.attrib = {"href": self.topics[topic], "class": "topic-link"}
        elif not linked and _is_external(target):
            element.attrib = {"href": target, "rel": "noopener noreferrer nofollow"}
        else:
            element.tag = "span"
        # The model reads a target and a title, so neither may vanish.
        lost = element.tag == "span" or STAND_IN in target or (topic in self.topics and "#" in target)
        notes = [target] if lost and target and target != "".join(element.itertext()) else []
        notes += [f'"{title}"'] if title else []
        if notes:
            SubElement(element, "span", {"class": "link-target"}).text = f" ({' '.join(notes)})"
