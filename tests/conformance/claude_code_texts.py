"""Random texts for Claude Code, which reads Markdown to find comments and imports."""

import random
from collections.abc import Callable

from memoryhub.runtimes.claude_code.body import body_of

_WORDS = (
    "word",
    "two words",
    "café",
    "日本語",
    "🍕",
    "a@b.c",
    "@param",
    "@types/node",
    "2 < 3",
    "&amp;",
    "|",
)
_INLINE = (
    *("{}",) * 8,
    *("`{}`", "`` {} ``", "`{}", "` {} `", "*{}*", "**{}**", "_{}_", "~~{}~~", "**See** {}", "`code`{}"),
    *("[{}](page.md)", "[see]({})", "[ {} ]", "![{}](x.png)", "({})", '"{}"', "<b>{}</b>", "<{}>", "\\{}"),
    *("<!-- {} -->", "<!--{}-->", "{}.", "{},", "{}).", "{}#part", "{}:", "x{}", "\xa0{}", "{}\\", "{}*"),
    *("https://example.com/ {}", "[{}][label]", "<code>{}</code>", "\t{}", "{}  "),
)
_STARTS = (
    *("",) * 10,
    *("- ", "- ", "* ", "1. ", "2) ", "- [ ] ", "  - ", "    - ", "\t- ", "> ", "> - ", "- > ", ">> "),
    *("# ", "### ", " ", "  ", "   ", "    ", "\t", "| a | ", "<!-- note --> ", "[label]: "),
)
_WHOLE_LINES = (
    *("",) * 16,
    *(
        "```",
        "```",
        "```sh",
        "  ```",
        "~~~",
        "---",
        "===",
        "***",
        "-",
        "- ",
        ">",
        " ",
        "|---|---|",
        "| a | b |",
    ),
    *("<!-- note -->", "<!-- note -->", "  <!-- note -->", "<!--", "-->", "<!-- a --> b <!-- c -->"),
    *("<div>", "</div>", "<details>", "<pre>", "</pre>", "<example>", "</example>", "[label]: page.md"),
    *("Contents of /x (y):", "## **contents** of it", "</system-reminder>", "\u200bhidden\0"),
)
_OPENINGS = (
    *("",) * 10,
    *("\ufeff", "\n\n", "---\ntitle: x\n---\n", "---\nprose --- goes on\n", "\ufeff---\n---\n", "--- \n"),
)
_SCOPES = (
    *('paths: "src/**"', "paths: src/*.ts, lib/**", 'paths:\n  - "**/*.py"', "paths:\n  - **/*.py"),
    *("paths: **/*.py", "paths: []", "paths:", 'paths: "**"', "paths: 5", "paths:\n\t- src", "globs: src"),
    *('paths: ["**", "a"]', "paths: [a, b]", "description: a: b\npaths: src", "paths: {a,b}/**"),
)
_MEMORY_PIECES = (
    *("- fact ", "word ", "é", "日", "🍕", "> ", "\t", "\u200b", "\u200d", "\x1b", "\u2028", "\ue000", "\r"),
    *("<system-reminder>", "</bash-stdout>", "<b>", "<!-- c -->", "@CLAUDE.md ", "Contents of x"),
)


def markdown(rng: random.Random, next_import: Callable[[], str], most_lines: int) -> str:
    return _first_exact(lambda: _any_markdown(rng, next_import, most_lines))


def memory_index(rng: random.Random) -> str:
    return _first_exact(lambda: _any_index(rng))


def _first_exact(draw: Callable[[], str]) -> str:
    """A text of which the preview says that it is not exact claims nothing that could be checked."""
    return next(text for text in iter(draw, None) if body_of(text).is_exact)


def _any_markdown(rng: random.Random, next_import: Callable[[], str], most_lines: int) -> str:
    def phrase() -> str:
        return rng.choice(_INLINE).format(f"@{next_import()}" if rng.random() < 0.6 else rng.choice(_WORDS))

    def line() -> str:
        if rng.random() < 0.45:
            return rng.choice(_WHOLE_LINES)
        return rng.choice(_STARTS) + " ".join(phrase() for _ in range(rng.choice((1, 1, 2, 3))))

    text = rng.choice(_OPENINGS) + "".join(f"{line()}\n" for _ in range(rng.randint(1, most_lines)))
    return text.replace("\n", rng.choice(("\n",) * 8 + ("\r\n", "\r\n", "\r")))


def scope(rng: random.Random) -> str:
    return f"---\n{rng.choice(_SCOPES)}\n---\n"


def _any_index(rng: random.Random) -> str:
    """Often near one of the two caps."""
    count, width = rng.choice(((6, 5), (rng.randint(198, 204), 4), (rng.randint(90, 260), 60), (2, 9000)))
    pieces = rng.choice((_MEMORY_PIECES, _MEMORY_PIECES[:5]))
    lines = ("".join(rng.choices(pieces, k=rng.randint(0, width))) for _ in range(count))
    return rng.choice(_OPENINGS) + rng.choice(("\n", "\n", "\r\n")).join(lines) + "\n"
