"""Holds what Claude Code, Codex or Gemini CLI sends to its model against `memoryhub preview`."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.cases.sandbox import Case, Sandbox, load_cases
from tests.conformance import mock_session
from tests.conformance.common import CannotRun, Comparison, isolated
from tests.conformance.trials import NoPrompt, Trial, run_trials, text_difference

QUESTION = "a-question-for-the-mock"


class Refused(NoPrompt):
    """The program ended by itself, and asked the model nothing."""


class Sent(NamedTuple):
    injected: str
    files: list[dict[str, str]] | None = None  # Each `path` and `text`, where the request names them.


# Given the program, a sandbox with a case laid out, and the folder to start in.
Ask = Callable[[Path, Sandbox, Path], Sent]


def event_stream(*events: dict) -> str:
    """A streamed reply. An event is named after its `type`, if it has one."""
    return "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )


def session(
    command: Sequence[object],
    box: Sandbox,
    cwd: Path,
    *,
    env: Mapping[str, object],
    endpoint: str,
    replies: Sequence[str],
    until: str | None = QUESTION,
) -> list[dict]:
    """The JSON bodies that `command` posts to paths which match `endpoint`.

    `@URL@` in `command` and `env` stands for the mock's address. The mock gives `replies` in turn, and then
    repeats the last. The program is ended at the first request that holds `until`; with None it runs out.
    """
    temporary = box.root / "tmp"
    temporary.mkdir(exist_ok=True)
    usual = {"PATH": os.environ["PATH"], "HOME": box.home, "TMPDIR": temporary, "LANG": "C.UTF-8"}
    job = {
        "command": list(map(str, command)),
        "cwd": str(cwd),
        "env": {name: str(value) for name, value in {**usual, **env}.items()},
        "endpoint": endpoint,
        "replies": replies,
        "until": until,
    }
    script = isolated([sys.executable, "-I", mock_session.__file__])
    done = subprocess.run(script, input=json.dumps(job), capture_output=True, text=True, cwd=box.root)
    if done.returncode:
        raise CannotRun(f"the mock model failed: {done.stderr.strip()}")
    outcome = json.loads(done.stdout)
    if not any((until or "") in json.dumps(body) for body in outcome["bodies"]):
        failure, verb = (NoPrompt, "stalled") if outcome["stalled"] else (Refused, "ended")
        raise failure(f"The program {verb} without a prompt: {outcome['output'].strip()[-600:]}")
    return outcome["bodies"]


def recorded_cases(file: str, group: str) -> list[Case]:
    return [case | {"group": "recorded"} for case in load_cases(file, group)]


def compare_previews(
    runtime: str, program: Path, ask: Ask, scratch: Path, cases: Iterable[Case]
) -> Iterator[Comparison]:
    """A case has a `group`, a `name`, `files` as in tests/cases, and perhaps a `cwd`."""
    trials = (Trial(case["group"], case["name"], partial(difference, runtime, ask, case)) for case in cases)
    return run_trials(program, scratch, trials, lambda program, box: ask(program, box, box.workspace))


def difference(runtime: str, ask: Ask, case: Case, program: Path, box: Sandbox) -> str:
    for name, spec in case["files"].items():
        box.write(box.root / box.fill(name), spec)
    cwd = box.root / case.get("cwd", "ws")
    cwd.mkdir(parents=True, exist_ok=True)
    # MemoryHub goes first, since a session changes its home.
    done = box.run("preview", runtime, cwd, "--json", exits=(0, 2))
    stops = done.exit_code != 0
    if stops and "does not start" not in done.stderr:
        return f"MemoryHub gave no preview: {done.stderr.strip()}"
    try:
        sent = ask(program, box, cwd)
    except Refused:
        if stops:
            return ""
        raise
    if stops:
        return f"The program started, though MemoryHub says: {done.stderr.strip()}"
    preview = json.loads(done.stdout)
    return text_difference(sent.injected, preview["injected"]) or _files_difference(sent, preview["files"])


def _files_difference(sent: Sent, files: list[dict]) -> str:
    if sent.files is None:
        absent = [file["path"] for file in files if file["text"] not in sent.injected]
        return f"The request lacks the text that MemoryHub lists for {absent}." if absent else ""
    real, ours = ([(file["path"], file["text"]) for file in each] for each in (sent.files, files))
    return text_difference(repr(real), repr(ours))
