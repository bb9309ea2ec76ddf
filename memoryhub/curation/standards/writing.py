"""Putting a standard's block into a text, and taking it out.

A block comes with one extra newline, so the text alone tells how to restore every byte. That holds in a
clone that got the block through git too. A file that is only a block was made for it.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rapidfuzz import fuzz

from memoryhub.curation.plan import newline_of
from memoryhub.curation.standards import Wording
from memoryhub.files.merge import changes
from memoryhub.files.text import BOM
from memoryhub.markdown.blocks import Block, block_text, blocks_in
from memoryhub.markdown.fences import unclosed_fence
from memoryhub.markdown.headings import Weight, weight_of
from memoryhub.markdown.outline import trail_after
from memoryhub.markdown.pieces import body_start

_REWORDED = 50  # Of 100: how like a line of the standard another must be, to count as an edit of it.


class Edited(NamedTuple):
    text: str | None  # None where the file goes.
    dropped: tuple[str, ...] = ()  # Lines of the standard, as someone had reworded them.


def blocks_of(text: str, wording: Wording) -> list[Block]:
    return [block for block in blocks_in(text) if block.name == wording.name]


def says(block: Block, text: str) -> bool:
    """Blank lines and indents are a formatter's business."""
    return block.body is not None and _lines(block.body) == _lines(text)


def bodies_in(text: str, wording: Wording) -> list[list[str]]:
    """The lines of each of its blocks, for comparing two copies of a file."""
    return [_lines(block.body or "") for block in blocks_of(text, wording)]


def has_plain_end(text: str) -> bool:
    """False inside a code block, and under a heading such as "Never" that would change the rule."""
    limits = (weight_of(heading.title) is Weight.LIMITS for heading in trail_after(text))
    return not (unclosed_fence(text) or any(limits))


def at_the_end(text: str | None, wording: Wording) -> str:
    newline = newline_of(text or "")
    return ("" if text is None else text + newline) + _block(wording, newline)


def at_the_top(text: str, wording: Wording) -> str:
    """Below front matter and a title."""
    newline, at = newline_of(text), body_start(text)
    if text.startswith("# ", at):
        at = text.find("\n", at) + 1 or len(text)
    if text[:at].strip(BOM):
        return text[:at] + newline + _block(wording, newline) + text[at:]
    return text[:at] + _block(wording, newline) + newline + text[at:]


def updated(text: str, wording: Wording) -> Edited:
    """With one block of the latest version, where the first one stands."""
    dropped: list[str] = []
    first, *rest = _whole_blocks(text, wording)
    for block in reversed(rest):
        shorter, lines = _without(text, block, wording)
        text, dropped = shorter or "", [*lines, *dropped]
    if says(first, wording.text) and first in blocks_of(text, wording):
        return Edited(text, tuple(dropped))
    added, reworded = _foreign_lines(first, wording)
    fresh = _block(wording, _newline_in(text, first))
    return Edited(text[: first.start] + fresh + "".join(added) + text[first.end :], (*reworded, *dropped))


def removed(text: str, wording: Wording) -> Edited:
    left: str | None = text
    dropped: list[str] = []
    for block in reversed(_whole_blocks(text, wording)):
        left, lines = _without(left or "", block, wording)
        dropped[:0] = lines
    return Edited(left, tuple(dropped))


def _without(text: str, block: Block, wording: Wording) -> Edited:
    """Lines that someone has added inside the block stay."""
    added, reworded = _foreign_lines(block, wording)
    newline, before, rest = _newline_in(text, block), text[: block.start], "".join(added) + text[block.end :]
    if not (before or rest):
        return Edited(None, reworded)
    if not before.strip(BOM):
        return Edited(before + rest.removeprefix(newline), reworded)
    shorter = before.removesuffix(newline)
    joins_lines = shorter.strip(BOM) and not shorter.endswith("\n") and rest and not rest.startswith(newline)
    return Edited((before if joins_lines else shorter) + rest, reworded)


def _whole_blocks(text: str, wording: Wording) -> list[Block]:
    """A marker that has lost its partner takes the standard's lines next to it."""
    known = {line for version in wording.versions for line in _lines(version)}
    found: list[Block] = []
    for block in blocks_of(text, wording):
        if block.body is None and block.is_opened:
            body = "".join(_run_of(known, text[block.end :].splitlines(keepends=True)))
            block = block._replace(end=block.end + len(body), body=body)
        elif block.body is None:
            earlier = text[found[-1].end if found else int(text.startswith(BOM)) : block.start]
            body = "".join(_run_of(known, earlier.splitlines(keepends=True)[::-1])[::-1])
            block = block._replace(start=block.start - len(body), body=body)
        found.append(block)
    return found


def _run_of(known: set[str], lines: Sequence[str]) -> list[str]:
    """The first lines that are known, with the blank ones between them."""
    end = 0
    for number, line in enumerate(lines, 1):
        if line.strip() in known:
            end = number
        elif line.strip():
            break
    return list(lines[:end])


def _foreign_lines(block: Block, wording: Wording) -> tuple[list[str], tuple[str, ...]]:
    """Those that someone has added, and those that stand in place of a line of the standard."""
    if any(says(block, version) for version in wording.versions):
        return [], ()
    text = wording.versions[block.version - 1] if 0 < block.version <= len(wording.versions) else wording.text
    own, body = [line.strip() for line in text.splitlines()], (block.body or "").splitlines(keepends=True)
    edits = changes(own, [line.strip() for line in body])
    absent = [line for edit in edits for line in own[edit.start : edit.end] if line]
    added, reworded, shift = [], [], 0
    for edit in edits:
        run = []
        for line in body[edit.start + shift :][: len(edit.lines)]:
            plain = line.strip()
            like = max(absent, key=partial(_likeness, other=plain), default="") if plain else ""
            if not like or _likeness(like, plain) < _REWORDED:
                run.append(line)
                continue
            if plain != like:  # Otherwise it has only moved.
                reworded.append(plain)
            if plain == like or plain not in like:  # The rest of a wrapped line is still to come.
                absent.remove(like)
        added += run if "".join(run).strip() else []
        shift += len(edit.lines) - (edit.end - edit.start)
    return added, tuple(reworded)


def _likeness(own: str, other: str) -> float:
    """A line that has grown, or that a formatter has wrapped, is still the same line."""
    return 100 if own in other or other in own else fuzz.ratio(own, other)


def _block(wording: Wording, newline: str) -> str:
    return block_text(wording.name, len(wording.versions), wording.text).replace("\n", newline)


def _newline_in(text: str, block: Block) -> str:
    return newline_of(text[block.start : block.end])


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
