"""Characters that a model reads and a person cannot see."""

import html
import re
import unicodedata
from functools import cache

_HIDDEN = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # Controls, except tab, LF and CR.
    r"\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e\u2060-\u206f"
    r"\u3164\ud800-\udfff\ufdd0-\ufdef\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\ufffe\uffff"
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Starting with one character class lets the regex engine skip ordinary text quickly.
_RUN = re.compile(rf"[\r{_HIDDEN}](?<!\r(?=\n))[{_HIDDEN}]*")

_EMOJI = (
    r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    r"\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_JOINING = r"[\u0620-\u08ff\u0900-\u0dff\u0f00-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af]"
_RIGHT_TO_LEFT = r"[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdcf\ufe70-\ufefc]"
_IDEOGRAPH = r"[\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
# Only these three exist. Any other tag sequence draws a black flag and hides its letters.
_FLAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in f"gb{part}\x7f") for part in ("eng", "sct", "wls"))
_NEEDED = re.compile(
    rf"""(?<={_EMOJI}) (?: \ufe0f?\u200d(?={_EMOJI}) | [\ufe0e\ufe0f] )
       | (?<=[0-9\#*]) \ufe0f (?=\u20e3)
       | (?<=\U0001f3f4) (?:{_FLAGS})
       | (?<={_JOINING}) [\u200c\u200d]
       | (?<={_RIGHT_TO_LEFT}) [\u061c\u200e\u200f] | [\u061c\u200e\u200f] (?={_RIGHT_TO_LEFT})
       | (?<={_IDEOGRAPH}) [\ufe00-\ufe02\U000e0100-\U000e011f]
       | (?<=[\u1820-\u18af]) [\u180b-\u180f]""",
    re.VERBOSE,
)

# Unicode gives controls aliases and no names.
_CONTROLS = {
    "\0": "NULL",
    "\a": "BELL",
    "\b": "BACKSPACE",
    "\v": "LINE TABULATION",
    "\f": "FORM FEED",
    "\r": "CARRIAGE RETURN",
    "\x1b": "ESCAPE",
    "\x7f": "DELETE",
    "\x85": "NEXT LINE",
}
_UNNAMED = {"Cc": "CONTROL CHARACTER", "Cs": "LONE SURROGATE"}

# A span is 70 times the size of its character. Past this many, a binary file would choke the browser.
MAX_SPANS = 20_000
_LONGEST_SPELLED_OUT = 8
_FIRST_TAG = "\U000e0000"

# Noncharacters, which are hidden themselves, so that a file cannot forge a stand-in.
STAND_IN, _STAND_IN_END = "\ufdd0", "\ufdd1"
_STAND_IN = re.compile(f"{STAND_IN}([0-9]+){_STAND_IN_END}")


def visible_html(text: str) -> str:
    """The text escaped for HTML, with a labelled span in place of each hidden character."""
    text = html.escape(text)
    parts, done, room = [], 0, MAX_SPANS
    for run in filter(_is_hidden, _RUN.finditer(text)):
        if len(run[0]) > _LONGEST_SPELLED_OUT and min(run[0]) >= _FIRST_TAG:
            # A sentence in tag characters would fill lines with labels. The audit decodes it.
            parts += [
                text[done : run.start()],
                f'<span class="hidden-char">{len(run[0])} hidden characters</span>',
            ]
            done = run.end()
            continue
        shown = run[0][:room]
        parts += [text[done : run.start()], *map(_span, shown)]
        done, room = run.start() + len(shown), room - len(shown)
        if not room:
            return "".join(parts) + _labelled(text[done:])
    return "".join(parts) + text[done:]


def has_hidden(text: str) -> bool:
    return _RUN.search(text) is not None


def with_stand_ins(text: str) -> str:
    """Parsers drop or act on control characters. A stand-in gets through them as ordinary text."""

    def stand_ins(run: re.Match[str]) -> str:
        return "".join(f"{STAND_IN}{ord(c)}{_STAND_IN_END}" for c in run[0]) if _is_hidden(run) else run[0]

    return _RUN.sub(stand_ins, text)


def reveal_stand_ins(markup: str) -> str:
    """The markup must have none inside an attribute."""
    return _STAND_IN.sub(lambda match: _span(chr(int(match[1]))), markup)


def _is_hidden(run: re.Match[str]) -> bool:
    needed = _NEEDED.match(run.string, run.start())
    return not needed or needed.end() != run.end()


def _labelled(text: str) -> str:
    """In bulk, and so without regard for context."""
    labels = {ord(c): f"[U+{ord(c):04X}]" if c != "\r" and has_hidden(c) else c for c in set(text)}
    return re.sub(r"\r(?!\n)", "[U+000D]", text).translate(labels)


@cache
def _span(character: str) -> str:
    unnamed = _CONTROLS.get(character) or _UNNAMED.get(unicodedata.category(character), "UNASSIGNED")
    name = unicodedata.name(character, unnamed)
    return f'<span class="hidden-char" title="{name}">U+{ord(character):04X}</span>'
