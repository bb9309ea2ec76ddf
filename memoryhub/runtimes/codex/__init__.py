"""Codex CLI. Its load rules are in docs/runtimes/codex.md."""

from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime("codex", "Codex", "0.177.3", "in the next session")

AGENTS, OVERRIDE = "AGENTS.md", "AGENTS.override.md"
FOLDER = ".codex"
CONFIG = "config.toml"
PROJECT_CONFIG = f"{FOLDER}/{CONFIG}"

# What Rust's trim() removes. Python's strip() also takes U+001C to U+001F.
SPACE = "\t\n\v\f\r \x85\u00a0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
