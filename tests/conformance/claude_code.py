"""The real Claude Code against `memoryhub preview claude-code`."""

import re
from collections.abc import Iterator
from pathlib import Path

from memoryhub.runtimes.claude_code import RUNTIME
from tests.cases.sandbox import Sandbox
from tests.conformance.claude_code_cases import random_cases, untidy_cases
from tests.conformance.common import Comparison
from tests.conformance.installing import PROCESSOR, npm_install
from tests.conformance.terminal_agents import QUESTION, Sent, compare_previews, recorded_cases, session

VERSION = RUNTIME.version

_ENV = {
    "ANTHROPIC_API_KEY": "dummy",
    "ANTHROPIC_BASE_URL": "@URL@",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
    "DISABLE_AUTOUPDATER": 1,
}
_CLOSING_TAG = "\n</system-reminder>"
_FIRST_HEADER = re.compile(r'(?<=\n\n)Contents of ["/<]')


def compare(scratch: Path, version: str, seed: int, count: int) -> Iterator[Comparison]:
    program = npm_install(scratch, f"@anthropic-ai/claude-code-linux-{PROCESSOR}", version, "claude")
    recorded = (recorded_cases("claude-code", group) for group in ("claude-code", "claude-any-order"))
    cases = [*(case for some in recorded for case in some), *untidy_cases(), *random_cases(seed, count)]
    return compare_previews(RUNTIME.id, program, ask, scratch, cases)


def ask(program: Path, box: Sandbox, cwd: Path) -> Sent:
    command = [program, "-p", QUESTION]
    bodies = session(command, box, cwd, env=_ENV, endpoint=r"/v1/messages(\?|$)", replies=[""])
    content = bodies[-1]["messages"][0]["content"]
    blocks = [content] if isinstance(content, str) else [block["text"] for block in content]
    joined = "".join(text for text in blocks if text.endswith(_CLOSING_TAG) and _FIRST_HEADER.search(text))
    header = _FIRST_HEADER.search(joined)
    return Sent(joined[header.start() : -len(_CLOSING_TAG)] if header else "")
