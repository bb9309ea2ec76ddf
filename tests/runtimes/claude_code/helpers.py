import json

from tests.runtimes.agents import Agent

claude = Agent("claude-code", ".claude")

OWN_SETTINGS, LOCAL_SETTINGS = "ws/.claude/settings.json", "ws/.claude/settings.local.json"
USER_SETTINGS, STATE = "home/.claude/settings.json", "home/.claude.json"
STORE = "home/.claude/projects/@ROOTSLUG@-ws/memory"
INDEX = f"{STORE}/MEMORY.md"
APPROVED = {STATE: '{"projects": {"@ROOT@/ws": {"hasClaudeMdExternalIncludesApproved": true}}}'}


def settings(**values):
    return json.dumps(values, indent=1)


def instruction_files(mode):
    return settings(pluginConfigs={"agents-md@builtin": {"options": {"instructionFiles": mode}}})
