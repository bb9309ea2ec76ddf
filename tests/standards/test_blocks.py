"""A block goes into any text, and comes out without a trace."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryhub.curation.standards import Wording, writing
from memoryhub.curation.standards.checking import checked_text
from memoryhub.files.errors import HubError
from memoryhub.markdown.blocks import blocks_in
from tests.world import made_up_secret

TABS = Wording("tabs", ("- Indent with tabs.\n- Wrap at 100.",))
NEWER = TABS._replace(versions=(*TABS.versions, "- Indent with tabs.\n- Wrap at 120."))
TESTS = Wording("tests", ("Run the tests.",))
PIECES = ["\n", "\r\n", "\r", " ", "# Title", "- entry", "text", "---\na: b\n---\n", "\u2028", "é"]
TEXTS = st.builds(
    lambda bom, pieces: bom + "".join(pieces),
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(PIECES)),
)
PLACES = st.sampled_from([writing.at_the_end, writing.at_the_top])


@given(TEXTS, PLACES)
def test_removing_restores_every_byte_also_after_a_new_version(text, put):
    written = put(text, TABS)
    assert [writing.says(block, TABS.text) for block in blocks_in(written)] == [True]
    assert writing.removed(written, TABS) == (text, ())
    assert writing.removed(writing.updated(written, NEWER).text, NEWER) == (text, ())


@given(st.none() | TEXTS, st.permutations([TABS, TESTS]))
def test_two_standards_leave_in_either_order(text, order):
    left = writing.at_the_end(writing.at_the_end(text, TABS), TESTS)
    for wording in order:
        left = writing.removed(left, wording).text
    assert left == text


@pytest.mark.parametrize("start", ["- old", "- old\n"])
def test_an_entry_behind_the_block_stays_a_line_of_its_own(start):
    assert writing.removed(writing.at_the_end(start, TABS) + "- new\n", TABS).text == "- old\n- new\n"


def test_a_file_that_was_made_for_it_stays_once_someone_adds_to_it():
    assert writing.removed(writing.at_the_end(None, TABS) + "- mine\n", TABS).text == "- mine\n"


def test_an_entry_inside_the_block_is_kept_and_a_reworded_rule_is_named():
    edited = writing.at_the_end("# Notes\n", TABS).replace("at 100.\n", "at 80.\n- The port is 8080\n")
    assert writing.removed(edited, TABS) == ("# Notes\n- The port is 8080\n", ("- Wrap at 80.",))
    fresh = writing.updated(edited, NEWER)
    assert fresh.text == writing.at_the_end("# Notes\n", NEWER) + "- The port is 8080\n"


@pytest.mark.parametrize(
    "lost", ["<!-- memoryhub:standard tabs v1 -->\n", "<!-- /memoryhub:standard tabs -->\n"]
)
def test_a_block_that_has_lost_a_marker_takes_only_its_own_lines(lost):
    whole = writing.at_the_end("- before\n", TABS) + "- after\n"
    assert writing.removed(whole.replace(lost, ""), TABS).text == "- before\n- after\n"
    assert writing.updated(whole.replace(lost, ""), TABS).text == whole


def test_a_copy_of_the_block_goes_and_an_open_fence_hides_none():
    block = writing.at_the_end(None, TABS)
    assert writing.updated(f"```\n\n{block}\n{block}```\n", TABS).text == f"```\n\n{block}```\n"


def test_a_code_block_that_someone_adds_stays_whole_beside_the_standards_own():
    wording, theirs = Wording("build", ("Build with:\n```sh\nmake\n```",)), "Deploy:\n\n```sh\nship\n```\n"
    edited = writing.at_the_end("a\n", wording).replace("<!-- /", f"{theirs}<!-- /")
    assert writing.removed(edited, wording) == (f"a\n{theirs}", ())


@pytest.mark.parametrize(
    "text, cause",
    [
        (" \n", "Write the rule"),
        ("x" * 2001, "at most 2,000"),
        (f"Pay with {made_up_secret()}", "a secret"),
        ("a\n<!-- /memoryhub:standard x -->", "Line 2"),
        ("```\ncode", "not closed"),
        ("Ask @ops first", "backticks"),
        ("a\0b", "Line 1"),
    ],
    ids=range(7),
)
def test_words_that_cannot_be_a_standard_are_refused_with_the_cause(text, cause):
    with pytest.raises(HubError, match=cause):
        checked_text(text)


def test_text_is_stored_as_it_goes_into_files():
    assert checked_text("\ufeff\r\nAsk `@ops`.  \r\n\r\n  Then wait.\r\n") == "Ask `@ops`.\n\n  Then wait."
