"""Taking an entry's pointers to topics out, or writing them as another runtime does."""

import re
from collections.abc import Callable

from memoryhub.curation.onboarding.screening import without_dead_links
from memoryhub.markdown.links import pointers_in

_MARKER = r"\s*(?:[-*+]|\d{1,9}[.)])[ \t]+"
_LEADING = re.compile(
    rf"{_MARKER}\**\[(?P<label>[^\]\n]*)\]\([^)\n]*\)\**(?:[ \t]*[:–—-][ \t]*(?P<hook>.*)|\s*\Z)", re.S
)
# A link that only names its file, at the end of a line whose sentence does not need it.
_TRAILING = re.compile(r"(?<![^\W\d_])(\w*)[ \t,;:–—(-]{0,8}\[([^\]\n]{1,255})\]\(\2\)\)?\.?[ \t]*$", re.M)
_NEED_AN_OBJECT = frozenset({"and", "at", "from", "in", "of", "or", "per", "read", "to", "under"})


def topics_of(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(link.topic for link in pointers_in(text)))


def listed_topic(text: str) -> tuple[str, str, str] | None:
    """The topic, label and summary of a line such as `- [Slow tests](slow.md): how to skip them`."""
    found = _LEADING.match(text)
    link = found and next(pointers_in(text), None)
    if not (found and link and link.start < (found.start("hook") if found["hook"] else found.end())):
        return None
    return link.topic, found["label"], " ".join((found["hook"] or "").split())


def without_pointers(text: str, keeps: Callable[[str], bool] = lambda topic: False) -> str:
    """A link's label stays, since the sentence may need it."""
    if not (dropped := {topic for topic in topics_of(text) if not keeps(topic)}):
        return text

    def shortened(found: re.Match[str]) -> str:
        if found[2] not in dropped or found[1].lower() in _NEED_AN_OBJECT:
            return found[0]
        return "" if found[1].lower() == "see" else found[1]

    text = without_dead_links(_TRAILING.sub(shortened, text), lambda topic: topic not in dropped)[0]
    return "\n".join(line.rstrip(" ") for line in text.split("\n"))


def with_pointers(text: str, pointers: list[str]) -> str:
    """At the end of its first line, unless that opens a block of code."""
    first, _, rest = text.partition("\n")
    if "```" in first or "~~~" in first:
        return text.rstrip("\n") + "".join(f"\n\n{pointer}" for pointer in pointers) + "\n"
    return " ".join([first.rstrip(), *pointers]) + "\n" + rest
