"""Most lines of a memory file hold no markup, and need no parser."""

import re
from xml.etree.ElementTree import Element

from markdown.treeprocessors import Treeprocessor
from markdown.util import AtomicString

# All inline markup needs one of these.
_MARKUP = re.compile(r"[`\\\[<&*_~]|\([Ss]ee |://|[Ww]{3}\.| \n")


class PlainProse(Treeprocessor):
    """Marks such text as finished. It must run before the inline parser does."""

    def run(self, root: Element) -> None:
        for element in root.iter():
            if element.text and not _MARKUP.search(element.text):
                element.text = AtomicString(element.text)
