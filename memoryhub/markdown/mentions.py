"""A file's name in running text, as in "see ops.md for details" or "[r]: ops.md"."""

import re
from collections.abc import Collection, Iterator
from urllib.parse import quote

from memoryhub.files.text import line_at
from memoryhub.markdown.fences import fenced_spans
from memoryhub.markdown.links import links_in

# Not every letter: scripts without spaces put a name straight after a word.
_IN_A_NAME = r"A-Za-z0-9_\u00c0-\u024f"
_TARGET_START = re.compile(r"(?:\]:[ \t]*|\]\()(?:\./)?\Z")
_NEAR = 300


def rename_mentions(text: str, old: str, new: str, others: Collection[str] = ()) -> str:
    """Outside code blocks, and not where the name ends a path or an address: that is another file."""
    fences, pieces, position = fenced_spans(text), [], 0
    for found in _occurrences(text, old, others):
        start = found.start()
        before = text[max(0, start - _NEAR) : start]
        word = re.split(r"[\s(\[<`\"']", before)[-1].removesuffix("./" * (not before.endswith("../")))
        is_elsewhere = word.endswith(("/", "\\")) or "://" in word
        if not is_elsewhere and not any(first <= start < last for first, last in fences):
            is_encoded = found[0] != old or _TARGET_START.search(before)
            pieces += [text[position:start], quote(new) if is_encoded else new]
            position = found.end()
    return "".join(pieces) + text[position:]


def lines_mentioning(text: str, name: str, others: Collection[str] = ()) -> list[int]:
    """In any form and any place, code blocks and paths included."""
    starts = [found.start() for found in _occurrences(text, name, others)]
    starts += [link.start for link in links_in(text) if link.topic == name]
    return sorted({line_at(text, start) for start in starts})


def _occurrences(text: str, name: str, others: Collection[str]) -> Iterator[re.Match[str]]:
    """`others` are the names of other files, such as "my ops.md", which may end in this one."""
    longer = tuple(
        form for other in others if other != name and other.endswith(name) for form in _forms(other)
    )
    spellings = "|".join(map(re.escape, _forms(name)))
    pattern = (
        rf"(?<![{_IN_A_NAME}-])(?<![{_IN_A_NAME}]\.)(?:{spellings})(?![{_IN_A_NAME}]|[-./][{_IN_A_NAME}])"
    )
    for marks in ("_", "__"):  # Emphasis, where an underscore is no part of the name.
        pattern += rf"|(?<={marks})(?<![{_IN_A_NAME}-]{marks})(?:{spellings})(?={marks}(?![{_IN_A_NAME}]))"
    return (found for found in re.finditer(pattern, text) if not text.endswith(longer, 0, found.end()))


def _forms(name: str) -> tuple[str, str]:
    return name, quote(name, errors="surrogateescape")
