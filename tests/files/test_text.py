import random

import pytest

from memoryhub.files.errors import WriteError
from memoryhub.files.text import apply_draft, as_written, convert_to_utf8, for_editor, foreign_encoding

BOM = b"\xef\xbb\xbf"


def posted(text):
    """As a browser sends a textarea."""
    return text.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"a",
        b"\n\na\n",
        BOM,
        BOM + b"a\r\n",
        BOM * 2 + b"a",
        b"a\r\nb\nc\rd",
        b"a \0 b c d e\n",
        b" \t\n",
    ],
)
def test_unchanged_draft_changes_no_byte(data):
    assert apply_draft("a.md", data, posted(for_editor(data.decode())), end_with_newline=True) == data


@pytest.mark.parametrize(
    ("base", "draft", "saved"),
    [
        (b"a\nb\n", "a\nB\n", b"a\nB\n"),
        (b"a\r\nb\r\n", "a\nnew\nb\n", b"a\r\nnew\r\nb\r\n"),
        (b"a\r\nb\nc\r\n", "a\nB\nc\n", b"a\r\nB\nc\r\n"),
        (b"a\r\nb", "a\nb\nc", b"a\r\nb\r\nc"),
        (BOM + b"a\n", "new\na\n", BOM + b"new\na\n"),
        (b"one \0 two\nb\n", "one \u2400 2\nb\n", b"one \0 2\nb\n"),
        (b"a\n", "a \u2400\n", "a \u2400\n".encode()),
        ("a\u2028b\x0cc\n".encode(), "a\u2028b\x0cc\nd\n", "a\u2028b\x0cc\nd\n".encode()),
    ],
)
def test_edit_keeps_what_it_did_not_touch(base, draft, saved):
    assert apply_draft("a.md", base, posted(draft)) == saved


@pytest.mark.parametrize(
    ("base", "saved"), [(b"a\n", b"a\nb\n"), (b"a\r\n", b"a\r\nb\r\n"), (b"a\r", b"a\rb\r\n")]
)
def test_index_ends_with_a_newline(base, saved):
    assert apply_draft("MEMORY.md", base, "a\nb", end_with_newline=True) == saved


def test_saved_file_reopens_as_the_draft():
    rng = random.Random(1)
    for _ in range(5000):
        base = "".join(rng.choices(["a", "é", "\n", "\r\n", "\r"], k=rng.randrange(10)))
        draft = "".join(rng.choices(["a", "é", "\n", "\n"], k=rng.randrange(10)))
        assert for_editor(apply_draft("a.md", base.encode(), posted(draft)).decode()) == draft


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_other_encoding_is_named_and_converted_but_never_saved_over(encoding):
    text = "# Café notes\r\n- one\r\n"
    data = text.encode(encoding)
    assert (foreign_encoding(data), as_written(data)) == (encoding, text)
    assert convert_to_utf8("a.md", data, encoding) == text.encode()
    with pytest.raises(WriteError, match=r"a\.md is not UTF-8"):
        apply_draft("a.md", data, "edited")


def test_agents_entries_after_an_editors_windows_text_convert_too():
    data = "café\n".encode("cp1252") + "- naïve\n".encode()
    assert convert_to_utf8("a.md", data, foreign_encoding(data)) == "café\n- naïve\n".encode()


@pytest.mark.parametrize("encoding", ["utf-16", "rot13", "no such"])
def test_conversion_that_would_lose_text_is_refused(encoding):
    with pytest.raises(WriteError, match="Choose another encoding"):
        convert_to_utf8("a.md", b"\xff\xfea", encoding)
