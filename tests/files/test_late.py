import pytest

from memoryhub.files import late


@pytest.mark.parametrize(
    ("seen", "added", "now", "entries"),
    [
        pytest.param(b"a\n", b"\nb\n", b"A\n", b"\nb\n", id="a-paragraph-keeps-its-blank-line"),
        pytest.param(b"a", b"\n- b\n", b"A\n", b"- b\n", id="we-ended-the-line"),
        pytest.param(b"a", b"\n\nb\n", b"A", b"\n\nb\n", id="the-line-is-still-unfinished"),
    ],
)
def test_appended_entries(seen, added, now, entries):
    assert late.appended_entries(seen, seen + added, now) == entries


@pytest.mark.parametrize(
    ("entries", "now", "lacking"),
    [
        pytest.param(b"- a\n", b"- a\n", b"- a\n", id="an-older-copy-does-not-count"),
        pytest.param(b"- b\n- b\n", b"- a\n- b\n", b"- b\n", id="each-copy-counts-once"),
        pytest.param(b"- b\n- c\n", b"- a\n- B\n- c\n", b"- b\n", id="only-what-is-missing"),
        pytest.param(b"\nb\nc\n", b"- a\n\nb\n", b"\nb\nc\n", id="a-paragraph-stays-whole"),
        pytest.param(b"- b", b"- a\n- b- c\n", b"", id="joined-by-the-next"),
    ],
)
def test_still_lacking(entries, now, lacking):
    assert late.still_lacking(entries, b"- a\n", now) == lacking
