"""The real Codex CLI against `memoryhub preview codex`."""

import re
from collections.abc import Iterator
from pathlib import Path

from memoryhub.runtimes.codex import RUNTIME
from tests.cases.sandbox import Sandbox
from tests.conformance.codex_cases import random_cases, untidy_cases
from tests.conformance.common import Comparison
from tests.conformance.installing import npm_install
from tests.conformance.terminal_agents import (
    QUESTION,
    Sent,
    compare_previews,
    event_stream,
    recorded_cases,
    session,
)

VERSION = RUNTIME.version

_SETTINGS = (
    'model_provider="mock"',
    'model_providers.mock={name="mock",base_url="@URL@/v1",env_key="MOCK_KEY",wire_api="responses"}',
    'chatgpt_base_url="@URL@/"',
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    *(f"features.{name}=false" for name in ("apps", "daemon_auto_start", "plugins", "shell_snapshot")),
)
_REPLY = event_stream({"type": "response.completed", "response": {"id": "done"}})
# How the parts that Codex writes by itself begin.
_VENDORS_OWN = (
    "You are Codex,",
    "<environment_context>",
    "<multi_agent_",
    "<permissions instructions>",
    "<skills_instructions>",
    "<tools>",
)
_SUMMARY = re.compile(r"(?s)\A## Memory\n.*?(={9} MEMORY_SUMMARY BEGINS .*MEMORY_SUMMARY ENDS ={9}).*")


def compare(scratch: Path, version: str, seed: int, count: int) -> Iterator[Comparison]:
    program = npm_install(scratch, "@openai/codex", version, "bin/codex.js")
    cases = [*recorded_cases("codex", "codex"), *untidy_cases(), *random_cases(seed, count)]
    return compare_previews(RUNTIME.id, program, ask, scratch, cases)


def ask(program: Path, box: Sandbox, cwd: Path) -> Sent:
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = [program, "exec", "--skip-git-repo-check", *options, QUESTION]
    bodies = session(command, box, cwd, env={"MOCK_KEY": "dummy"}, endpoint="/responses$", replies=[_REPLY])
    # With memories on, Codex also asks the model about them.
    texts = next(texts for texts in map(_texts, bodies) if QUESTION in texts)
    from_files = (text for text in texts if text and text != QUESTION and not text.startswith(_VENDORS_OWN))
    return Sent("\n\n".join(_SUMMARY.sub(r"\1", text) for text in from_files))


def _texts(body: dict) -> list[str]:
    parts = (part for item in body["input"] for part in item.get("content", ()))
    return [body.get("instructions", ""), *(part["text"] for part in parts)]
