from hypothesis import given
from hypothesis import strategies as st

from projects.rendering import visible_html
from tests.fuzz.markdown import PIECES, Page, document, fault_in
from tests.properties.seeded import seeded


@seeded(500)
@given(st.lists(st.sampled_from(PIECES), min_size=3, max_size=30).map(document))
def test_no_rendering_holds_active_content_or_loses_a_word(text):
    assert fault_in(text) == ""
    assert Page(visible_html(text)).active == []
