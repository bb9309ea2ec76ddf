"""The ways in which an import fails: Gemini's words for each, and ours."""

from typing import NamedTuple

from memoryhub.files.errors import Problem
from memoryhub.runtimes.flaws import Flaw, FlawKind
from memoryhub.runtimes.gemini.mentions import Mention
from memoryhub.runtimes.gemini.notes import shortened
from memoryhub.runtimes.prompt import Location


class Failure(NamedTuple):
    error: str  # As it stands in the prompt.
    reason: str
    fix: str = "Correct the path, which starts from this file's folder, or remove the import."


_REFUSED = "Path traversal attempt"
_COPY = "Copy the text into the project, and import that."
MISSING = Failure("ENOENT: no such file or directory, access '{path}'", Problem.MISSING.value)
BELOW_FILE = Failure("ENOTDIR: not a directory, access '{path}'", Problem.MISSING.value)
TOO_LONG = Failure("ENAMETOOLONG: name too long, access '{path}'", Problem.BAD_NAME.value)
ADDRESS = Failure(_REFUSED, "is an address", _COPY)
OUT_OF_BOUNDS = Failure(_REFUSED, "leads out of the folder that imports must stay in", _COPY)
BY_PROBLEM = {
    Problem.BAD_NAME: TOO_LONG,
    Problem.LOOP: Failure(_REFUSED, Problem.LOOP.value),
    Problem.DIRECTORY: Failure(
        "EISDIR: illegal operation on a directory, read",
        Problem.DIRECTORY.value,
        "Import each file by its name. If it is not meant as an import, put it in backticks.",
    ),
}


def failed(
    where: Location, mention: Mention, failure: Failure, *, is_flat: bool, has_stray_end: bool
) -> Flaw:
    word = f"@{shortened(mention.written)}"
    result = "loads nothing for it" if is_flat else "puts an error in its place"
    message, fix = f"{word} {failure.reason}, so Gemini {result}.", failure.fix
    if has_stray_end:
        message = f"Gemini takes the punctuation at the end of {word} for part of the path, and {result}."
        fix = "Put a space between the path and the punctuation."
    elif not mention.looks_like_path and failure in (MISSING, BELOW_FILE, TOO_LONG):
        message = f"Gemini takes {word} for an import, finds no such file, and {result}."
        fix = "Put it in backticks."
    return Flaw(FlawKind.BROKEN_IMPORT, where, message, fix, f"gemini {word}")


def too_deep(where: Location, mention: Mention, most: int) -> Flaw:
    word = f"@{shortened(mention.written)}"
    message = f"Gemini follows imports {most} levels deep, so it does not load {word}."
    return Flaw(
        FlawKind.BROKEN_IMPORT, where, message, "Import it from a file nearer the top.", f"gemini {word}"
    )


def too_many(where: Location) -> Flaw:
    message = "Gemini's imports are too many or too large to follow, so those from here on are unchecked."
    fix = "Import each file once, and put other words that start with @ in backticks."
    return Flaw(FlawKind.BROKEN_IMPORT, where, message, fix, "gemini too many")
