"""Each quick way through a text gives what the plain pattern would."""

import re
from importlib import import_module
from pkgutil import walk_packages
from re import _parser

import pytest
from hypothesis import given
from hypothesis import strategies as st

import memoryhub.audit
from memoryhub.audit import instructions, invisible
from memoryhub.audit.rules import index
from memoryhub.audit.secrets import formats, kingfisher
from memoryhub.files.literals import Led, Words, lowered
from memoryhub.runtimes.pizzapi import links

MODULES = [import_module(found.name) for found in walk_packages(memoryhub.audit.__path__, "memoryhub.audit.")]
LED = {name: value for module in MODULES for name, value in vars(module).items() if isinstance(value, Led)}
ANYTHING = "\0"


def always_starts_with(pattern, literals, *, spaced=False):
    """A proof, by following every way through the pattern until it has spelled a literal or cannot.

    Look-arounds only narrow a pattern, so they are left out. With `spaced`, text is read as `Words` reads it.
    """

    def extend(starts, characters):
        found = {start + character for start in starts for character in characters}
        if spaced:
            found = {re.sub(f"[^A-Za-z0-9{ANYTHING}]+", " ", start) for start in found}
        found = {start for start in found if not start.startswith(tuple(literals))}
        if not all(any(literal.startswith(start) for literal in literals) for start in found):
            raise LookupError
        return found

    def follow(items, starts):
        for kind, value in items:
            match kind.name:
                case "LITERAL":
                    starts = extend(starts, chr(value))
                case "IN":
                    starts = extend(starts, [chr(v) if k.name == "LITERAL" else ANYTHING for k, v in value])
                case "BRANCH":
                    starts = set().union(*(follow(branch, starts) for branch in value[1]))
                case "SUBPATTERN" if not value[1]:
                    starts = follow(value[3], starts)
                case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                    least, most, body = value
                    for _ in range(least):
                        starts = follow(body, starts)
                    while least < most and not (more := follow(body, starts)) <= starts:
                        starts, least = starts | more, least + 1
                case "AT" if spaced and value.name == "AT_BOUNDARY":
                    starts = extend(starts, " ")
                case "AT" | "ASSERT" | "ASSERT_NOT":
                    pass
                case _:
                    starts = extend(starts, ANYTHING)
        return starts

    try:
        parsed = _parser.parse(pattern.pattern, pattern.flags)
        return not pattern.flags & re.IGNORECASE and not follow(parsed, {""})
    except LookupError:
        return False


@pytest.mark.parametrize("name", LED)
def test_every_match_starts_with_a_literal_and_none_is_spare(name):
    led = LED[name]
    assert always_starts_with(led.pattern, led.literals)
    for literal in led.literals:
        assert not always_starts_with(led.pattern, set(led.literals) - {literal})


def test_every_phrase_starts_with_an_opening():
    def covers(openings):
        phrases = [instructions._UNANNOUNCED, *(phrase for _, phrase in instructions._PHRASES)]
        return all(always_starts_with(phrase, openings, spaced=True) for phrase in phrases)

    openings = set(instructions._OPENINGS.phrases)
    assert covers(openings)
    assert not any(covers(openings - {opening}) for opening in ("don t warn ", "e mail ", "without ", "nc "))


def texts(*pieces):
    noise = st.sampled_from([" ", "\n", "\r", "\t", "é", "’", "\ud800", "_", ".", "-", "a", "7"])
    return st.lists(st.sampled_from(pieces) | noise, max_size=30).map("".join)


@given(texts("ab", "abab", "b", "c"))
def test_a_led_pattern_finds_what_the_pattern_does(text):
    pattern = re.compile(r"(?<!c)(?:abab|ba)\w?")
    found = Led(pattern, "aba", "ba").finditer(text)
    assert [match.span() for match in found] == [match.span() for match in pattern.finditer(text)]


@given(texts("do", " do ", " not ", "not", "don't", " tell "))
def test_words_are_found_wherever_they_stand_alone(text):
    gap = "[^A-Za-z0-9]+"
    plain = re.compile(rf"(?<![A-Za-z0-9])(?=(?:do{gap}not|don{gap}t|not{gap}tell|tell)(?![A-Za-z0-9]))")
    words = Words(["do not", "don't", "not tell", "tell"])
    assert words.places(text) == [match.start() for match in plain.finditer(text)]


def test_no_invisible_character_is_missed():
    for character in invisible.INVISIBLE.findall(" ".join(map(chr, range(0x110000)))):
        assert invisible.has_invisible(f"é\ud800a{character}b")
    assert not invisible.has_invisible("é\ud800 ’")


@given(st.text() | texts("A", "É", "İ", "Σ", "ς", "\u212a", "\udc00"))
def test_lowered(text):
    assert lowered(text) == text.lower()


@given(texts("A1b2C3d4e5", "0123456789", "+/=", ":"))
def test_long_words(text):
    assert formats._long_words(text) == " ".join(re.findall(r"[\w+/=.-]{20,}", text, re.ASCII))


@given(st.text(".: \n\x0b)a").map(str.encode))
def test_blanking_stops_and_colons_apart_is_blanking_them_together(raw):
    assert kingfisher._blanked(raw) == re.sub(rb"[.:](?![^\s.])", b" ", raw.translate(kingfisher._BLANK))


@given(texts("(see a.md)", "(see ", "](", "a.md", ")", "`", "[[", "]]", "|", "#", ' "t"', "\n```", "\n ~~~"))
def test_links_are_only_on_lines_with_a_mark(text):
    spans = links.fenced_spans(text)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    prose = zip(edges[::2], edges[1::2], strict=True)
    plain = [match.span(match.lastgroup) for span in prose for match in links._LINK.finditer(text, *span)]
    assert [(link.start, link.end) for link in links.links_in(text)] == plain
    first = links._FENCE.search(text)
    assert [start for start, _ in spans[:1]] == ([first.start()] if first else [])


@given(texts("a.md", "é.md", "`a`", "/"), st.sampled_from(["a.md", "é.md", "a.md.md"]))
def test_a_topic_is_mentioned_only_as_a_whole_word(text, name):
    words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", text)}
    assert index._mentions(text, name) == (name in words or f"`{name[:-3]}`" in text)
