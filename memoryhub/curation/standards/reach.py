"""What each reader gets of a standard, as its prompt shows it."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from memoryhub.curation.standards import Wording
from memoryhub.curation.standards.writing import blocks_of, says
from memoryhub.files.text import BOM
from memoryhub.markdown.blocks import MARK, Block
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Origin, Prompt, text_of
from memoryhub.runtimes.survey import Document, Survey


class State(StrEnum):
    LOADED = "loaded"
    CUT = "cut"
    MISSING = "missing"
    DRIFTED = "drifted"
    UNREACHABLE = "unreachable"


class Gets(NamedTuple):
    reader: Reader
    state: State
    detail: str = ""
    path: str = ""  # Of the file that holds the block.
    times: int = 0  # How often the text is in its prompt.


class Held(NamedTuple):
    """A block in a file that a reader loads, or loads up to a cut."""

    document: Document
    block: Block
    is_cut: bool


def holders(survey: Survey, wording: Wording) -> list[Document]:
    return [document for document in survey.texts if blocks_of(document.written_text, wording)]


def held_for(reader: Reader, documents: list[Document], wording: Wording) -> Iterator[Held]:
    for document in documents:
        for user, candidate in document.uses:
            if user is reader and candidate and (candidate.loads or candidate.cut):
                cut = candidate.cut
                for block in blocks_of(document.text, wording):
                    yield Held(
                        document, block, bool(cut and cut.offset < block.end and block.start < cut.end)
                    )


def gets(survey: Survey, readers: list[Reader], wording: Wording) -> list[Gets]:
    """A reader that no edit could reach is still `MISSING` here, unless it does not start."""
    documents = holders(survey, wording)
    return [_gets(reader, list(held_for(reader, documents, wording)), wording) for reader in readers]


def _gets(reader: Reader, held: list[Held], wording: Wording) -> Gets:
    if reader.error or not reader.prompts:
        return Gets(reader, State.UNREACHABLE, "Its manifest is rejected, so the app does not start.")
    if reader.stopped:
        return Gets(reader, State.UNREACHABLE, reader.stopped)
    counts = [_times_in(prompt, wording.text) for prompt in reader.prompts]
    times = max(counts) if all(counts) else 0
    loading = [each for each in held if not each.is_cut]
    if other := next((each for each in loading if not says(each.block, wording.text)), None):
        return Gets(reader, State.DRIFTED, _drift(other.block, wording), other.document.path, times)
    path = next((each.document.path for each in (*loading, *held)), "")
    if times:
        repeated = f"It is in the prompt {times} times." if times > 1 else ""
        return Gets(
            reader, State.LOADED, repeated if held else "A file says it without a block.", path, times
        )
    if len(loading) < len(held):
        return Gets(reader, State.CUT, "The block is past the cut, wholly or in part.", path)
    if any(counts):
        return Gets(reader, State.MISSING, "Only some of the app's agents get it.", path)
    if held:
        return Gets(
            reader, State.MISSING, "The file has it, but the prompt does not show it as written.", path
        )
    return Gets(reader, State.MISSING)


def _drift(block: Block, wording: Wording) -> str:
    if block.body is None:
        return "One of the block's two markers is gone."
    for number, text in reversed(list(enumerate(wording.versions, 1))):
        if says(block, text):
            return f"It has version {number}, and the latest is {len(wording.versions)}."
    return "Someone has edited the block."


def _times_in(prompt: Prompt, text: str) -> int:
    """As whole lines, since "Never" in front of a rule makes another rule of it."""
    sent, wanted = _plain_lines(text_of(prompt.whole)), _plain_lines(text)
    return sum(sent[at : at + len(wanted)] == wanted for at, line in enumerate(sent) if line == wanted[0])


def _plain_lines(text: str) -> list[str]:
    """Without a bullet, or the quotation mark that a runtime may put in front of each."""
    lines = (line.lstrip(f"{BOM}> \t").removeprefix("- ").strip() for line in text.splitlines())
    return [line for line in lines if line]


class Loss(NamedTuple):
    reader: str  # Its name.
    path: str
    line: str


def losses(before: Survey, after: Survey, wording: Wording) -> list[Loss]:
    """The lines that a reader gets before and not afterwards, apart from those of the standard's blocks."""
    own = {line for version in wording.versions for line in _plain_lines(version)}
    for document in holders(before, wording):
        kept = later.text if (later := after.document_at(document.path)) else ""
        bodies = "".join(block.body or "" for block in blocks_of(document.text, wording))
        own |= set(_plain_lines(bodies)) - set(_plain_lines(kept))
    found = []
    for reader in before.readers:
        later_reader = after.reader(*reader.id)
        if later_reader is None and not reader.manifest_path:  # Its last file went, which held only a block.
            continue
        gone = _file_lines(reader) - (_file_lines(later_reader) if later_reader else Counter())
        found += [
            Loss(reader.name, path, line)
            for path, line in gone
            if MARK not in line and not own.issuperset(_plain_lines(line))
        ]
    return found


def _file_lines(reader: Reader) -> Counter[tuple[str, str]]:
    return Counter(
        (segment.path or "", plain)
        for prompt in reader.prompts
        for segment in prompt.whole
        if segment.origin is Origin.FILE
        for line in segment.text.splitlines()
        if (plain := line.strip(f"{BOM} \t"))
    )


def hidden_by(before: Survey, after: Survey) -> str:
    """Names a file that a reader would stop loading for another reason than a cap. Empty if there is none."""
    now = {(r.id, after.source.resolve(c.path)) for r, c in after.candidates() if c.loads or c.cut}
    for reader, candidate in before.candidates():
        if candidate.loads and (reader.id, before.source.resolve(candidate.path)) not in now:
            return f"{before.workspace.short(candidate.path)} from {reader.name}"
    return ""
