"""Digitorn's Python runtime. Its load rules are in docs/runtimes/digitorn.md."""

from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime(
    "digitorn", "Digitorn", "1.0.3 (Python)", "at the app's next boot: a deploy, reload or restart"
)
GO_ID = "digitorn-go"
MEMORY_FILE = ".digitorn.md"
