import random
import re
from html import unescape
from html.parser import HTMLParser

import pytest

from projects.rendering import MAX_CHARS, render

TOPICS = {"auth.md": "/t/auth/", "my notes.md": "/t/notes/", "_a_.md": "/t/a/?x=1&y=2"}


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        rendered = render(text, TOPICS)
        assert not rendered.plain, text
        self.html = rendered.html
        self.feed(self.html)
        self.links = [attributes["href"] for tag, attributes in self.tags if tag == "a"]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("(see auth.md)", "/t/auth/"),
        ("[Auth](auth.md)", "/t/auth/"),
        ("[Auth](./auth.md#tokens)", "/t/auth/"),
        ("[Auth][a]\n\n[a]: auth.md", "/t/auth/"),
        ("`auth.md`", "/t/auth/"),
        ("[`auth.md`](auth.md)", "/t/auth/"),
        ("[[auth]]", "/t/auth/"),
        ("[[auth|Signing in]]", "/t/auth/"),
        ("[Notes](my%20notes.md)", "/t/notes/"),
        ("(see _a_.md)", "/t/a/?x=1&y=2"),
    ],
)
def test_topics_are_linked_once(text, url):
    assert Page(text).links == [url]


@pytest.mark.parametrize(
    "text",
    [
        "(see gone.md) [a](gone.md) `gone.md` [[gone]]",
        "auth.md in passing",
        "```\n(see auth.md)\n```",
        "`[[auth]]`",
        "[a](/admin/) [b](../x) [c](//example.com) [d](#top)",
        "[a](javascript:alert(1)) [b](JaVa&#115;cript:x) [c](data:text/html,x)",
        "[a](https://example.com/\u202egpj.exe)",
    ],
)
def test_nothing_else_local_or_odd_is_clickable(text):
    assert Page(text).links == []


@pytest.mark.parametrize("text", ["[a]({})", "![a]({})", "![]({})", "<{}>", "See {}."])
def test_external_links_and_images_are_plain_links(text):
    url = "https://example.com/a_b.png"
    assert Page(text.format(url)).tags[1:] == [("a", {"href": url, "rel": "noopener noreferrer nofollow"})]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- unseen -->",
        "<unseen>",
        "<script>unseen</script>",
        "[//]: # (unseen)",
        "[a](unseen)",
        "[a](auth.md#unseen)",
        '[a]("(unseen(',
        "[a](http://localhost:unseen)",
        "[](https://example.com/unseen)",
        '[a](https://example.com "unseen")',
        "![unseen](x.png)",
        "```sh unseen\nx\n```",
        "| a |\n|---|\n| 1 | unseen |",
        "---\na: 1 # unseen\n---\n",
        "---\n# unseen\na: 1\n---\n",
        "---\na: unseen\na: 2\n---\n",
    ],
)
def test_what_the_model_reads_is_shown(text):
    assert "unseen" in Page(text).text


def test_tasks_strikethrough_and_alignment():
    page = Page("- [x] ~~old~~ ~5 or ~6\n- [ ] new\n\n| a |\n|--:|\n| `x\\|y` |\n")
    boxes = [attributes for tag, attributes in page.tags if tag == "input"]
    assert [("checked" in box, "disabled" in box) for box in boxes] == [(True, True), (False, True)]
    assert "<del>old</del> ~5 or ~6" in page.html
    assert '<td align="right"><code>x|y</code></td>' in page.html


def test_front_matter_is_a_table():
    assert render('---\r\nname: "<b>"\r\ntags: [a, b]\r\n---\r\n# Title\r\n').html == (
        '<table class="front-matter"><tbody><tr><th scope="row">name</th><td>&lt;b&gt;</td></tr>'
        '<tr><th scope="row">tags</th><td>[a, b]</td></tr></tbody></table>\n<h1>Title</h1>'
    )


@pytest.mark.parametrize("header", ["a: b: c", "a: *missing", "a: [", '- a: "\\U99999999"'])
def test_invalid_front_matter_is_text(header):
    page = Page(f"---\n{header}\n---\nBody")
    assert page.tags[0] == ("pre", {"class": "front-matter"})
    assert header in page.text


def test_aliases_in_front_matter_are_not_expanded():
    levels = "".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 30))
    page = Page(f"---\nk0: &k0 boom\n{levels}---\n")
    assert page.tags[0] == ("table", {"class": "front-matter"})
    assert page.text.count("boom") == 1


@pytest.mark.parametrize(
    "text",
    ["a{}b", "`a{}b`", "```\na{}b\n```", "# a{}", "---\na: b{}c\n---\n", "[a](x{})", "http://a.com/b{} c"],
)
@pytest.mark.parametrize("character", ["\u200b", "\0", "\x02", "\r", "\ufdd0", "\ud800"], ids=ascii)
def test_hidden_characters_are_shown_everywhere(text, character):
    page = Page(text.format(character + "."))
    assert page.text.count(f"U+{ord(character):04X}") == 1
    assert character not in page.html


def test_a_bom_is_shown_and_leaves_the_heading_alone():
    assert re.fullmatch(r"<p><span.*U\+FEFF</span></p>\n<h1>Title</h1>", render("\ufeff# Title").html)


def test_an_entity_cannot_make_a_hidden_character():
    assert Page("&#x202E; &zwj; &#2; &copy;").text == "&#x202E; &zwj; &#2; ©"


def test_random_markup_stays_inert_and_whole():
    parts = [
        *'[]()<>`*_~\\"|!&\n ',
        "](",
        "[[auth]]",
        "(see auth.md)",
        "https://a.com/",
        "www.a.com",
        "- [ ] ",
    ]
    parts += ["<img src=x onerror=y>", "{: #id}", "\u200b", "\x02", "&#x200b;", "word", "[r]: x\n", "[r]"]
    chance = random.Random(1)
    for _ in range(600):
        text = "".join(chance.choices(parts, k=chance.randint(2, 12)))
        page = Page(text)
        used = {name for _, attributes in page.tags for name in attributes}
        assert used <= {"href", "rel", "class", "title", "type", "checked", "disabled", "aria-label"}, text
        assert all(url.startswith(("/t/", "http")) for url in page.links), text
        assert not re.search("[\u200b\x02\x03\ufdd0\ufdd1]|klzzwxh|wzxhzdk", unescape(page.html)), text
        assert page.text.count("U+200B") >= text.count("\u200b"), text


@pytest.mark.parametrize("text", ["a" * (MAX_CHARS + 1), "\0" * 30_000], ids=len)
def test_unmanageable_text_falls_back(text):
    rendered = render("<b>" + text)
    assert rendered.plain
    assert rendered.html.startswith('<pre class="plain">&lt;b&gt;')
    assert render(f"*next* {len(text)}").html == f"<p><em>next</em> {len(text)}</p>"


def test_empty_text():
    assert (render("").html, render("").plain) == ("", False)
