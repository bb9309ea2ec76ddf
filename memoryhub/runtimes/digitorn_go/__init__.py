"""Digitorn's Go runtime. Its load rules are in docs/runtimes/digitorn-go.md."""

from memoryhub.runtimes.digitorn import GO_ID
from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime(GO_ID, "Digitorn Go", "commit 51fe8f4", "at the next turn, in running chats too")
