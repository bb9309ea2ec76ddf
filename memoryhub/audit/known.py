"""The secrets of a whole project. A password that one file gives away by its wording is one in all."""

import re
from collections.abc import Iterable

from memoryhub.audit.passages import passages_of
from memoryhub.audit.secrets import find_secrets
from memoryhub.runtimes.survey import Survey


def secret_values(survey: Survey) -> list[str]:
    texts = (passage.text for passage in passages_of(survey))
    return list(dict.fromkeys(value for text in texts for value in values_in(text)))


def values_in(text: str) -> list[str]:
    """Its secrets that are secrets anywhere else too."""
    return [text[found.start : found.end] for found in find_secrets(text) if not found.is_local]


def pattern_for(values: Iterable[str]) -> re.Pattern[str] | None:
    """Kept for programs written against 0.1.0. `secrets.finder.Finder` is quicker with many values."""
    longest_first = sorted(dict.fromkeys(filter(None, values)), key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first))) if longest_first else None
