"""What is inside a line, by CommonMark's rules.

Python-Markdown's own patterns take the stars of `report_*.json` for emphasis, so markdown-it reads each
block's text, and its tokens become elements of the tree.
"""

import re
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from markdown import Markdown
from markdown.treeprocessors import Treeprocessor
from markdown.util import AtomicString
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference, unescapeAll
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memoryhub.markdown.links import Form, links_in
from projects.rendering.hidden import has_hidden, with_stand_ins

_MENTION = re.compile(r"\([Ss]ee [^\s()]{1,260}\)|\[\[[^\[\]\n]{1,512}\]\]")
_ADDRESS_START = r"(?<![^\W_])(?i:https?://|www\.)"
# Brackets count only in pairs, and the punctuation at its end belongs to the sentence.
_ADDRESS = re.compile(
    rf"""<(?P<bracketed>(?i:https?://|mailto:)[^\s<>]+)>
       | {_ADDRESS_START}(?=\w)
         (?:[^\s<>()\[\]`"\\*|\u2018-\u201f\u3000-\u303f\uff00-\uff65]|\([^\s<>()\[\]`]*\))+(?<![.,:;!?'_~])""",
    re.VERBOSE,
)
_NEXT_MARKUP = re.compile(rf"[\n\\`*_~\[\]!<&]|\([Ss]ee |{_ADDRESS_START}")
_BETWEEN_STAND_INS = re.compile("[^\ufdd0\ufdd1]+")
_TAGS = {"s": "del"}


class _Parser(MarkdownIt):
    """Leaves each target as it is written. `links` decides which are clickable."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


def _text(state: StateInline, silent: bool) -> bool:
    """As the library's rule, but it also stops where a mention or an address may start."""
    markup = _NEXT_MARKUP.search(state.src, state.pos, state.posMax)
    end = markup.start() if markup else state.posMax
    if end == state.pos:
        return False
    if not silent:
        state.pending += state.src[state.pos : end]
    state.pos = end
    return True


def _mention(state: StateInline, silent: bool) -> bool:
    """`(see auth.md)` and `[[auth]]`, read as the audit reads them."""
    found = None if silent else _MENTION.match(state.src, state.pos, state.posMax)
    link = next(links_in(found[0]), None) if found else None
    if not (found and link and link.form in (Form.SEE, Form.WIKI) and link.topic in state.env["topics"]):
        return False
    start, end = (link.start, link.end) if link.form is Form.SEE else (0, len(found[0]))
    state.pending += found[0][:start]
    _push_link(state, found[0][start:end], topic=link.topic)
    state.pos += end
    return True


def _address(state: StateInline, silent: bool) -> bool:
    """A web address. Not git@example.com, which is seldom a mailbox."""
    if silent or state.linkLevel or not (found := _ADDRESS.match(state.src, state.pos, state.posMax)):
        return False
    address = found["bracketed"] or found[0].replace("&amp;", "&")
    _push_link(state, address, href=f"http://{address}" if address[0] in "Ww" else address)
    state.pos = found.end()
    return True


def _push_link(state: StateInline, text: str, **attributes: str) -> None:
    state.push("link_open", "a", 1).attrs.update(attributes)
    state.push("text", "", 0).content = text
    state.push("link_close", "a", -1)


_PARSER = _Parser("commonmark", {"html": False}).enable("strikethrough").disable("autolink")
_PARSER.inline.ruler.at("text", _text)
_PARSER.inline.ruler.before("link", "mention", _mention)
_PARSER.inline.ruler.before("link", "address", _address)


class CommonMarkInline(Treeprocessor):
    """It leaves texts escaped for HTML, and attributes as they are meant."""

    def __init__(self, md: Markdown, topics: Mapping[str, str]) -> None:
        super().__init__(md)
        self.topics = topics

    def run(self, root: Element) -> None:
        references = {
            normalizeReference(label): {"href": unescapeAll(target), "title": ""}
            for label, (target, _) in self.md.references.items()
        }
        known: dict[str, Any] = {"topics": self.topics, "references": references}
        for block in list(root.iter()):
            if block.text and not isinstance(block.text, AtomicString):
                line = _tree_of(_PARSER.inline.parse(block.text, _PARSER, known, []))
                block.text, block[:0] = line.text, list(line)


def _tree_of(tokens: Iterable[Token]) -> Element:
    around = [Element("span")]
    for token in tokens:
        parent = around[-1]
        attributes = {name: _revealed(str(value)) for name, value in token.attrs.items()}
        if token.nesting > 0:
            around.append(SubElement(parent, _TAGS.get(token.tag, token.tag), attributes))
        elif token.nesting < 0:
            around.pop()
        elif token.type == "image":
            SubElement(parent, "img", attributes | {"alt": token.content})
        elif token.type == "code_inline":
            SubElement(parent, "code").text = escape(token.content, quote=False)
        elif token.type == "hardbreak":
            SubElement(parent, "br")
        elif len(parent):
            parent[-1].tail = (parent[-1].tail or "") + _shown(token)
        else:
            parent.text = (parent.text or "") + _shown(token)
    return around[0]


def _shown(token: Token) -> str:
    """`&#x202E;` is plain to the model, and must not become a real override in the page."""
    if token.type == "softbreak":
        return "\n"
    is_harmful = token.info == "entity" and (token.content == "\ufffd" or has_hidden(token.content))
    return escape(token.markup if is_harmful else token.content, quote=False)


def _revealed(value: str) -> str:
    """In a target or a title, the library has turned such an entity into its character already."""
    return _BETWEEN_STAND_INS.sub(lambda text: with_stand_ins(text[0]), value)
