"""Most lines of a memory file hold no markup, and the library would try each of its patterns on each."""

import re
from xml.etree.ElementTree import Element

from markdown.treeprocessors import Treeprocessor
from markdown.util import AtomicString

# Every inline pattern needs one of these.
_MARKUP = re.compile(r"[`\\\[<&*_~]|\([Ss]ee |://|[Ww]{3}\.|  \n")


class PlainProse(Treeprocessor):
    """Marks such text as finished. It must run before the inline patterns do."""

    def run(self, root: Element) -> None:
        for element in root.iter():
            if element.text and not _MARKUP.search(element.text):
                element.text = AtomicString(element.text)
