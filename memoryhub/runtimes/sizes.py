"""How much a prompt costs."""

from typing import NamedTuple

from memoryhub.runtimes.prompt import Fate, Origin, Prompt, text_of

BYTES_PER_TOKEN = 4  # The usual rule of thumb for English. No vendor's tokenizer is asked.


class Size(NamedTuple):
    bytes: int
    is_complete: bool  # False if something that may be sent was not read.

    @property
    def tokens(self) -> int:
        """To two digits, since it is only an estimate."""
        return int(float(f"{self.bytes / BYTES_PER_TOKEN:.2g}"))


def size_of(prompt: Prompt) -> Size:
    """Of all that is known of a session's start. The runtime's own prose is a placeholder, and left out."""
    around = {segment.origin for segment in (*prompt.before, *prompt.after)}
    # What only frames a placeholder is left out with it, so that the size is that of the download.
    segments = prompt.whole if around & {Origin.FILE, Origin.APP} else prompt.segments
    known = text_of(segment for segment in segments if segment.origin is not Origin.PLACEHOLDER)
    is_complete = prompt.exact and all(candidate.fate is not Fate.UNKNOWN for candidate in prompt.candidates)
    return Size(len(known.encode("utf-8", "replace")), is_complete)
