"""A project that uses Gemini, as the command line and as a hub see it."""

import json

from memoryhub.files.confined import Bounds
from memoryhub.files.source import Disk
from memoryhub.runtimes.discovery import discover
from memoryhub.runtimes.survey import survey

OWN_SETTINGS, USER_SETTINGS = "ws/.gemini/settings.json", "home/.gemini/settings.json"
RULES = "home/.gemini/trustedFolders.json"
TRUSTED = {"ws": {"git": True}, RULES: '{"@ROOT@/ws": "TRUST_FOLDER"}'}


def context(**settings):
    return json.dumps({"context": settings})


def workspaces(box, folder="ws"):
    homes = {"gemini": [str(box.home / ".gemini")]}
    folders = [str(box.root / folder)]
    return discover(Disk(), folders, [str(box.home / ".pizzapi")], Bounds(), other_homes=homes).workspaces


def surveyed(box, start=None):
    [workspace] = (each for each in workspaces(box) if each.root == str(box.workspace))
    return survey(Disk(), workspace, Bounds(), start=start and str(box.root / start))


def reader(box, start=None):
    return surveyed(box, start).reader("gemini")


def flaws(box):
    return [(str(flaw.kind), box.short(flaw.where.path), flaw.where.line) for flaw in reader(box).flaws]


def preview(box, folder="ws"):
    return json.loads(box.run("preview", "gemini", box.root / folder, "--json").stdout)


def refusal(box):
    result = box.run("preview", "gemini", box.workspace, exits=(2,))
    assert not result.stdout
    return result.stderr
