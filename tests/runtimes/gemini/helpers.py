import json

from tests.runtimes.agents import Agent

gemini = Agent("gemini", ".gemini")

OWN_SETTINGS, USER_SETTINGS = "ws/.gemini/settings.json", "home/.gemini/settings.json"
RULES = "home/.gemini/trustedFolders.json"
TRUSTED = {"ws": {"git": True}, RULES: '{"@ROOT@/ws": "TRUST_FOLDER"}'}


def context(**settings):
    return json.dumps({"context": settings})


def flaws(box):
    return [
        (str(flaw.kind), box.short(flaw.where.path), flaw.where.line) for flaw in gemini.reader(box).flaws
    ]
