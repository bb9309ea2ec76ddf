import random

import pytest

from projects.rendering.document import to_html
from tests.projects.rendering.oracle import expected_wording, wording


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**report_*.json**", "<strong>report_*.json</strong>"),
        ("v* + c*/p*", "v* + c*/p*"),
        ("`a ` ` b` ` c `", "<code>a </code> <code> b</code> <code>c</code>"),
        ("[[deploy]](needs VPN)", "[[deploy]](needs VPN)"),
        ("items[0](a, b)", "items[0](a, b)"),
        ("snake_case_name and 2 * 3 * 4", "snake_case_name and 2 * 3 * 4"),
        ("<ns:tag> <me@example.com> &amp;lt;", "&lt;ns:tag&gt; &lt;me@example.com&gt; &amp;lt;"),
    ],
)
def test_signs_that_are_not_markup_stay(text, html):
    assert to_html(text, {}) == f"<p>{html}</p>"


def test_a_topic_keeps_the_remark_after_it():
    html = to_html("[[deploy]](VPN)", {"deploy.md": "/t/"})
    assert html == '<p><a class="topic-link" href="/t/">[[deploy]]</a>(VPN)</p>'


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("(at https://a.com/x_(y)).", "https://a.com/x_(y)"),
        ("**https://a.com/_x_/y**", "https://a.com/_x_/y"),
        ("https://a.com/?a=1&copy=2, then", "https://a.com/?a=1&amp;copy=2"),
        ("www.a.com!", "http://www.a.com"),
    ],
)
def test_an_address_ends_where_the_sentence_goes_on(text, address):
    assert f'href="{address}"' in to_html(text, {})


def test_an_entity_in_a_target_or_a_title_makes_no_hidden_character():
    html = to_html('[a](https://a.com/&#x202E; "&#x202E;")', {})
    assert ("\u202e" in html, "href" in html, html.count("U+202E")) == (False, False, 2)


def test_random_lines_read_as_in_commonmark():
    parts = [*"*_`[]()\\<>&./ ", "**", "__", "``", "~~", " ", "a", "b1", "&amp;", "[x](y)", "(see a.md)"]
    chance = random.Random(1)
    for _ in range(1500):
        text = "Then " + "".join(chance.choices(parts, k=chance.randint(2, 12)))
        assert wording(to_html(text, {})) == expected_wording(text), text
