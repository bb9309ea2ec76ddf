"""`memoryhub preview digitorn` against the compiler and memory loader of the makers' release."""

import json
import random
import re
import shutil
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from unittest import mock

from memoryhub.files.source import Disk
from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.manifest import is_manifest, load
from tests.cases.sandbox import Case, Sandbox, load_cases
from tests.conformance.common import Comparison
from tests.conformance.digitorn_cases import random_case, unchecked_cases, untidy_cases
from tests.conformance.digitorn_release import Release

VERSION = "1.0.3"

APART = "known: only Digitorn rejects"
# Their words for the faults that docs/runtimes/digitorn.md lists under "Not modelled".
UNCHECKED = re.compile(
    r"\.brain\b|\bmodules\.|\bModule '|\bhooks\b|\bcredential|\bgreeting\b|at least one agent", re.IGNORECASE
)
# Faults planted in MemoryHub, each of which the recorded cases must expose.
PLANTED = {
    "a cap that is one too low": ("memory.MAX_CHARACTERS", 3999),
    "another folder for an app's file": ("memory.APPS_FOLDER", ".digitorn/app"),
    "templates that do not nest": ("templates.MAX_DEPTH", 0),
    "no validation": ("app.validate", lambda manifest: None),
}


class Trial:
    """A case on disk, where both sides read the same files."""

    def __init__(self, group: str, case: Case, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.group, self.box = group, Sandbox(folder, case)
        if "copy" in case:
            shutil.copytree(case["copy"], self.box.workspace, dirs_exist_ok=True)
        self.manifest = str(self.box.root / case["manifest"])
        self.cwd = self.box.root / case.get("cwd", "home")
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.env = {name: self.box.fill(value) for name, value in case.get("env", {}).items()}

    def job(self) -> dict:
        return {"manifest": self.manifest, "cwd": str(self.cwd), "env": self.env}

    def ours(self) -> dict:
        command = ["preview", "digitorn", self.manifest, "--json", "--daemon-cwd", self.cwd]
        command += [f"--env={name}={value}" for name, value in self.env.items()]
        try:
            names = [agent.id for agent in load(Disk(), self.manifest).agents]
        except Rejected as error:
            return {"rejected": [str(error)]}
        agents = {}
        for name in names or [""]:
            result = self.box.run(*command, f"--agent={name}", exits=(0, 2))
            if result.exit_code:
                return {"rejected": [result.stderr.strip()]}
            agents[name] = json.loads(result.stdout)
        return {"agents": agents}

    def judge(self, theirs: dict) -> Comparison:
        ours = self.ours()
        if "agents" in ours and "rejected" in theirs and all(map(UNCHECKED.search, theirs["rejected"])):
            return Comparison(APART, self.box.name, "")
        difference = _difference(theirs, ours)
        if not difference and "agents" in theirs and not is_manifest(Disk(), self.manifest):
            difference = "Digitorn compiles it, but a scan would not take it for a manifest."
        group = f"{self.group}, rejected" if "rejected" in theirs else self.group
        return Comparison(group, self.box.name, difference and f"{difference}\nIn {self.box.root}")


def compare(scratch: Path, version: str, seed: int, count: int) -> Iterator[Comparison]:
    release = Release(scratch, version)
    groups = {
        "recorded cases": load_cases("digitorn"),
        "apps in the release": map(_shipped_case, release.shipped_manifests()),
        "untidy files": untidy_cases(),
        "deeper faults": unchecked_cases(),
        "random cases": (random_case(random.Random(f"{seed}-{n}"), f"{seed}-{n}") for n in range(count)),
    }
    folder = scratch / "cases"
    shutil.rmtree(folder, ignore_errors=True)
    trials = [
        Trial(group, case, folder / f"{group.split()[0]}-{number}")
        for group, cases in groups.items()
        for number, case in enumerate(cases)
    ]
    answered = list(zip(trials, release.answers([trial.job() for trial in trials], folder), strict=True))
    agreeing = []
    for trial, theirs in answered:
        yield (comparison := trial.judge(theirs))
        if trial.group == "recorded cases" and not comparison.difference:
            agreeing.append((trial, theirs))
    for name, (target, value) in PLANTED.items():
        with mock.patch(f"memoryhub.runtimes.digitorn.{target}", value):
            caught = any(_is_exposed(trial, theirs) for trial, theirs in agreeing)
        yield Comparison("planted faults are caught", name, "" if caught else "No case exposed it.")


def _is_exposed(trial: Trial, theirs: dict) -> bool:
    try:
        return bool(trial.judge(theirs).difference)
    except TypeError:  # Unvalidated values can crash a preview, which is not the difference sought.
        return False


def _shipped_case(manifest: Path) -> Case:
    """They ship no memory, so each gets some in its own folder and in the daemon's."""
    return {
        "name": f"{manifest.parent.name}/{manifest.name}",
        "copy": manifest.parent,
        "manifest": f"ws/{manifest.name}",
        "files": {f"{place}/.digitorn.md": {"text": f"Notes in {place}.\n"} for place in ("ws", "home")},
    }


def _fits(expected: str | None, found: str | None, unknowns: list[str]) -> bool:
    """A fact about the daemon's host may be anything on one line, if the preview calls it unknown."""
    facts = re.findall(r"\{\{sys\.\w+\}\}", " ".join(unknowns))
    if not (facts and expected and found):
        return False
    known = re.split("|".join(map(re.escape, facts)), found)
    return bool(re.fullmatch(".+".join(map(re.escape, known)), expected))


def _difference(theirs: dict, ours: dict) -> str:
    if "rejected" in theirs and "rejected" in ours:
        return ""
    for side, answer in (("Digitorn", theirs), ("MemoryHub", ours)):
        if "rejected" in answer:
            return f"Only {side} rejects it: {'; '.join(answer['rejected'])[:400]}"
    if list(theirs["agents"]) != list(ours["agents"]):
        return f"Digitorn has the agents {list(theirs['agents'])}, and MemoryHub {list(ours['agents'])}."
    for agent, fields in theirs["agents"].items():
        for field, expected in fields.items():
            found = ours["agents"][agent][field]
            if found != expected and not _fits(expected, found, ours["agents"][agent]["unknowns"]):
                pairs = enumerate(zip_longest(str(expected), str(found)))
                start = max(0, next((at for at, (a, b) in pairs if a != b), 0) - 30)
                shown = [ascii(str(text)[start : start + 120]) for text in (expected, found)]
                return f"{field} of {agent}, from {start}:\nDigitorn:  {shown[0]}\nMemoryHub: {shown[1]}"
    return ""
