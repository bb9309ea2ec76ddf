"""Refusing words that cannot be a standard: the audit would report them, or some agent would alter them."""

from memoryhub.curation.onboarding.screening import screen, without_mentions
from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from memoryhub.markdown.blocks import MARK
from memoryhub.markdown.fences import unclosed_fence

MOST_CHARACTERS = 2_000  # Half of the smallest cap.


def checked_text(typed: str) -> str:
    """As it goes into files. Raises `HubError`."""
    screened = screen(typed)
    text = "\n".join(line.rstrip() for line in screened.lines).strip("\n")
    if not text.strip("> \t\n"):
        raise HubError("Write the rule.")
    if len(text) > MOST_CHARACTERS:
        raise HubError(
            f"A standard has at most {MOST_CHARACTERS:,} characters, since it goes into every prompt. "
            f"This has {len(text):,}."
        )
    for number, reason in screened.held.items():
        raise HubError(f"Line {number} holds {reason}. Remove it.")
    for number, line in enumerate(screened.lines, 1):
        if printable(line) != line or len(line.splitlines()) > 1:
            raise HubError(f"Line {number} holds a character that is not text. Remove it.")
        if MARK in line or line.lstrip().startswith("<!--"):
            raise HubError(f"Line {number} is a comment or a block's marker, which some agents do not get.")
    if unclosed_fence(text):
        raise HubError("A code block is not closed, and would swallow the rest of each file.")
    if without_mentions(text) != text:
        raise HubError("Put each word that starts with @ in backticks. Some agents take it for an import.")
    return text
