"""A project that uses Codex, as the command line and as a hub see it."""

import json

from memoryhub.audit.engine import audit
from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.survey import survey

OWN_CONFIG, USER_CONFIG = "ws/.codex/config.toml", "home/.codex/config.toml"
STORE = "home/.codex/memories"
SUMMARY = f"{STORE}/memory_summary.md"
TRUST = '[projects."@ROOT@/ws"]\ntrust_level = "trusted"\n'
TRUSTED = {"ws": {"git": True}, USER_CONFIG: TRUST}
REMEMBERING = {USER_CONFIG: f"features.memories = true\n{TRUST}"}


def surveys(box, folders=("ws",), start=None):
    homes = {"codex": [str(box.home / ".codex")]}
    folders = [str(box.root / folder) for folder in folders]
    found = discover(Disk(), folders, [str(box.home / ".pizzapi")], Bounds(), other_homes=homes)
    return [
        survey(Disk(), each, Bounds(), start=start and str(box.root / start)) for each in found.workspaces
    ]


def surveyed(box, start=None):
    [result] = (each for each in surveys(box, start=start) if each.workspace.root == str(box.workspace))
    return result


def prompt(box, start=None):
    return surveyed(box, start).reader("codex").main_prompt


def findings(box):
    return [(each.rule, str(each.severity), box.short(each.path), each.line) for each in audit(surveyed(box))]


def preview(box, folder="ws"):
    return json.loads(box.run("preview", "codex", box.root / folder, "--json").stdout)


def refusal(box):
    result = box.run("preview", "codex", box.workspace, exits=(2,))
    assert not result.stdout
    return result.stderr
