"""The real PizzaPi against the `preview`, `key` and `tool` commands."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.pizzapi import RUNTIME
from memoryhub.runtimes.pizzapi.keys import session_root
from tests.cases.sandbox import Sandbox, load_cases
from tests.conformance import pizzapi_cases, pizzapi_session
from tests.conformance.common import Comparison, isolated
from tests.conformance.installing import PROCESSOR, npm_install
from tests.conformance.pizzapi_prompt import prompt_difference
from tests.conformance.trials import NoPrompt, Trial, run_trials, text_difference

VERSION = RUNTIME.version


def compare(scratch: Path, version: str, seed: int, count: int) -> Iterator[Comparison]:
    binary = npm_install(scratch, f"@pizzapi/cli-linux-{PROCESSOR}", version, "bin/pizza")
    return run_trials(binary, scratch, _trials(seed, count), session)


def session(binary: Path, box: Sandbox, calls=(), env=None) -> list[dict]:
    """The messages that the model receives after making `calls`."""
    agent_dirs = ("home/.pizzapi", *pizzapi_cases.MOVED_AGENT_DIRS.values())
    job = {
        "binary": str(binary),
        "home": str(box.home),
        "cwd": str(box.workspace),
        "agent_dirs": [str(_path(box, name)) for name in agent_dirs],
        "env": env or {},
        "calls": calls,
    }
    command = isolated([sys.executable, "-I", pizzapi_session.__file__])
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, cwd=box.root)
    if done.returncode:
        raise NoPrompt(done.stderr.strip())
    return json.loads(done.stdout)


def _trials(seed: int, count: int) -> Iterator[Trial]:
    for case in load_cases("pizzapi", "keys"):
        yield Trial("recorded keys", case["name"], partial(_key_difference, case["path"]))
    for case in load_cases("pizzapi", "tools"):
        # `latest_recap` is MemoryHub's name for a slash command, which no model can call.
        if calls := [call for call in case["calls"] if call["tool"] != "latest_recap"]:
            yield Trial("recorded tools", case["name"], partial(_tools_difference, case["before"], calls))
    random_cases = pizzapi_cases.random_cases(seed, count)
    for case in (*pizzapi_cases.recorded_cases(), *pizzapi_cases.untidy_cases(), *random_cases):
        yield Trial(case.group, case.name, partial(_preview_difference, case))


def _path(box: Sandbox, name: str) -> Path:
    return box.root / name.replace("@WS@", str(box.workspace)).replace("@STORE@", str(box.store))


def _enter(box: Sandbox, workspace: str) -> None:
    """The store goes where MemoryHub expects it, so with a wrong key PizzaPi finds no index."""
    box.workspace = box.root / workspace
    box.workspace.mkdir(parents=True, exist_ok=True)
    box.store = box.home / ".pizzapi/memory" / key_of(session_root(str(box.workspace)))


def _preview_difference(case: pizzapi_cases.Case, binary: Path, box: Sandbox) -> str:
    files = dict(case.files)
    if repository := files.pop("@WS@", None):
        box.write(box.root / case.workspace, repository)
    _enter(box, case.workspace)
    for name, content in files.items():
        path = _path(box, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            box.write(path, content)
    done = box.run("preview", "pizzapi", box.workspace, "--whole", "--json", exits=(0, 2))
    if done.exit_code:
        return f"MemoryHub gave no preview: {done.stderr.strip()}"
    preview = json.loads(done.stdout)
    if not any("does not start" in unknown for unknown in preview["unknowns"]):
        return prompt_difference(session(binary, box)[0]["content"], preview["whole"])
    with suppress(NoPrompt):
        session(binary, box)
        return "PizzaPi started, though MemoryHub says that it does not."
    return ""


def _key_difference(path: str, binary: Path, box: Sandbox) -> str:
    session(binary, box, env={"PIZZAPI_PROJECT_DIR": path})
    real = " ".join(store.name for store in box.store.parent.glob("*"))
    return text_difference(real, box.run("key", "--literal", path).stdout.removesuffix("\n"))


def _fill_store(box: Sandbox, files: dict[str, str]) -> None:
    _enter(box, "ws")
    shutil.rmtree(box.store, ignore_errors=True)
    for name, text in files.items():
        box.write(box.store / name, {"text": text})


def _outcome(box: Sandbox, results: list[str]) -> str:
    """The tools' results and the store, without what may vary: times, and the order of a listing."""
    parsed = []
    for text in results:
        result = {"error": text}
        with suppress(ValueError):
            result = json.loads(text)
        result.get("files", []).sort(key=lambda file: file["file"])
        parsed.append(result)
    store = {path.name: path.read_bytes().decode("utf-8", "surrogateescape") for path in box.store.glob("*")}
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z", "@NOW@", json.dumps([parsed, store], sort_keys=True))


def _tools_difference(before: dict[str, str], calls: list[dict], binary: Path, box: Sandbox) -> str:
    _fill_store(box, before)
    messages = session(binary, box, calls)
    real = _outcome(box, [message["content"] for message in messages if message["role"] == "tool"])
    _fill_store(box, before)
    options = ("--workspace", box.workspace, "--args")
    runs = [
        box.run("tool", call["tool"], *options, json.dumps(call["args"]), exits=(0, 1, 2)) for call in calls
    ]
    return text_difference(real, _outcome(box, [run.stdout or run.stderr for run in runs]))
