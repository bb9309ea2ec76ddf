from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from projects.rendering import visible_html
from projects.rendering.document import to_html
from projects.rendering.prose import PlainProse
from tests.fuzz.markdown import PIECES, Page, document, fault_in
from tests.properties.seeded import seeded


@seeded(500)
@given(st.lists(st.sampled_from(PIECES), min_size=3, max_size=30).map(document))
def test_no_rendering_holds_active_content_or_loses_a_word(text):
    assert fault_in(text) == ""
    assert Page(visible_html(text)).active == []


@seeded(500)
@given(st.lists(st.sampled_from([*PIECES, "\n\n", "\n\n"]), min_size=1, max_size=8).map(document))
def test_skipping_plain_prose_changes_no_rendering(text):
    topics = {"auth.md": "/auth/"}
    with patch.object(PlainProse, "run", return_value=None):
        unskipped = to_html(text, topics)
    assert to_html(text, topics) == unskipped
