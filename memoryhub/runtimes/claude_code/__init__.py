"""Claude Code. Its load rules are in docs/runtimes/claude-code.md."""

from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime("claude-code", "Claude Code", "2.1.358", "in the next session")

FOLDER = ".claude"
RULES_FOLDER = f"{FOLDER}/rules"
SHARED_NAME, LOCAL_NAME, AGENTS_NAME = "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"
