"""Taking an entry's pointers to topics out, or writing them as another runtime does."""

import re
from collections.abc import Callable

from memoryhub.curation.onboarding.screening import without_dead_links
from memoryhub.markdown.links import Form, Link, pointers_in

_MARKER = r"\s*(?:[-*+]|\d{1,9}[.)])[ \t]+"
_LEADING = re.compile(
    rf"{_MARKER}\**\[(?P<label>[^\]\n]*)\]\([^)\n]*\)\**(?:[ \t]*[:–—-][ \t]*(?P<hook>.*)|\s*\Z)", re.S
)
# A link that only names its file, at the end of a line whose sentence does not need it.
_TRAILING = re.compile(r"(?<![^\W\d_])(\w*)[ \t,;:–—(-]{0,8}\[([^\]\n]{1,255})\]\(\2\)\)?\.?[ \t]*$", re.M)
_NEED_AN_OBJECT = frozenset({"and", "at", "from", "in", "of", "or", "per", "read", "to", "under"})
_REFERS = re.compile(r"\b(?:see|related)\W*(?:also\W*)?(?:\[\[[^\]]*\]\]\W*(?:and )?)*\[\[\Z", re.I)
_AFTER_CODE = re.compile(r"[\w)\]]\[\[\Z")  # df[[col]]
_LONGEST_REFERRAL = 300
_COVER = "\ud800"  # No decoded text holds one.


def topics_of(text: str) -> tuple[str, ...]:
    links = (link for link in pointers_in(text) if not _follows(_AFTER_CODE, text, link))
    return tuple(dict.fromkeys(link.topic for link in links))


def listed_topic(text: str) -> tuple[str, str, str] | None:
    """The topic, label and summary of a line such as `- [Slow tests](slow.md): how to skip them`."""
    found = _LEADING.match(text)
    link = found and next(pointers_in(text), None)
    if not (found and link and link.start < (found.start("hook") if found["hook"] else found.end())):
        return None
    return link.topic, found["label"], " ".join((found["hook"] or "").split())


def without_pointers(text: str, keeps: Callable[[str], bool] = lambda topic: False) -> str:
    """A link's label stays, since the sentence may need it. So do the brackets of `[[bin]]` in a sentence."""
    if not (dropped := {topic for topic in topics_of(text) if not keeps(topic)}):
        return text

    def shortened(found: re.Match[str]) -> str:
        if found[2] not in dropped or found[1].lower() in _NEED_AN_OBJECT:
            return found[0]
        return "" if found[1].lower() == "see" else found[1]

    for link in reversed(list(pointers_in(text))):
        if link.form is Form.WIKI and not _follows(_REFERS, text, link):
            text = text[: link.start - 1] + _COVER + text[link.start :]
    text = without_dead_links(_TRAILING.sub(shortened, text), lambda topic: topic not in dropped)[0]
    return "\n".join(line.rstrip(" ") for line in text.replace(_COVER, "[").split("\n"))


def _follows(lead: re.Pattern[str], text: str, link: Link) -> bool:
    return link.form is Form.WIKI and bool(
        lead.search(text, max(0, link.start - _LONGEST_REFERRAL), link.start)
    )


def with_pointers(text: str, pointers: list[str]) -> str:
    """At the end of its first line, unless that opens a block of code."""
    first, _, rest = text.partition("\n")
    if "```" in first or "~~~" in first:
        return text.rstrip("\n") + "".join(f"\n\n{pointer}" for pointer in pointers) + "\n"
    return " ".join([first.rstrip(), *pointers]) + "\n" + rest
