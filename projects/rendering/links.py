"""Which links are clickable: topics that exist, and the web. Every other target is shown as text."""

import re
from collections.abc import Mapping
from html import escape, unescape
from urllib.parse import unquote
from xml.etree.ElementTree import Element, SubElement

import nh3
from markdown import Extension, Markdown
from markdown.treeprocessors import Treeprocessor

from projects.rendering.hidden import STAND_IN
from projects.rendering.inline import CommonMarkInline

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
        md.treeprocessors.register(CommonMarkInline(md, self.topics), "inline", 20)
        md.treeprocessors.register(_Targets(self.topics), "link-targets", -10)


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
        if element.tag == "img":
            element.text = escape(element.get("alt", ""))
        if not len(element) and not (element.text or "").strip():
            element.text = escape(target)
        element.tag, element.attrib = "a", {}
        if not linked and topic in self.topics:
            element.attrib = {"href": self.topics[topic], "class": "topic-link"}
        elif not linked and _is_external(target):
            element.attrib = {"href": target.replace("&", "&amp;"), "rel": "noopener noreferrer nofollow"}
        else:
            element.tag = "span"
        # The model reads a target and a title, so neither may vanish.
        lost = element.tag == "span" or STAND_IN in target or (topic in self.topics and "#" in target)
        notes = [target] if lost and target and target != unescape("".join(element.itertext())) else []
        notes += [f'"{title}"'] if title else []
        if notes:
            SubElement(element, "span", {"class": "link-target"}).text = escape(f" ({' '.join(notes)})")
