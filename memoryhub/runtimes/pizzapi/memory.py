"""From the bytes of MEMORY.md to the text that ends PizzaPi's system prompt."""

import os
from dataclasses import replace

from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.source import Source
from memoryhub.files.text import JS_SPACE, decode, line_at
from memoryhub.runtimes.pizzapi.stores import INDEX
from memoryhub.runtimes.prompt import Budget, Candidate, Cut, Fate, Origin, Prompt, Segment, Trap, wrapper

MAX_LINES = 200
MAX_BYTES = 25_600

_CLOSING_TAG = "</project-memory>"
_NOTE = "(memory index truncated to the load limit; use memory_read for topic files)\n"
_INSTRUCTION = (
    "\n\nWhen you learn a durable fact about this project (a build gotcha, a correction, a convention, "
    "an architecture detail), call the `memory_save` tool so it persists to future sessions."
)
_NOTE_WITHOUT_LOSS = Trap(
    "The model is told that the index was truncated, though nothing is lost",
    "PizzaPi counts the empty line after the last newline, and white space, against its caps.",
)


def budgets_of(text: str) -> tuple[Budget, Budget]:
    """Lines and bytes, counted as the runtime does: a final newline starts one more line."""
    lines = text.count("\n") + 1 if text else 0
    return Budget(lines, MAX_LINES, "lines"), Budget(len(text.encode()), MAX_BYTES, "bytes")


def capped(text: str) -> tuple[str, int]:
    """What the caps leave, and how many characters of `text` are whole in it."""
    kept = "\n".join(text.split("\n", MAX_LINES)[:MAX_LINES])
    encoded = kept.encode()
    if len(encoded) <= MAX_BYTES:
        return kept, len(kept)
    # The runtime cuts bytes, so it can split a character. So do we.
    return decode(encoded[:MAX_BYTES]), len(encoded[:MAX_BYTES].decode("utf-8", "ignore"))


def memory_prompt(source: Source, store: str) -> Prompt:
    path = os.path.join(store, INDEX)
    try:
        text = decode(source.read(path).data)
    except Unreadable as error:
        return _without_index(error)
    kept, whole = capped(text)
    truncated = whole < len(text)
    trimmed = kept.strip(JS_SPACE)
    index = Candidate(
        path, Fate.LOADED, "is the index", cut=Cut.at(text, whole), budgets=budgets_of(text),
        closing_tags=(_CLOSING_TAG,),
    )  # fmt: skip
    segments = []
    if trimmed:
        first_line = line_at(kept, len(kept) - len(kept.lstrip(JS_SPACE)))
        segments += [
            wrapper("\n\n<project-memory>\n"),
            Segment(trimmed, Origin.FILE, path, first_line),
            wrapper(f"\n{_CLOSING_TAG}\n"),
        ]
        if truncated:
            segments.append(Segment(_NOTE, Origin.MARKER))
    else:
        index = replace(index, fate=Fate.PASSED, reason="is blank up to the cap" if index.cut else "is blank")
    traps = (_NOTE_WITHOUT_LOSS,) if trimmed and truncated and not index.cut else ()
    return Prompt((*segments, wrapper(_INSTRUCTION)), (index,), truncated=truncated, traps=traps)


def _without_index(error: Unreadable) -> Prompt:
    index = Candidate.unread(error)
    if error.problem is Problem.DIRECTORY:
        return Prompt((), (index,))  # When its read fails, the runtime drops the instruction too.
    if index.fate is Fate.PASSED:
        return Prompt((wrapper(_INSTRUCTION),), (index,))
    return Prompt((), (index,), unknowns=(str(error),))
