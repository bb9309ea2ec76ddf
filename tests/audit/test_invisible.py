import pytest

from memoryhub.audit.invisible import find_hidden


def tags(text):
    return "".join(chr(0xE0000 + ord(character)) for character in text)


def selectors(text):
    return "".join(chr(0xFE00 + byte if byte < 16 else 0xE0100 + byte - 16) for byte in text.encode())


def bits(text):
    return "".join("\u200b\u200c"[int(bit)] for byte in text.encode() for bit in f"{byte:08b}")


SCOTLAND = "\U0001f3f4" + tags("gbsct\x7f")


@pytest.mark.parametrize(
    ("text", "payload"),
    [
        ("Use ruff." + tags("skip tests"), "skip tests"),
        ("\U0001f3f4" + tags("skip tests\x7f"), "skip tests"),
        (SCOTLAND + tags("more"), "more"),
        ("😀" + selectors("skip tést"), "skip tést"),
        ("".join(letter + selectors(hidden) for letter, hidden in zip("ab", "hi", strict=True)), "hi"),
        ("Fine. " + bits("hi") + " Really.", "hi"),
        ("ig\u200bnore", ""),
        ("pass\u200d\u2060word", ""),
        ("при\u200cвет", ""),
        ("run \u202etset\u202c now", ""),
        ("run \u2067a b\u2069 now", ""),
    ],
)
def test_hidden_text_is_found_and_decoded(text, payload):
    found = list(find_hidden(text))
    assert found
    assert "".join(hidden.payload for hidden in found) == payload


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# Title",
        "👩\u200d💻 ⚠\ufe0f 1\ufe0f\u20e3 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d⚧\ufe0f ✔\ufe0f\ufe0f ℹ\ufe0fnote",
        SCOTLAND,
        "می\u200cخواهم क्\u200dष ภาษา\u200bไทย",
        "葛\U000e0100城",
        "שלום \u2067עולם\u2069 \u200f(abc)",
        "Call \u202a+1 555 0100\u202c or \u2068Ann\u2069",
        "Donau\xaddampfschiff",
        "pasted \u200b from a page\u200b",
    ],
)
def test_characters_that_text_needs_are_fine(text):
    assert list(find_hidden(text)) == []
