"""What a query asks for. People paste sentences, and type straight quotes where a file has curly ones."""

import re

APOSTROPHES = "'‘’‚‛ʼ′"
QUOTES = '"“”„‟«»'
_DELIMITER = f"[{QUOTES}]"
# Straight quotes may hold curly ones.
_TERM = re.compile(
    rf'"([^"]+)"|{_DELIMITER}([^{QUOTES}]+){_DELIMITER}|' r"(?<!\S)‘((?:[^‘’]|’(?=\w))+)’|(\S+)"
)
_FULL_STOPS = ".。…"
_MOST_TERMS = 12


def terms_in(query: str) -> list[str]:
    """Words, and phrases in quotes, each without a final full stop. No other character has a meaning."""
    typed = ("".join(groups) for groups in _TERM.findall(query))
    terms = [term.rstrip(_FULL_STOPS) or term for term in typed]
    # The full stop after a quoted sentence is no term of its own.
    return list(dict.fromkeys([term for term in terms if term.strip(_FULL_STOPS)] or terms))[:_MOST_TERMS]
