"""A save changes only the edited lines, and a merge loses no line."""

from hypothesis import given
from hypothesis import strategies as st

from memoryhub.files.merge import merge
from memoryhub.files.text import BOM, apply_draft, for_editor
from tests.properties.seeded import seeded

# With what `str.splitlines` takes for a line's end, and a text area does not.
WORDS = st.text("aé -#\t\0\x0c\x85\u2028\ufeff😀", max_size=4)
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
ACTS = st.sampled_from(["keep", "keep", "keep", "change", "delete", "insert"])


@seeded(300)
@given(st.sampled_from(["", BOM]), st.lists(st.tuples(WORDS, ENDINGS, ACTS), max_size=10))
def test_a_save_changes_only_the_edited_lines(mark, rows):
    base, draft, untouched = mark, "", []
    for number, (words, ending, act) in enumerate(rows):
        line = f"{number}{words}{ending}"
        base += line
        if act in ("change", "insert"):
            draft += f"new {number}\n"
        if act in ("keep", "insert"):
            draft += for_editor(line)
            untouched.append(line.encode())
    saved = apply_draft("a.md", base.encode(), draft.replace("\n", "\r\n"))
    assert for_editor(saved.decode()) == draft
    assert saved.startswith(BOM.encode()) == bool(mark)
    lines = saved.removeprefix(BOM.encode()).splitlines(keepends=True)
    assert [line for line in lines if not line.startswith(b"new")] == untouched


def edited(rows, acts, side):
    lines = []
    for number, (line, act) in enumerate(zip(rows, acts, strict=True)):
        lines += [f"- {side} {number}"] * (act in ("change", "insert")) + [line] * (act in ("keep", "insert"))
    return lines


@seeded(500)
@given(
    st.lists(st.tuples(st.booleans(), ACTS, ACTS), max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(0, 2),
)
def test_a_merge_loses_no_line(rows, newline, appended):
    base = ["" if is_blank else f"- base {number}" for number, (is_blank, _, _) in enumerate(rows)]
    ours = edited(base, [row[1] for row in rows], "ours")
    theirs = edited(base, [row[2] for row in rows], "theirs") + [f"- late {n}" for n in range(appended)]
    merged = merge(*("".join(line + newline for line in side).encode() for side in (base, ours, theirs)))
    lines = [line for line in merged.data.decode().split(newline) if line]
    kept, new = set(base) & set(ours) & set(theirs) - {""}, set(ours) - set(base) - {""}
    assert kept | new <= set(lines)
    assert len(lines) == len(set(lines))
    if merged.clean:
        assert set(lines) == kept | new | (set(theirs) - set(base) - {""})
        for side in (ours, theirs):
            assert [line for line in lines if line in side] == [line for line in side if line in lines]
    if theirs[: len(base)] == base:
        assert merged.clean
