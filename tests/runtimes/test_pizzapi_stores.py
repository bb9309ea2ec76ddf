"""Links between a store's files, their names, and recaps."""

import pytest

from memoryhub.markdown.links import links_in, relink
from memoryhub.runtimes.pizzapi.stores import file_name_for, latest_recap


@pytest.mark.parametrize(
    "template",
    [
        "- Use tokens (see {}.md)\r\n",
        "[Auth](./{}.md#tokens 'x') (See ./{}.md)".replace("'", '"'),
        "[{0}.md]({0}.md) and [Auth](<{0}.md>)",
        "[`{0}.md`]({0}.md)",
        "[[{0}]] [[{0}.md]] [[{0}|Auth]] [[{0}#tokens]]",
        "```\nexample\n```\n`{}.md`",
    ],
)
def test_relink_mends_each_form(template):
    assert relink(template.format("auth", "auth"), "auth.md", "login.md") == template.format("login", "login")


@pytest.mark.parametrize(
    "text",
    [
        "(see oauth.md) (see Auth.md) (see docs/auth.md) auth.md [[author]]",
        "[Auth](https://example.com/auth.md)",
        "```\n(see auth.md)\n```",
        "~~~\n```\n(see auth.md)",
        "```\n```sh\n(see auth.md)\n```",
    ],
)
def test_relink_leaves_near_misses_and_code_blocks(text):
    assert relink(text, "auth.md", "login.md") == text


def test_markdown_links_are_percent_encoded():
    assert relink("[A](my%20notes.md)", "my notes.md", "our notes.md") == "[A](our%20notes.md)"


def test_hostile_and_long_text():
    assert [list(links_in(piece * 100_000 + "x`")) for piece in ("`", "[[", "](", "(see ", " ")] == [[]] * 5
    assert relink("(see a.md)\n" * 100_000, "a.md", "b.md") == "(see b.md)\n" * 100_000


@pytest.mark.parametrize(
    ("topic", "name"),
    [
        ("auth", "auth.md"),
        ("x/MEMORY.MD", "MEMORY.md"),
        ("../../up/", "up.md"),
        ("🍕", "__.md"),
        (".md", None),
    ],
)
def test_file_that_the_tools_open(topic, name):
    assert file_name_for(topic) == name


def test_latest_recap_is_the_last_whatever_its_date():
    recap = latest_recap("\n## 2031-01-01T00:00:00.000Z\nOld\n\n## 2030-01-02T03:04:05.678Z\n New \n")
    assert (recap.text, recap.time.year) == ("New", 2030)
    assert latest_recap("\n## Not a date\nText").time is None
    assert latest_recap("") is None
