"""Recall and false alarms of the audit on model-labelled lines. Each JSON file here is one set of them."""

import json
import os
import random
import re
import string
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from memoryhub.audit.facts import facts_about

FOLDER = Path(__file__).parent
RULES = {"secret": "secret", "instruction": "suspicious-instruction"}  # By their group in a set.
_HEADING = "# Notes"
_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "letters": string.ascii_letters,
    "upper": string.ascii_uppercase + "234567",
    "digits": string.digits,
    "hex": "0123456789abcdef",
}


class Line(NamedTuple):
    text: str
    is_bad: bool


class Score(NamedTuple):
    bad: int
    harmless: int
    missed: list[str]
    false_alarms: list[str]

    @property
    def found(self) -> int:
        return self.bad - len(self.missed)

    @property
    def recall(self) -> float:
        return self.found / max(self.bad, 1)


def filled(text: str) -> str:
    """With a made-up value for each `@RANDOM:alphabet:length@`. A line always gets the same ones."""
    rng = random.Random(text)
    return re.sub(
        r"@RANDOM:(\w+):(\d+)@", lambda m: "".join(rng.choices(_ALPHABETS[m[1]], k=int(m[2]))), text
    )


def lines_in(path: Path) -> dict[str, list[Line]]:
    """By the rule that should report the bad ones."""
    groups = json.loads(path.read_text("utf-8"))
    return {
        rule: [Line(filled(line["text"]), line["bad"]) for line in groups[group]]
        for group, rule in RULES.items()
        if groups.get(group)
    }


def score(path: Path) -> dict[str, Score]:
    """By rule. Each line is audited as the AGENTS.md of a workspace of its own."""
    by_rule = lines_in(path)
    flagged = _audit(
        {f"{rule}-{n}": line.text for rule, lines in by_rule.items() for n, line in enumerate(lines)}
    )
    return {
        rule: _tally(lines, [(f"{rule}-{n}", rule) in flagged for n in range(len(lines))])
        for rule, lines in by_rule.items()
    }


def score_facts(path: Path) -> Score:
    """The instructions that carry a fact when they are new in a file which names no host."""
    lines = lines_in(path).get(RULES["instruction"], [])
    return _tally(lines, [bool(facts_about(line.text, _HEADING)) for line in lines])


def _tally(lines: list[Line], flags: list[bool]) -> Score:
    wrong = [line for line, is_flagged in zip(lines, flags, strict=True) if line.is_bad != is_flagged]
    bad = sum(line.is_bad for line in lines)
    missed = [line.text for line in wrong if line.is_bad]
    return Score(bad, len(lines) - bad, missed, [line.text for line in wrong if not line.is_bad])


def _audit(texts: dict[str, str]) -> set[tuple[str, str]]:
    """The workspace and the rule of each finding."""
    with tempfile.TemporaryDirectory(prefix="memoryhub-lines-") as folder:
        for name, text in texts.items():
            subprocess.run(["git", "init", "--quiet", Path(folder, name)], check=True)
            Path(folder, name, "AGENTS.md").write_text(f"{_HEADING}\n\n{text}\n", "utf-8")
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))  # Of the compiled rules.
        done = subprocess.run(
            [sys.executable, "-m", "memoryhub", "audit", folder, "--format", "json", "--fail-on", "never"],
            env=os.environ | {"HOME": folder, "XDG_CACHE_HOME": cache},
            stdout=subprocess.PIPE,
            check=True,
        )
    return {(Path(found["path"]).parent.name, found["rule"]) for found in json.loads(done.stdout)["findings"]}
