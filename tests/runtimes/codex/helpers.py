from tests.runtimes.agents import Agent

codex = Agent("codex", ".codex")

OWN_CONFIG, USER_CONFIG = "ws/.codex/config.toml", "home/.codex/config.toml"
STORE = "home/.codex/memories"
SUMMARY = f"{STORE}/memory_summary.md"
TRUST = '[projects."@ROOT@/ws"]\ntrust_level = "trusted"\n'
TRUSTED = {"ws": {"git": True}, USER_CONFIG: TRUST}
REMEMBERING = {USER_CONFIG: f"features.memories = true\n{TRUST}"}
