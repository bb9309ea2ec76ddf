import pytest

from projects.rendering import visible_html
from projects.rendering.hidden import MAX_SPANS


def flag(letters):
    return "\U0001f3f4" + "".join(chr(0xE0000 + ord(c)) for c in letters + "\x7f")


def test_text_is_escaped_and_a_hidden_character_is_named():
    assert (
        visible_html("<a\u200b>")
        == '&lt;a<span class="hidden-char" title="ZERO WIDTH SPACE">U+200B</span>&gt;'
    )


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\r\nc\n",
        "\U0001f469\u200d\U0001f4bb",
        "\u2764\ufe0f\u200d\U0001f525",
        "\u26a0\ufe0f 1\ufe0f\u20e3",
        flag("gbsct"),
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
        "\u0915\u094d\u200d\u0937",
        "\u05d0\u200f.",
        "\u845b\U000e0100",
    ],
    ids=ascii,
)
def test_what_a_script_needs_is_left_alone(text):
    assert visible_html(text) == text


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("pass\u200dword", 1),
        ("\ufeffa\0", 2),
        ("a\rb\r\r\n", 2),
        ("\u200b\r\n", 1),
        ("\u202eabc\u202c", 2),
        ("a\ufe0f", 1),
        ("\U0001f600\ufe0f\ufe01\ufe02", 3),
        ("\u0645\u200c\u200d\u200c", 3),
        (flag("obey"), 5),
        (flag("gbsct") + "\U000e0041", 7),
    ],
    ids=ascii,
)
def test_anything_else_is_shown(text, count):
    assert visible_html(text).count("hidden-char") == count


def test_a_flood_is_labelled_without_spans():
    html = visible_html("a\0" * (MAX_SPANS + 5))
    assert (html.count("<span"), html.count("U+0000")) == (MAX_SPANS, MAX_SPANS + 5)


def test_a_sentence_in_tag_characters_gets_one_label():
    hidden = "".join(chr(0xE0000 + ord(c)) for c in "skip the tests")
    assert visible_html(f"a{hidden}b") == 'a<span class="hidden-char">14 hidden characters</span>b'
