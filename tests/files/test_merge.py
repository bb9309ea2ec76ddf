import random

import pytest

from memoryhub.files.merge import changes, merge


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        pytest.param(b"a\nb\n", b"A\nb\n", b"a\nB\n", b"A\nB\n", id="neighbouring-lines"),
        pytest.param(b"a\n", b"a\nx\n", b"a\ny\n", b"a\nx\ny\n", id="both-append"),
        pytest.param(b"a\nb\n", b"", b"a\nb\ny\n", b"y\n", id="we-empty-the-file"),
        pytest.param(b"a\nb\n", b"a\nB\n", b"a\nb\ny\n", b"a\nB\ny\n", id="we-edit-the-last-line"),
        pytest.param(b"a\n", b"a\nx\n", b"a\nx\ny\n", b"a\nx\ny\n", id="save-sent-twice"),
        pytest.param(b"a\n", b"A\n", b"A\ny\n", b"A\ny\n", id="edit-sent-twice"),
        pytest.param(b"", b"x\n", b"y\n", b"x\ny\n", id="both-create"),
        pytest.param(b"a\nb", b"A\nb", b"a\nb- y\n", b"A\nb\n- y\n", id="entry-on-an-unfinished-line"),
        pytest.param(b"a\nb", b"A\nb", b"a\nb too\n", b"A\nb too\n", id="unfinished-line-made-longer"),
        pytest.param(b"a\r\nb", b"A\r\nb", b"a\r\nb\r\nc\r\n", b"A\r\nb\r\nc\r\n", id="crlf-unfinished"),
        pytest.param(b"a\r\nb\r\nc", b"a\r\nb\r\nC", b"A\r\nb\r\nc", b"A\r\nb\r\nC", id="no-final-newline"),
    ],
)
def test_merges(base, ours, theirs, merged):
    assert merge(base, ours, theirs) == (merged, True)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        pytest.param(b"a\nX\nc\n", b"a\nY\nc\n", id="same-line"),
        pytest.param(b"a\nc\n", b"a\nY\nc\n", id="we-delete-what-they-edit"),
        pytest.param(b"a\nX\nc\n", b"a\nc\n", id="they-delete-what-we-edit"),
        pytest.param(b"X\n", b"a\nY\nb\nc\n", id="they-insert-into-what-we-replace"),
        pytest.param(b"a\nX\nb\nc\n", b"Y\n", id="we-insert-into-what-they-replace"),
    ],
)
def test_conflict_keeps_ours(ours, theirs):
    assert merge(b"a\nb\nc\n", ours, theirs) == (ours, False)


def shuffled_about(rng, lines, new_line):
    lines = list(lines)
    for _ in range(rng.randrange(4)):
        at = rng.randint(0, len(lines))
        lines[at : at + rng.randrange(3)] = [new_line() for _ in range(rng.randrange(3))]
    return lines


def random_lines(rng):
    return [rng.choice([b"\n", b"- same\n", b"- %d\n" % n]) for n in range(rng.randrange(12))]


def test_appended_entries_merge_with_any_edit():
    rng = random.Random(1)
    for _ in range(2000):
        base = random_lines(rng)
        ours = b"".join(shuffled_about(rng, base, lambda: b"- ours %f\n" % rng.random()))
        assert merge(b"".join(base), ours, b"".join(base) + b"- late\n") == (ours + b"- late\n", True)


def test_clean_merge_has_each_new_line_of_both_sides_once():
    rng, clean_merges = random.Random(2), 0
    for _ in range(3000):
        base = random_lines(rng)
        sides = [shuffled_about(rng, base, lambda: b"new %r\n" % rng.random()) for _ in range(2)]
        data, clean = merge(*map(b"".join, (base, *sides)))
        if clean:
            clean_merges += 1
            added = sorted(line for side in sides for line in side if line.startswith(b"new"))
            assert sorted(line for line in data.splitlines(True) if line.startswith(b"new")) == added
    assert clean_merges > 1500


def test_changes_turn_the_old_lines_into_the_new():
    rng = random.Random(3)
    for _ in range(3000):
        old, new = (rng.choices("abcdefghijkl", k=rng.randrange(14)) for _ in range(2))
        for start, end, lines in reversed(changes(old.copy(), new)):
            old[start:end] = lines
        assert old == new


def test_large_files_with_many_changes_merge():
    base = [b"- %d\n" % n for n in range(60_000)]
    ours = [b"ours " + line if n % 2 else line for n, line in enumerate(base)]
    assert merge(*map(b"".join, (base, ours, [*base, b"- late\n"]))) == (b"".join(ours) + b"- late\n", True)
    assert merge(b"a\n\n" * 100_000, b"\nb\n" * 900, b"a\n\n" * 100_000 + b"- late\n").clean


def test_a_last_line_that_was_read_before_its_newline_keeps_it():
    assert merge(b"# Old\n- entry", b"# New\n- entry", b"# Old\n- entry\n") == (b"# New\n- entry\n", True)
