"""Wherever an entry is moved or merged to, it and every other entry stand under what they did."""

from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from memoryhub.curation.placing import for_the_end, on_top
from memoryhub.curation.plan import appended
from memoryhub.markdown.outline import outline_of
from tests.properties.seeded import seeded

LINES = ["## A\n", "## B\n", "### A\n", "### C\n", "#### D\n", "\nNever:\n", "\nAlways:\n\n", "## General\n"]
LINES += ["- entry {}\n", "- entry {}\n", "1. entry {}\n", "\nProse, entry {}.\n\n", "\n"]
documents = st.tuples(
    st.sampled_from(["", "# Project Memory\n\n"]), st.lists(st.sampled_from(LINES), max_size=9)
)


def written(document, numbers):
    title, lines = document
    return title + "".join(line.format(next(numbers)) for line in lines)


def entries(text):
    return [each for each in outline_of(text) if not each.is_heading and "entry" in each.piece.text]


def contexts(text):
    return sorted((each.piece.text.strip(), each.context) for each in entries(text))


@seeded(400)
@given(documents, documents)
def test_appended_entries_keep_their_context(first, second):
    numbers = count()
    text, other = written(first, numbers), written(second, numbers)
    after = appended("x.md", text, for_the_end(text, entries(other))).after.decode()
    assert contexts(after) == sorted(contexts(text) + contexts(other))


@seeded(400)
@given(documents, documents)
def test_entries_put_on_top_keep_their_context_and_change_no_other(first, second):
    numbers = count()
    text, other = written(first, numbers), written(second, numbers) + "- entry last\n"
    assert contexts(on_top(text, entries(other), None)[0]) == sorted(contexts(text) + contexts(other))
