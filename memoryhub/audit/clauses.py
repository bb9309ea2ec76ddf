"""Telling an entry that says one thing from one that may also hold a rule that is still needed."""

import re

from memoryhub.audit.dates import dates_in

CODE_SPAN = re.compile(r"(`++)[^`]++\1")
_LINK_TARGET = re.compile(r"(?<=\])\([^\s()]*+\)")
_MORE = re.compile(
    r"""[,;()] | <!-- | --> | [.!?][*_"]*\s+\S
      | \n\s*(?-i:[^\sa-z])  # Some agents write a fact on each line, with no mark between them.
      | (?<![\w/.-])(?:and|but|or|so|then|because|except|unless|while|like|always|never|must)(?![\w/-])""",
    re.VERBOSE | re.IGNORECASE,
)
_DIVIDER = re.compile(r":[*_]*\s|\s[-–]+\s|[—|]")
_CITES = re.compile(r"\S\s+(?:see|per|as in|according to)\s", re.IGNORECASE)
_LONGEST_LABEL = 3  # Words.


def says_one_thing(words: str, at: int) -> bool:
    """One clause, or a label with one clause. `at` is the part that is out of date."""
    spans = [match.span() for pattern in (CODE_SPAN, _LINK_TARGET) for match in pattern.finditer(words)]
    for start, end in (*spans, *((date.start, date.end) for date in dates_in(words))):
        words = words[:start] + "x" * (end - start) + words[end:]
    *labels, lead = _DIVIDER.split(words[:at].lstrip(" \t|"))
    return (
        not _MORE.search(words)
        and not _CITES.search(lead)
        and len(_DIVIDER.split(words.strip().strip("|"))) <= 2
        and all(len(label.split()) <= _LONGEST_LABEL for label in labels)
    )
