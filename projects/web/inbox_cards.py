"""Inbox items as a page draws them, from the database alone and in a fixed number of queries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString

from memoryhub.audit.facts import Fact, by_line
from memoryhub.audit.visible import clipped
from projects.checkouts.masking import Masker
from projects.inbox.lines import LineChange, line_changes, lines_of
from projects.inbox.stored_facts import restored
from projects.models import Blob, Checkout, Finding, InboxItem, KnownSecret
from projects.people import access
from projects.web.presenting import MAX_ROWS, visible

_CONTEXT = 2
# In the list. A file's own page has the rest.
_MOST_ROWS = 40
_WIDEST = 1000
_MOST_FINDINGS = 5
_MOST_QUOTED, _WIDEST_QUOTE = 5, 300  # Lines that have a fact and no row.
# Whole rows of seven tables take longer to load than to draw.
_DRAWN = (
    *(field.name for field in InboxItem._meta.fields),
    *("file__name", "file__reviewed__blob", "revision__at", "revision__blob", "revision__commit"),
    *(f"file__checkout__{name}" for name in ("project", "machine", "origin", "key", "shares_key")),
)
_DRAWN_OF_FINDINGS = ("rule", "severity", "name", "line", "message", "decoded")


class Credit(NamedTuple):
    author: str  # Empty for an outside write.
    at: datetime


class Row(NamedTuple):
    kind: str  # "", "added", "removed", "pushed", "gap" or "cut".
    old: int
    new: int
    html: SafeString
    credit: Credit | None = None  # Only where it differs from that of the row above.
    revert: LineChange | None = None


class Card(NamedTuple):
    item: InboxItem
    checkout: Checkout
    rows: list[Row]
    is_partial: bool
    added: int
    removed: int
    authors: list[str]
    findings: list[Finding]
    more_findings: int
    status: str
    facts: Mapping[int, list[Fact]] = {}  # By line, weightiest first.
    quoted: Sequence[tuple[int, SafeString]] = ()  # The first of those lines that are not among the rows.
    more_quoted: int = 0


class _Line(NamedTuple):
    kind: str
    old: int
    new: int
    text: str
    revert: LineChange | None = None


def visible_items(request: HttpRequest) -> QuerySet[InboxItem]:
    return InboxItem.objects.filter(access.within(access.current_checkouts(request)))


def cards(request: HttpRequest, ids: Sequence[int], *, whole: bool = False) -> list[Card]:
    """For items that `visible_items` gave. Their texts are fetched only now, so that none is sorted."""
    related = InboxItem.objects.select_related("file__checkout", "file__reviewed__blob", "revision__blob")
    items = list(related.filter(pk__in=ids).only(*_DRAWN))
    checkouts = [item.file.checkout for item in items]
    access.note_roles(request, checkouts)
    maskers = _maskers({checkout.project_id for checkout in checkouts})
    wanted = [pk for item in items for pk in item.finding_ids]
    findings = list(Finding.objects.filter(pk__in=wanted, state=Finding.State.OPEN).only(*_DRAWN_OF_FINDINGS))
    result = []
    for item in items:
        checkout, own = item.file.checkout, set(item.finding_ids)
        result.append(_card(item, [f for f in findings if f.pk in own], maskers[checkout.project_id], whole))
    return result


def _maskers(projects: set[int]) -> dict[int, Masker]:
    """`Masker.of` for several projects, in one query."""
    values: dict[int, list[str]] = {project: [] for project in projects}
    known = KnownSecret.objects.filter(checkout__project__in=projects)
    for project, value in known.values_list("checkout__project", "value"):
        values[project].append(value)
    return {project: Masker(found) for project, found in values.items()}


def _text(blob: Blob | None, masker: Masker | None) -> str:
    if blob is None:
        return ""
    return masker.stored(blob) if masker else blob.text


def _card(item: InboxItem, findings: list[Finding], masker: Masker, whole: bool) -> Card:
    base = item.file.reviewed.blob if item.file.reviewed else None
    old, new = (lines_of(_text(blob, masker)) for blob in (base, item.revision.blob))
    compared = (old, new)
    if item.file.checkout.can_edit:  # A revert names a change of the real text.
        compared = (lines_of(_text(base, None)), lines_of(_text(item.revision.blob, None)))
    changes = list(line_changes(*compared))
    most, widest = (MAX_ROWS, None) if whole else (_MOST_ROWS, _WIDEST)
    lines = list(
        islice(_with_cut(_excerpt(old, new, changes, set(item.pushed_lines)), item.cut_line), most + 1)
    )
    status = "Deleted" if item.revision.blob is None else "New file" if base is None else ""
    facts = by_line(restored(item.facts or (), item.file.name, new))
    drawn = {line.new for line in lines[:most] if line.kind != "cut"}
    unseen = [(number, new[number - 1]) for number in facts if number not in drawn and number <= len(new)]
    quoted = unseen if whole else unseen[:_MOST_QUOTED]
    return Card(
        item,
        item.file.checkout,
        list(_rows(lines[:most], item, widest)),
        is_partial=len(lines) > most or any(widest and len(line.text) > widest for line in lines),
        added=sum(1 for change in changes if change.new),
        removed=sum(1 for change in changes if change.old),
        authors=list(dict.fromkeys(author for author, *_ in item.credits)),
        findings=findings if whole else findings[:_MOST_FINDINGS],
        more_findings=0 if whole else len(findings[_MOST_FINDINGS:]),
        status=status or ("Renamed" if item.renamed else ""),
        facts=facts,
        quoted=[(number, visible(clipped(text, _WIDEST_QUOTE))) for number, text in quoted],
        more_quoted=len(unseen) - len(quoted),
    )


def _excerpt(old: list[str], new: list[str], changes: list[LineChange], pushed: set[int]) -> Iterator[_Line]:
    """The lines that changed or were pushed out, with their neighbours."""
    near = {n + step for n in pushed for step in range(-_CONTEXT, _CONTEXT + 1)}
    for change in changes:
        last = change.new or change.above
        near.update(range(change.above + 1 - _CONTEXT, last + 1 + _CONTEXT))
    done = shift = 0
    shown = None  # How far down the new text the last line that was shown is.
    for change in [*changes, LineChange(0, 0, len(new))]:
        for n in filter(near.__contains__, range(done + 1, change.above + 1)):
            if shown is not None and n > shown + 1:
                yield _Line("gap", 0, 0, f"{n - shown - 1:,} unchanged")
            yield _Line("pushed" if n in pushed else "", n - shift, n, new[n - 1])
            shown = n
        if change.old:
            yield _Line("removed", change.old, 0, old[change.old - 1], None if change.new else change)
        if change.new:
            yield _Line("added", 0, change.new, new[change.new - 1], change)
        shown = done = change.new or change.above
        shift += bool(change.new) - bool(change.old)


def _with_cut(lines: Iterable[_Line], cut: int | None) -> Iterator[_Line]:
    for line in lines:
        if cut and line.new >= cut:
            yield _Line("cut", 0, cut, "")
            cut = None
        yield line


def _rows(lines: Iterable[_Line], item: InboxItem, widest: int | None) -> Iterator[Row]:
    credited: dict[tuple[int, int], Credit] = {}
    for author, at, added, removed in item.credits:
        places = [*((0, number) for number in added), *((number, 0) for number in removed)]
        credited |= dict.fromkeys(places, Credit(author, datetime.fromisoformat(at)))
    above = None
    for kind, old, new, text, revert in lines:
        credit = credited.get((old, new)) if kind in ("added", "removed") else None
        shown = clipped(text, widest)
        yield Row(kind, old, new, visible(shown), None if credit == above else credit, revert)
        above = credit
