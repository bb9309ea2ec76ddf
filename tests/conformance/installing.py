"""Installs a maker's release in a scratch folder."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

from tests.conformance.common import CannotRun

PROCESSOR = "arm64" if platform.machine() == "aarch64" else "x64"  # As npm's packages name it.


def npm_install(scratch: Path, package: str, version: str, program: str) -> Path:
    """The path of `program`, which is relative to the package. No script of the package is run."""
    if not re.fullmatch(r"\d+\.\d+\.\d+[\w.+-]*", version):
        raise CannotRun(f"{version!r} is not a version such as 1.2.3.")
    folder = scratch / version
    path = folder / "node_modules" / package / program
    if not path.exists():
        if not shutil.which("npm"):
            raise CannotRun(f"{package} is installed with npm, which is not on the PATH.")
        folder.mkdir(parents=True, exist_ok=True)
        options = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund"]
        done = subprocess.run(
            ["npm", "install", *options, f"{package}@{version}"], capture_output=True, text=True
        )
        if done.returncode or not path.exists():
            raise CannotRun(f"npm did not install {package}@{version}: {done.stderr.strip()}")
    return path
