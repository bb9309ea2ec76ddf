"""Installs the makers' release in the scratch folder, and asks it what it makes of some manifests."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.conformance.common import CannotRun, isolated

# What the compiler and the modules that it checks import, in the ranges that 1.0.3 asks for.
DEPENDENCIES = (
    *("aiohttp<4", "croniter<3", "cryptography<48", "httpx<0.29", "platformdirs<5", "pydantic<3"),
    *("pydantic-settings<3", "pyyaml<7", "sqlalchemy[asyncio]<3", "structlog<25"),
)


class Release:
    def __init__(self, scratch: Path, version: str) -> None:
        self._folder = scratch / f"release-{version}"
        self._python = self._folder / "bin/python"
        done = self._folder / "installed"
        if not done.exists():
            _run("make an environment", [_python_312(scratch), "-m", "venv", "--clear", self._folder])
            install = [self._python, "-m", "pip", "install", "--quiet", "--no-compile", "--only-binary=:all:"]
            _run("install its dependencies", [*install, *DEPENDENCIES])
            _run("install the release", [*install, "--no-deps", f"digitorn=={version}"])
            done.touch()

    def shipped_manifests(self) -> list[Path]:
        found = sorted(self._folder.glob("lib/python3.12/site-packages/digitorn/builtins/*/app*.yaml"))
        if not found:
            raise CannotRun("the release has no apps in digitorn/builtins.")
        return found

    def answers(self, jobs: list[dict], folder: Path) -> list[dict]:
        """One process answers every job, with no network and `folder` for a home."""
        asked, answered = folder / "jobs.json", folder / "answers.json"
        asked.write_text(json.dumps(jobs))
        # -I keeps this folder off the path, where our digitorn.py would hide their package.
        command = [self._python, "-I", Path(__file__).with_name("digitorn_driver.py"), asked, answered]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
        _run("run the release", isolated(command), env=env, cwd=folder, timeout=120 + len(jobs))
        return json.loads(answered.read_text())


def _python_312(scratch: Path) -> str:
    # Being on the PATH is not enough: a version manager's shim is there even when it will not run.
    for python in ("python3.12", own := str(scratch / "python/bin/python3.12")):
        if shutil.which(python) and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    if not shutil.which("micromamba"):
        raise CannotRun("Digitorn needs Python 3.12. Put a working `python3.12` or `micromamba` on the PATH.")
    place = ["--root-prefix", scratch / "mamba", "--prefix", scratch / "python"]
    create = ["micromamba", "create", "--yes", *place, "--override-channels", "--channel", "conda-forge"]
    _run("install Python 3.12", [*create, "python=3.12"])
    return own


def _run(purpose: str, command: list, timeout: int = 900, **options) -> None:
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=timeout, **options)
    except subprocess.TimeoutExpired:
        raise CannotRun(f"could not {purpose} within {timeout} seconds.") from None
    if done.returncode:
        raise CannotRun(f"could not {purpose}:\n{(done.stderr or done.stdout).strip()[-1500:]}")
