"""Each quick way through a text gives what the plain pattern would."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.audit import invisible
from memoryhub.audit.rules import index
from memoryhub.audit.secrets import kingfisher, wording
from memoryhub.files.literals import lowered
from memoryhub.markdown import fences, links


def texts(*pieces):
    noise = st.sampled_from([" ", "\n", "\r", "\t", "é", "’", "\ud800", "_", ".", "-", "a", "7"])
    return st.lists(st.sampled_from(pieces) | noise, max_size=30).map("".join)


@given(st.from_regex(wording._NAME, fullmatch=True))
def test_every_name_of_a_credential_has_a_start_that_is_searched_for(name):
    assert name.startswith(wording._NAME_STARTS)


NAMES = ["password", "Password", "pwd", "API_KEY", "apiKey", "token", "secret", "login", "密码", "Пароль"]
JOINTS = ["=", ": ", " ", " is ", " for the db is now ", "是", ":\n  ", ":\n```sh\n", ": me / ", "_two = "]
VALUES = st.one_of(
    st.text(alphabet, min_size=5, max_size=24)
    for alphabet in ("qxzjkvw", "qxzQXZjJ", "0123456789", "abc1", "abc#", "qxz.-/", "abcé1", "qx,;:)")
) | st.just("one-two-six-ten")


@settings(max_examples=2000)
@given(
    st.sampled_from(NAMES),
    st.sampled_from(JOINTS),
    VALUES,
    st.sampled_from(["{}", "`{}`", "'{}'", "**{}**", "“{}”", "{}.", "{}, so"]),
)
def test_the_sieve_keeps_back_nothing_that_wording_gives_away(name, joint, value, dress):
    text = name + joint + dress.format(value)
    assert list(wording.find(text)) == list(wording._search(text))


@pytest.mark.parametrize(
    "text", ["The password reset flow is unchanged in production.", "Rotate the token every 90 days."]
)
def test_plain_words_about_credentials_are_not_searched(text):
    assert not wording._SIEVE.passing(text)


@given(st.lists(texts("Run", "RUN", "run", "É", "\xa0", "\x1c").map(lambda text: text[:6]), max_size=4))
def test_entries_that_repeat_are_suspected(entries):
    if len({" ".join(entry.split()).lower() for entry in entries}) < len(entries):
        assert index._may_repeat(entries)


def test_no_invisible_character_is_missed():
    for character in invisible.INVISIBLE.findall(" ".join(map(chr, range(0x110000)))):
        assert invisible.has_invisible(f"é\ud800a{character}b")
    assert not invisible.has_invisible("é\ud800 ’")


@given(st.text() | texts("A", "É", "İ", "Σ", "ς", "\u212a", "\udc00"))
def test_lowered(text):
    assert lowered(text) == text.lower()


@given(st.text(".: \n\x0b)a").map(str.encode))
def test_blanking_stops_and_colons_apart_is_blanking_them_together(raw):
    assert kingfisher._blanked(raw) == re.sub(rb"[.:](?![^\s.])", b" ", raw.translate(kingfisher._BLANK))


@given(texts("(see a.md)", "(see ", "](", "a.md", ")", "`", "[[", "]]", "|", "#", ' "t"', "\n```", "\n ~~~"))
def test_links_are_only_on_lines_with_a_mark(text):
    spans = fences.fenced_spans(text)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    prose = zip(edges[::2], edges[1::2], strict=True)
    plain = [match.span(match.lastgroup) for span in prose for match in links._LINK.finditer(text, *span)]
    assert [(link.start, link.end) for link in links.links_in(text)] == plain
    first = fences._FENCE.search(text)
    assert [start for start, _ in spans[:1]] == ([first.start()] if first else [])


@given(texts("a.md", "é.md", "`a`", "/"), st.sampled_from(["a.md", "é.md", "a.md.md"]))
def test_a_topic_is_mentioned_only_as_a_whole_word(text, name):
    words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", text)}
    assert index._mentions(text, name) == (name in words or f"`{name[:-3]}`" in text)
