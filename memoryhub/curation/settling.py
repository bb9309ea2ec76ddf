"""Making one entry of two, such that everyone who got either gets the result."""

import re
from typing import NamedTuple

from memoryhub.curation.pairing import Entry, who_would_miss
from memoryhub.curation.plan import Aim, Change, Plan, editable_text, newline_of
from memoryhub.curation.trimming import Selection, inner_pieces_of
from memoryhub.files.errors import HubError
from memoryhub.markdown.fences import unclosed_fence
from memoryhub.markdown.pieces import marker_of
from memoryhub.runtimes.survey import Document, Survey

_CODE_OR_COMMENT = re.compile(r"(?<!`)(`++)[^`]*+\1|<!--.*?(?:-->|(?P<unclosed>\Z))", re.DOTALL)


class Settlement(NamedTuple):
    """Which entries stay, and which goes."""

    staying: tuple[Entry, ...]
    removed: Entry | None
    missed_by: list[str]  # Why the entry that was meant to go stays.

    def changed_by_keeping(self, kept: Entry) -> list[Document]:
        return [entry.document for entry in (*self.staying, self.removed) if entry and entry is not kept]


def settlement(survey: Survey, preferred: Entry, other: Entry) -> Settlement:
    if not (missed_by := who_would_miss(survey, other, preferred)):
        return Settlement((preferred,), other, [])
    if not who_would_miss(survey, preferred, other):
        return Settlement((other,), preferred, missed_by)
    return Settlement((preferred, other), None, missed_by)


def words_of(text: str) -> str:
    """An entry's text without its list marker, and without the indent that this gives its other lines."""
    marker = marker_of(text)
    lines = text[len(marker) :].strip().replace("\r\n", "\n").split("\n")
    return "\n".join(line.removeprefix(" " * len(marker)) for line in lines)


def settle(survey: Survey, settled: Settlement, words: str, title: str) -> Plan:
    """Each entry that stays gets these words."""
    if not (words := words_of(words)):
        raise HubError("The merged entry has no text. Write one, or keep one of the two.")
    rewritten = [entry for entry in settled.staying if words_of(entry.piece.text) != words]
    removed = settled.removed
    changes = []
    # The words reach their new place before they leave the old one.
    for path in dict.fromkeys(entry.document.path for entry in (*rewritten, removed) if entry):
        before = after = editable_text(survey, path) or ""
        if removed and removed.document.path == path:
            after = _without(survey, removed)
        for entry in sorted(rewritten, key=lambda entry: -entry.piece.start):
            if entry.document.path == path:
                is_shifted = (
                    removed and removed.document.path == path and removed.piece.start < entry.piece.start
                )
                # From the end of the text, the removal has moved nothing.
                shift = len(before.rstrip()) - len(after.rstrip()) if is_shifted else 0
                after = _rewritten(after, entry, entry.piece.start - shift, words)
        changes.append(Change(path, before.encode(), after.encode()))
    if not changes:
        raise HubError(
            "Both entries have these words, and each has readers of its own. Nothing would change."
        )
    return Plan(title, tuple(changes), aims=tuple(Aim(entry.document.path, words) for entry in rewritten))


def _without(survey: Survey, entry: Entry) -> str:
    inner = (piece for piece in inner_pieces_of(entry.document) if piece.start == entry.piece.start)
    plan = Selection(survey, entry.document, [next(inner, entry.piece).id]).delete()
    return (plan.changes[0].after or b"").decode()


def _rewritten(text: str, entry: Entry, start: int, words: str) -> str:
    marker = marker_of(entry.piece.text)
    first, *others = words.split("\n")
    lines = [marker + first, *(" " * len(marker) + line if line else "" for line in others)]
    # Either would swallow the entries that follow.
    if unclosed_fence(words) or unclosed_fence("\n".join(lines)):
        raise HubError("The text leaves a block of code open. Start it below the first line, and close it.")
    if any(found["unclosed"] is not None for found in _CODE_OR_COMMENT.finditer(words)):
        raise HubError("The text opens a comment with <!-- and does not close it.")
    return text[:start] + newline_of(text).join(lines) + text[start + len(entry.piece.text.rstrip()) :]
