import random

import pytest

from projects.rendering.document import to_html
from tests.projects.rendering.oracle import expected_structure, structure

HABITS = {
    "list after text": "Steps:\n- one\n- two\n",
    "two-space nesting": "- a\n  - b\n    - c\n- d\n",
    "tab nesting": "- a\n\t- b\n\t\t- c\n",
    "bullets under a number": "1. a\n   - b\n2. c\n",
    "parenthesis numbers": "1) a\n2) b\n",
    "a change of marker": "- a\n* b\n1. c\n",
    "loose list": "- a\n\n- b\n- c\n",
    "second paragraph": "- a\n\n  b\n- c\n",
    "lazy line": "> - a\nb\n",
    "a year that starts a line": "It broke in\n2019. Twice.\n",
    "fence in an item": "1. Run:\n   ```sh\n   make\n\n   - not a list\n   ```\n2. Wait\n",
    "fence in a quote": "> ```\n> x\n> ```\n",
    "fence in a fence": "````md\n```\nx\n```\n````\n",
    "unclosed fence": "```\n# not a heading\n",
    "table after text": "Ports:\n| a | b |\n|---|--:|\n| 1 |\n# Next\n",
    "table in an item": "- a\n\n  a | b\n  --|--\n  1 | 2\n",
    "wrapped link definition": "[a]:\n  https://example.com\n",
    "issue number": "#12 is open\n",
    "underlined heading": "One\ntwo\n===\n",
    "indented code": "text\n\n    code\n\n    more\n",
}
LINES = ["- a", "  - b", "    - c", "1. x", "   y", "", "", "text", "> q", "> - r", "```", "  ```", "# h"]
LINES += ["***", "| a | b |", "|---|---|", "\t- t", "2) z", "    code", "* s"]


@pytest.mark.parametrize("text", HABITS.values(), ids=HABITS)
def test_common_habits_have_commonmarks_structure(text):
    assert structure(to_html(text, {})) == expected_structure(text)


def test_random_documents_have_commonmarks_structure():
    chance = random.Random(1)
    for _ in range(500):
        text = "\n".join(chance.choices(LINES, k=chance.randint(2, 7))) + "\n"
        assert structure(to_html(text, {})) == expected_structure(text), text


def test_code_is_kept_exactly():
    html = to_html("```make\nall:\n\techo *a* &amp; <b>\n```\n", {})
    assert html == "<pre><code>all:\n\techo *a* &amp;amp; &lt;b&gt;\n</code></pre>"


def test_a_list_keeps_its_first_number():
    assert '<ol start="3">' in to_html("3. c\n4. d\n", {})


def test_nesting_is_bounded():
    html = to_html("> " * 2000 + "deep", {})
    assert "deep" in html
    assert html.count("<blockquote>") < 50
