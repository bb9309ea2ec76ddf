"""The sieve may let a pattern through in vain, but never keeps back one that matches."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memoryhub.audit.sieve import Sieve

PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"a\w{2}\d\s\S\W\D",
        r"(?a)\w[^\W\d]\s",
        r"[^a]é[à-ü][^é][x-é]",
        r"(?i)k[r-t]ß(?-i:a)[^b]",
        r"(?i)\u212a\u017f",
        r"a.b(?s:.)c",
        r"(?:ab|c{20,300}){2,3}?d",
        r"(a|b)-\1(?!x)\b",
        r"^x(?<!z)y$",
        r"[?\\\]^-]\0",
    )
]
SIEVE = Sieve(PATTERNS)


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.pattern)
@settings(suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_pattern_that_matches_passes(pattern, data):
    assert pattern in SIEVE.passing(data.draw(st.from_regex(pattern)))


def test_it_finds_what_re_does_at_every_character():
    classes = [re.compile(f"<{each}>") for each in (r"\s", r"\W", r"[^\S\n]", r"(?i:[i-s])", r"\d")]
    sieve = Sieve(classes)
    for code in range(0x3100):
        text = f"<{chr(code)}>"
        assert {pattern for pattern in classes if pattern.search(text)} <= set(sieve.passing(text))


def test_only_likely_patterns_pass_and_in_their_order():
    first, second, third = map(re.compile, (r"sk-\w{8,}+", r"(?<!a)b++\b", r"curl[^\n]{0,200}?-u"))
    sieve = Sieve([first, second, third])
    assert sieve.passing("curl x -u sk-12345678 \ud800") == [first, third]
    assert sieve.passing("curl\n-u sk-1234") == []
