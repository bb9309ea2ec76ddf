"""Fuzz the Markdown renderer: `python -m tests.fuzz.markdown [SECONDS] [SEED]`. Exits 1 for a fault."""

import random
import re
import signal
import sys
import time
from html.parser import HTMLParser

from projects.rendering.document import to_html
from projects.rendering.pool import CPU_SECONDS

TOPICS = {"auth.md": "/topics/auth"}
WORD = "\ue000"  # Stands for a word that occurs once.
PIECES = [
    *"[]()<>`*_~\\\"'|!&#:-=\t ",
    *[WORD] * 12,
    *["\n"] * 8,
    *("\n\n", "\r\n", "\r", "  ", "    ", "> ", "- ", "1. ", "2) ", "- [ ] ", "- [x] ", "# ", "**", "~~"),
    *("\n---\n", "---\na: ", "\n===\n", "\n```\n", "\n~~~ a ", "\n|-|-|\n", "\n-|-\n", "](", "![", "]["),
    *("[r]", "\n[r]: ", "[[auth]]", "[[auth|", "]]", "(see auth.md)", "](auth.md)", "](auth.md#"),
    *("https://example.com/", "www.example.com", "mailto:", "javascript:", "JaVa&#115;cript:", "data:"),
    *("<script>", "</script>", "<img src=x onerror=y>", '<a href="', "<!--", "-->", "<svg/onload=", "{: #a}"),
    *("[a](javascript:b)", "![a](https://example.com/b.png)", '" onclick="', "&lt;", "&#x202e;", "&#2;"),
    *("\0", "\x02", "\x03", "\x0c", "\xa0", "\u200b", "\u2028", "\u202e", "\ufeff", "\ufdd0", "\ud800", "é"),
]
_TAGS = {"h1", "h2", "h3", "h4", "h5", "h6", "p", "blockquote", "pre", "hr", "ul", "ol", "li", "br", "code"}
_TAGS |= {"table", "thead", "tbody", "tr", "th", "td", "a", "del", "em", "input", "span", "strong"}
_ATTRIBUTES = {"href", "rel", "class", "title", "start", "align", "scope"}
_ATTRIBUTES |= {"type", "checked", "disabled", "aria-label"}
_SAFE_LINK = re.compile("https?://|mailto:|/topics/", re.IGNORECASE)
_INTERNALS = re.compile("[\0\x02\x03\u200b\u202e\ufdd0\ufdd1]|klzzwxh|wzxhzdk")


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.active, self.readable = [], ""
        self.feed(markup)
        self.close()

    def handle_starttag(self, tag, attrs):
        found = dict(attrs)
        is_live = tag == "input" and "disabled" not in found
        is_safe = "href" not in found or _SAFE_LINK.match(found["href"])
        if tag not in _TAGS or found.keys() - _ATTRIBUTES or is_live or not is_safe:
            self.active.append(self.get_starttag_text())
        self.readable += f" {found['href']} " if "href" in found else ""

    def handle_data(self, data):
        self.readable += data


def document(pieces):
    # Longer than a language's name, which a fence does not show.
    return "".join(f"{'w' * 20}{n}w" if piece == WORD else piece for n, piece in enumerate(pieces))


def fault_in(text):
    """What is wrong with a text's rendering; empty if nothing is."""
    page = Page(to_html(text, TOPICS))
    if page.active:
        return "active content"
    if _INTERNALS.search(page.readable):
        return "a hidden character or a placeholder"
    return "lost text" if any(word not in page.readable for word in re.findall(r"w{20}\d+w", text)) else ""


def _out_of_time(*_):
    raise TimeoutError


def _outcome(pieces):
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        return fault_in(document(pieces))
    except (TimeoutError, RecursionError):
        return "plain"
    except Exception as error:
        return type(error).__name__
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _shrunk(pieces, fault):
    for at in [*reversed(range(len(pieces)))] * 2:
        if _outcome(shorter := pieces[:at] + pieces[at + 1 :]) == fault:
            pieces = shorter
    return pieces


def main(seconds=120, seed=0):
    signal.signal(signal.SIGPROF, _out_of_time)
    to_html("Load the *extensions* before any clock runs.", {})
    chance, end, runs, faults = random.Random(seed), time.monotonic() + seconds, 0, set()
    while time.monotonic() < end:
        runs += 1
        few = [WORD, *chance.sample(PIECES, chance.randint(3, 30))]  # Few kinds of piece meet more often.
        pieces = chance.choices(few, k=chance.randint(2, 30))
        if runs % 500 == 0 and _outcome(pieces[:4] * 500) == "plain":  # No fault: the site shows its source.
            print(f"slow when repeated: {document(pieces[:4])!a}")
        if fault := _outcome(pieces):
            report = f"{fault}: {re.sub(r'w{20}[0-9]+w', 'WORD', document(_shrunk(pieces, fault)))!a}"
            if report not in faults:
                print(report, flush=True)
            faults.add(report)
    print(f"{runs:,} documents, {len(faults)} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
