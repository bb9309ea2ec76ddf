"""Holds a preview, with its placeholders, against a real prompt."""

import re

from tests.conformance.pizzapi_cases import MARK
from tests.conformance.trials import shared_length, text_difference

_PLACEHOLDER = re.compile("(⟨[^⟩]*⟩)")
_PLUGIN_RULES = re.compile(r"\n\n⟨rules of installed[^⟩]*⟩\Z")  # No case installs any.
_MODELLED = "|".join(
    ("\0?".join(MARK), "</?(?:addendum|project_context|project_instructions|project-memory)")
)


def prompt_difference(real: str, preview: str) -> str:
    """Empty if `real` is `preview` with nothing but PizzaPi's own text in place of each placeholder."""
    pieces = [piece for piece in _PLACEHOLDER.split(_PLUGIN_RULES.sub("", preview)) if piece]
    ends = {0}
    for piece in pieces:
        if _PLACEHOLDER.fullmatch(piece):
            reached = _placeholder_ends(real, ends, piece)
        else:
            reached = {start + len(piece) for start in ends if real.startswith(piece, start)}
        if not reached:
            closest = max(ends, key=lambda at: (shared_length(real[at : at + 200], piece), at))
            return text_difference(real[closest:], piece)
        ends = reached
    return text_difference(real[max(ends) :], "")


def _placeholder_ends(real: str, starts: set[int], placeholder: str) -> set[int]:
    if "user's own settings" in placeholder:
        allowed = re.compile(rf" ?# {MARK} setting\n\n.*\n")
        found = filter(None, (allowed.match(real, start) for start in starts))
        return {
            end for match in found for end in (match.end(), match.end() + real.startswith("\n", match.end()))
        }
    # The last placeholder borders on memory, whose instruction it must not swallow.
    stop = re.compile(_MODELLED + ("|memory_save" if "skills" in placeholder else "") + r"|\Z")
    ends: set[int] = set()
    for start in sorted(starts):
        if start not in ends:
            ends.update(range(start + 1, stop.search(real, start).start() + 1))
    return ends
