"""The one dotenv file that Gemini loads. It holds secrets, so a survey takes only the switches below."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from memoryhub.files.paths import ancestors
from memoryhub.files.source import MAX_MANIFEST_BYTES, Source, stat_or_none
from memoryhub.files.text import JS_SPACE, decode, unify_newlines
from memoryhub.runtimes.gemini import FOLDER

NAME = ".env"
SYSTEM_MD = "GEMINI_SYSTEM_MD"
TRUSTS, RESTRICTS = "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_RESTRICTED_MODE"
# Each can switch off a part of Gemini's own prompt.
SECTIONS = tuple(
    f"GEMINI_PROMPT_{section}"
    for section in (
        *("PREAMBLE", "COREMANDATES", "AGENTCONTEXTS", "AGENTSKILLS", "HOOKCONTEXT", "PRIMARYWORKFLOWS"),
        *("PLANNINGWORKFLOW", "OPERATIONALGUIDELINES", "SANDBOX", "INTERACTIVEYOLOMODE", "GIT"),
        "FINALREMINDER",
    )
)
# Each makes Gemini look in other folders.
MOVERS = ("GEMINI_CLI_HOME", "GEMINI_CLI_IDE_WORKSPACE_PATH")
SWITCHES = frozenset({SYSTEM_MD, TRUSTS, RESTRICTS, *SECTIONS, *MOVERS})

_GAP = "[" + JS_SPACE.replace("\n", "") + "]"
_NAME = re.compile(
    rf"^{_GAP}*+(?:export{_GAP}++)?([A-Za-z0-9_.-]++)(?:{_GAP}*+=|:[{JS_SPACE}])", re.MULTILINE
)
_QUOTES = "'\"`"
# It may span lines, but only a comment may follow it.
_QUOTED = re.compile(
    f"[{JS_SPACE}]*+("
    + "|".join(rf"{quote}(?:\\{quote}|[^{quote}])*{quote}" for quote in _QUOTES)
    + f"){_GAP}*+(?=#|$)",
    re.MULTILINE,
)
_BARE = re.compile("([^#\n]+)")


class Variable(NamedTuple):
    value: str
    line: int


def find(host: Source, cwd: str | None, user_folder: str | None, *, ignores_local: bool) -> str | None:
    """The first that exists hides the rest, even if it is a folder, as a virtual environment is."""
    for folder in (*(ancestors(cwd) if cwd else ()), *filter(None, [user_folder])):
        paths = [os.path.join(folder, FOLDER, NAME)]
        if folder == user_folder or not ignores_local:
            paths.append(os.path.join(folder, NAME))
        if found := next((path for path in paths if stat_or_none(host, path)), None):
            return found
    return None


def read(host: Source, path: str, *, everything: bool = False) -> dict[str, Variable]:
    text = unify_newlines(decode(host.read(path, MAX_MANIFEST_BYTES).data))
    return {name: variable for name, variable in _variables(text) if everything or name in SWITCHES}


def _variables(text: str) -> Iterator[tuple[str, Variable]]:
    end, counted, line = 0, 0, 1
    while name := _NAME.search(text, end):
        written = _QUOTED.match(text, name.end()) or _BARE.match(text, name.end())
        line += text.count("\n", counted, name.start())
        end, counted = (written or name).end(), name.start()
        yield name[1], Variable(_unquoted(written[1].strip(JS_SPACE)) if written else "", line)


def _unquoted(written: str) -> str:
    is_quoted = len(written) > 1 and written[0] in _QUOTES and written[0] == written[-1]
    value = written[1:-1] if is_quoted else written
    return value.replace("\\n", "\n").replace("\\r", "\r") if written.startswith('"') else value


def is_off(value: str) -> bool:
    return value.strip(JS_SPACE).lower() in ("0", "false")
