"""Gemini CLI. Its load rules are in docs/runtimes/gemini.md."""

from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime("gemini", "Gemini", "0.72.0", "in the next session, or after /memory reload")
FOLDER = ".gemini"  # In a workspace, and in the user's home folder.
DEFAULT_NAME = "GEMINI.md"
