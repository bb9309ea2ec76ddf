"""The real PizzaPi against the `preview`, `key` and `tool` commands."""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memoryhub.runtimes.keys import key_of
from memoryhub.runtimes.pizzapi import RUNTIME
from memoryhub.runtimes.pizzapi.keys import session_root
from tests.cases.sandbox import Sandbox, load_cases
from tests.conformance import pizzapi_cases, pizzapi_session
from tests.conformance.common import CannotRun, Comparison, isolated
from tests.conformance.pizzapi_prompt import prompt_difference, text_difference

VERSION = RUNTIME.version
_SESSIONS_AT_ONCE = min(4, os.cpu_count() or 1)


class NoPrompt(Exception):
    """A session ended or stalled before it asked the model."""


class Trial(NamedTuple):
    group: str
    name: str
    difference: Callable[[Path, Sandbox], str]  # Given the binary and an empty sandbox.

    @property
    def title(self) -> str:
        return f"{self.group}: {self.name}"


def compare(scratch: Path, version: str, seed: int, count: int) -> Iterator[Comparison]:
    binary = install(scratch / version, version)
    folder = Path(tempfile.mkdtemp(prefix="cases-", dir=scratch))
    try:
        session(binary, _sandbox(folder / "plain"))
    except NoPrompt as error:
        raise CannotRun(str(error)) from error
    only = os.environ.get("CONFORMANCE_ONLY", "")
    trials = [trial for trial in _trials(seed, count) if re.search(only, trial.title)]
    roots = [folder / str(number) for number in range(len(trials))]
    # Not threads: running MemoryHub in a sandbox replaces the process's environment.
    pool = ProcessPoolExecutor(_SESSIONS_AT_ONCE)
    try:
        yield from pool.map(partial(_run, binary), trials, roots)
    finally:
        pool.shutdown(cancel_futures=True)


def _run(binary: Path, trial: Trial, root: Path) -> Comparison:
    try:
        difference = trial.difference(binary, _sandbox(root))
    except NoPrompt as error:
        difference = str(error)
    if difference:
        only = shlex.quote(f"^{re.escape(trial.title)}$")
        difference += f"\nFiles: {root}\nTo replay only this one, set CONFORMANCE_ONLY={only}"
    else:
        shutil.rmtree(root, ignore_errors=True)
    return Comparison(trial.group, trial.name, difference)


def install(folder: Path, version: str) -> Path:
    if not re.fullmatch(r"\d+\.\d+\.\d+[\w.+-]*", version):
        raise CannotRun(f"{version!r} is not a version such as {VERSION}.")
    package = f"@pizzapi/cli-linux-{'arm64' if platform.machine() == 'aarch64' else 'x64'}"
    binary = folder / "node_modules" / package / "bin/pizza"
    if not binary.exists():
        if not shutil.which("npm"):
            raise CannotRun("PizzaPi is installed with npm, which is not on the PATH.")
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund"]
        done = subprocess.run(
            ["npm", "install", *options, f"{package}@{version}"], capture_output=True, text=True
        )
        if done.returncode or not binary.exists():
            raise CannotRun(f"npm did not install {package}@{version}: {done.stderr.strip()}")
    return binary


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


def _sandbox(root: Path) -> Sandbox:
    root.mkdir()
    return Sandbox(root)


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
