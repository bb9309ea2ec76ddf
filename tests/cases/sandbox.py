"""Lays out a recorded case on disk, and runs the command against it in this process."""

import base64
import hashlib
import json
import os
import random
import re
import string
import subprocess
from contextlib import chdir
from pathlib import Path
from typing import Any
from unittest import mock

from click.testing import CliRunner, Result

from memoryhub.cli import main

Case = dict[str, Any]

ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
    "hex": "0123456789abcdef",
}


def load_cases(file: str, group: str | None = None) -> list[Case]:
    """The cases in `file`.json, less those that record a bug which MemoryHub does not copy."""
    content = json.loads((Path(__file__).parent / f"{file}.json").read_text("utf-8"))
    return [case for case in (content[group] if group else content) if "upstream_bug" not in case]


def case_name(case: Case) -> str:
    return str(case["name"])


class Sandbox:
    """A case's files in an empty folder, with `home/` as HOME and `ws/` as the workspace."""

    def __init__(self, root: Path, case: Case | None = None) -> None:
        case = case or {}
        self.root = root.resolve()
        self.name: str = case.get("name", "")
        self.secrets: list[str] = []
        self.home = self.root / "home"
        self.workspace = self.root / "ws"
        self.store = self.root / self.fill("@STORE@")
        self.workspace.mkdir()
        self.home.mkdir()
        for name, spec in case.get("files", {}).items():
            self.write(self.root / self.fill(name), spec)

    def fill(self, text: str) -> str:
        digest = hashlib.sha256(str(self.workspace).encode()).hexdigest()[:8]
        text = text.replace("@STORE@", f"home/.pizzapi/memory/ws-{digest}")
        text = text.replace("@ROOTSLUG@", re.sub("[^A-Za-z0-9]", "-", str(self.root)))
        text = text.replace("@ROOT@", str(self.root))
        return re.sub(r"@RANDOM:(\w+):(\d+)@", self._made_up_secret, text)

    def _made_up_secret(self, match: re.Match[str]) -> str:
        """The same token gives the same value throughout a case."""
        rng = random.Random(self.name + match[0])
        self.secrets.append("".join(rng.choices(ALPHABETS[match[1]], k=int(match[2]))))
        return self.secrets[-1]

    def write(self, path: Path, spec: dict[str, Any]) -> None:
        # Cases assume the usual modes, whatever the developer's umask.
        umask = os.umask(0o022)
        try:
            self._create(path, spec)
        finally:
            os.umask(umask)
        if "mode" in spec:
            path.chmod(int(spec["mode"], 8))
        if "mtime" in spec:
            os.utime(path, (spec["mtime"], spec["mtime"]))

    def _create(self, path: Path, spec: dict[str, Any]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if "dir" in spec:
            path.mkdir(exist_ok=True)
        elif "git" in spec:
            subprocess.run(["git", "init", "-q", str(path)], check=True, capture_output=True)
        elif "fifo" in spec:
            os.mkfifo(path)
        elif "symlink" in spec:
            path.symlink_to(self.fill(spec["symlink"]))
        elif "base64" in spec:
            path.write_bytes(base64.b64decode(spec["base64"]))
        else:
            path.write_bytes(self.fill(spec["text"]).encode())

    def run(self, *arguments: object, exits: tuple[int, ...] = (0,)) -> Result:
        """Run `memoryhub`. A crash propagates. `stdout_bytes` is exact; `stdout` translates CRLF."""
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        env["XDG_CACHE_HOME"] = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        with mock.patch.dict(os.environ, env, clear=True), chdir(self.home):
            result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code in exits, f"exit {result.exit_code}: {result.stderr}"
        return result
