"""The rows that one look gives the clean-up queue. All of their text is masked."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypedDict

from django.utils.crypto import salted_hmac
from django.utils.text import Truncator

from memoryhub.audit.finding import Finding as Reported
from memoryhub.audit.hit import listing
from memoryhub.curation.pairing import Entry, Pair, pairs_in
from memoryhub.curation.settling import Settlement, settlement, words_of
from memoryhub.curation.surroundings import Placed, placed_in
from memoryhub.files.paths import printable
from memoryhub.files.text import BOM, line_at
from memoryhub.markdown.blocks import spans_of_blocks
from memoryhub.runtimes.prompt import Cut
from memoryhub.runtimes.survey import Document, Reach
from projects.checkouts.looking import Look
from projects.models import Chore

IN_STANDARD = "It is inside a team standard, which is changed on the Standards page."
_KINDS = Chore.Kind.values
_STEP = 1_000_000  # Between the positions of two kinds.
_LOST_LINES_SHOWN = 5
_WIDTH = 240


class Found(NamedTuple):
    chore: Chore
    fingerprint: str = ""  # Of its finding, which may not be stored yet.


class Side(TypedDict):
    """One entry of a pair."""

    mark: str
    name: str
    line: int
    reach: str
    headings: str
    text: str
    is_masked: bool
    can_keep: bool
    keeping: str  # What keeping it does, or why it cannot be kept.


def mark_of(look: Look, entry: Entry) -> str:
    """Names an entry for as long as its file has its text, on whichever line."""
    return _keyed(look.workspace.name_of(entry.document.path), entry.piece.id)[:16]


def chores_of(look: Look, reported: Iterable[Reported], masked: Mapping[str, str]) -> list[Found]:
    """`masked` has each file's masked text by its name, since masking costs more than all of the rest."""
    reader = _Reader(look, masked)
    found = [Found(reader.of_finding(each), each.fingerprint) for each in reported if each.rule in _KINDS]
    found += [Found(reader.of_pair(pair)) for pair in pairs_in(look.survey)]
    return list({each.chore.key: each for each in found}.values())


def _keyed(*parts: str) -> str:
    return salted_hmac("memoryhub.chore", ascii(parts), algorithm="sha256").hexdigest()


class _Reader:
    def __init__(self, look: Look, masked: Mapping[str, str]) -> None:
        self._look, self._masked = look, masked
        self._lines: dict[str, tuple[list[str], list[str]]] = {}
        self._standards: dict[str, list[range]] = {}
        self._entries: dict[str, list[Placed]] = {}
        self._seen: Counter[tuple[str, ...]] = Counter()

    def of_finding(self, finding: Reported) -> Chore:
        chore = Chore(checkout=self._look.checkout, kind=finding.rule)
        chore.position = _KINDS.index(finding.rule) * _STEP + list(Reach).index(
            finding.reach or Reach.UNLOADED
        )
        document, line = self._look.survey.document_at(finding.path), finding.line or 0
        if document is None:
            chore.key, chore.obstacle = _keyed(finding.fingerprint), "It is not in a memory file."
            return chore
        written, masked = self._lines_of(document)
        chore.key = self._key_of(finding, document)
        chore.obstacle = self._obstacle([document])
        if finding.rule == Chore.Kind.CUT:
            cut = next((cut for _, cut in document.cuts if cut.line == line), None)
            chore.excerpts = _first_lost(cut, written, masked) if cut else []
            chore.position = -cut.lost_lines if cut else 0
        elif any(line in standard for standard in self._standards_in(document)):
            chore.obstacle = IN_STANDARD
        return chore

    def _key_of(self, finding: Reported, document: Document) -> str:
        """A dismissal is for the entry that was read. A fingerprint holds less, and counts like findings."""
        if document.path not in self._entries:
            self._entries[document.path] = placed_in(document.written_text)
        entries, line = self._entries[document.path], finding.line or 0
        index = bisect_right(entries, line, key=lambda each: each.filed.piece.line)
        entry = entries[index - 1] if index and line <= entries[index - 1].filed.piece.last_line else None
        first, last = (entry.filed.piece.line, entry.filed.piece.last_line) if entry else (line, line)
        text = "\n".join(each.rstrip() for each in self._lines_of(document)[0][first - 1 : last])
        name, headings = self._look.workspace.name_of(document.path), entry.headings if entry else ()
        identity = (finding.rule, name, finding.quote, text.removeprefix(BOM).strip(), *headings)
        self._seen[identity] += 1
        return _keyed(*identity, str(self._seen[identity]))

    def of_pair(self, pair: Pair) -> Chore:
        sides = [self._side(*entries, pair.is_same) for entries in (pair[:2], pair[1::-1])]
        return Chore(
            checkout=self._look.checkout,
            key=_keyed(*sorted(side["mark"] for side in sides)),
            kind=Chore.Kind.RELATED,
            position=len(_KINDS) * _STEP + (not pair.is_same),
            excerpts=sides,
            is_same=pair.is_same,
        )

    def _side(self, entry: Entry, other: Entry, is_same: bool) -> Side:
        look, piece = self._look, entry.piece
        written, masked = (
            lines[piece.line - 1 : piece.last_line] for lines in self._lines_of(entry.document)
        )
        is_masked = written != masked
        text = words_of("\n".join(masked).removeprefix(BOM) if is_masked else piece.text)
        settled = settlement(look.survey, entry, other)
        obstacle = self._obstacle(settled.changed_by_keeping(entry))
        is_pointless = settled.missed_by and (is_same or words_of(piece.text) == words_of(other.piece.text))
        if is_pointless or (settled.missed_by and is_masked):
            obstacle = f"The other entry must stay: {listing(settled.missed_by)} would not get this one."
        return Side(
            mark=mark_of(look, entry),
            name=printable(look.workspace.name_of(entry.document.path)),
            line=piece.line,
            reach=entry.document.reach_at(piece.line).value,
            headings=printable(self._headings(entry)),
            text=printable(text),
            is_masked=is_masked,
            can_keep=not obstacle,
            keeping=look.mask.known_only(obstacle or _keeping(settled)),
        )

    def _headings(self, entry: Entry) -> str:
        """Only those that masking has left as they are."""
        masked = self._masked_text(entry.document)
        return Truncator(" › ".join(title if title in masked else "…" for title in entry.context)).chars(
            _WIDTH
        )

    def _obstacle(self, documents: Sequence[Document]) -> str:
        look = self._look
        if look.read_only_reason:  # That can end without a new index, so the page asks for itself.
            return ""
        for document in documents:
            reason = document.locked_reason or (
                "It is not UTF-8. Convert it first." if document.encoding else ""
            )
            if not reason and look.backend.is_write_protected(look, document.real_path):
                reason = "It is read-only."
            if reason:
                return printable(f"{look.workspace.short(document.path)} cannot be changed here. {reason}")
        return ""

    def _masked_text(self, document: Document) -> str:
        known = self._masked.get(self._look.workspace.name_of(document.path))
        return self._look.mask(document.written_text) if known is None else known

    def _lines_of(self, document: Document) -> tuple[list[str], list[str]]:
        """As written, and masked."""
        if document.path not in self._lines:
            self._lines[document.path] = (
                document.written_text.split("\n"),
                self._masked_text(document).split("\n"),
            )
        return self._lines[document.path]

    def _standards_in(self, document: Document) -> list[range]:
        if document.path not in self._standards:
            text = document.written_text
            self._standards[document.path] = [
                range(line_at(text, start), line_at(text, end - 1) + 1)
                for start, end in spans_of_blocks(text)
            ]
        return self._standards[document.path]


def _first_lost(cut: Cut, written: list[str], masked: list[str]) -> list[list[int | str]]:
    """With their numbers. Where a cut takes the end of a line, that is what is shown of it."""
    shown: list[list[int | str]] = []
    numbers = (n for n in cut.lines if n <= len(masked) and masked[n - 1].strip())
    for number in islice(numbers, _LOST_LINES_SHOWN):
        text = masked[number - 1]
        if number == cut.line and cut.column and text == written[number - 1]:  # A mask moves the columns.
            text = f"…{text[cut.column :]}"
        shown.append([number, printable(Truncator(text[: 2 * _WIDTH].rstrip()).chars(_WIDTH))])
    return shown


def _keeping(settled: Settlement) -> str:
    if not settled.missed_by:
        return "Deletes the other entry."
    verb, who = "Moves" if settled.removed else "Copies", listing(settled.missed_by)
    return f"{verb} these words over the other entry, since {who} would not get them here."
