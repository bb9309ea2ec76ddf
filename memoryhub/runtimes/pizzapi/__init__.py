"""PizzaPi. Its load rules are in docs/runtimes/pizzapi.md."""

from memoryhub.runtimes.prompt import Runtime

RUNTIME = Runtime("pizzapi", "PizzaPi", "0.52.0", "at the next prompt, in running sessions too")
