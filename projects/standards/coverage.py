"""Who loads each standard. Indexing a checkout stores its rows, so they are as fresh as its findings."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from memoryhub.curation.standards import Ground, reach
from memoryhub.curation.standards.placing import why_unreachable
from memoryhub.curation.standards.reach import Gets
from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import ReaderId
from projects import standards
from projects.checkouts import pending
from projects.checkouts.looking import Look
from projects.models import Checkout, Coverage, HeldBlock, PendingEdit, Standard
from projects.standards.grounds import ground_of

State = Coverage.State


class Checked(NamedTuple):
    standard: Standard
    checkout: Checkout
    rows: list[Coverage]
    held: list[str] | None = None  # The names of the files with its block. None if they could not be read.


def check_all(looks: Sequence[Look]) -> list[Checked]:
    if not (every := list(Standard.objects.prefetch_related("versions"))):
        return []
    checked = []
    for look in looks:
        checker, meant = Checker(look), standards.applying_to(look.checkout.project_id)
        checked += [checker.check(standard, is_meant=standard in meant) for standard in every]
    return checked


class Checker:
    """Standards for the same agents share its surveys."""

    def __init__(self, look: Look) -> None:
        self._look = look
        self._awaited = cache(lambda: pending.awaited(look))
        # Which file git ignores decides where a block goes, and not whether one can go anywhere.
        self._ground = cache(lambda runtimes: replace(ground_of(look, runtimes), ignored=lambda paths: ()))
        self._expected = cache(lambda runtimes: ground_of(look, runtimes, self._awaited()))
        self._unreachable = cache(self._find_unreachable)

    def check(self, standard: Standard, *, is_meant: bool) -> Checked:
        now, staying = self._holding(standard)
        rows = self._readers(standard) if is_meant else self._left_over(now, staying)
        for row in rows:
            row.standard, row.checkout = standard, self._look.checkout
        held = {printable(self._look.workspace.name_of(path)) for path in (*now, *staying)}
        return Checked(standard, self._look.checkout, rows, sorted(held))

    def _readers(self, standard: Standard) -> list[Coverage]:
        wording, checkout = standards.wording_of(standard), self._look.checkout
        ground = self._ground(wording.runtimes)
        found = reach.gets(ground.survey, ground.readers, wording)
        coming: dict[ReaderId, Gets] = {}
        if any(each.state is not reach.State.LOADED for each in found) and self._awaited():
            later = self._expected(wording.runtimes)
            coming = {each.reader.id: each for each in reach.gets(later.survey, later.readers, wording)}
        rows = [self._row(each, wording.runtimes, coming.get(each.reader.id)) for each in found]
        for runtime in checkout.unchecked_runtimes:
            if runtime.id in wording.runtimes:
                detail = f"It is not checked here. {checkout.backend.unchecked_advice}"
                rows.append(
                    Coverage(runtime=runtime.id, reader=runtime.name, state=State.UNREACHABLE, detail=detail)
                )
        return rows or [Coverage(state=State.NO_AGENT)]

    def _row(self, gets: Gets, runtimes: tuple[str, ...], coming: Gets | None) -> Coverage:
        reader, detail = gets.reader, gets.detail
        state: Coverage.State = Coverage.State[gets.state.name]
        edit = None
        if state is not State.LOADED and coming and coming.state is reach.State.LOADED:
            edit = self._edit_of(coming.path)
        if state is State.MISSING and not gets.path and (why := self._unreachable(runtimes).get(reader.id)):
            state, detail = State.UNREACHABLE, why
        return Coverage(
            runtime=reader.runtime.id,
            manifest=self._safe(
                self._look.workspace.short(reader.manifest_path) if reader.manifest_path else ""
            ),
            reader=self._safe(reader.name),
            name=self._name(gets.path or (coming.path if coming and edit else "")),
            detail=self._safe(detail),
            state=state,
            edit=edit,
        )

    def _left_over(self, now: list[str], staying: list[str]) -> list[Coverage]:
        """A block that only waits to be written counts too, or a withdrawal would seem to be complete."""
        return [
            Coverage(
                state=State.LEFT_OVER,
                name=self._name(path),
                detail="" if path in now else "An edit that adds the block is still waiting.",
                edit=None if path in staying else self._edit_of(path),
            )
            for path in dict.fromkeys([*now, *staying])
        ]

    def _holding(self, standard: Standard) -> tuple[list[str], list[str]]:
        """The files with its block: now, and once the edits that wait are applied."""
        wording = standards.wording_of(standard)

        def paths(ground: Ground) -> list[str]:
            return [each.path for each in reach.holders(ground.survey, wording) if not each.is_borrowed]

        now = paths(self._ground(wording.runtimes))
        return now, paths(self._expected(wording.runtimes)) if self._awaited() else now

    def _find_unreachable(self, runtimes: tuple[str, ...]) -> dict[ReaderId, str]:
        ground = self._ground(runtimes)
        return why_unreachable(ground, ground.readers)

    def _edit_of(self, path: str) -> PendingEdit | None:
        edits = pending.waiting(self._look.checkout)
        return (edits.filter(name=self._look.history_name(path)) if path else edits).last()

    def _name(self, path: str) -> str:
        return self._safe(self._look.workspace.name_of(path)) if path else ""

    def _safe(self, text: str) -> str:
        return printable(self._look.mask(text)) if text else ""


def out_of_reach(standard: Standard, checkout: Checkout, why: str) -> Checked:
    row = Coverage(standard=standard, checkout=checkout, state=State.UNREACHABLE, detail=printable(why))
    return Checked(standard, checkout, [row])


def store(checks: Sequence[Checked]) -> None:
    """Call it in a transaction. What was worked out for an earlier edition of a standard is left out."""
    if not checks:
        return
    editions = dict(Standard.objects.values_list("pk", "edition"))
    checks = [each for each in checks if editions.get(each.standard.pk) == each.standard.edition]
    for pk in editions:
        checked = [each.checkout.pk for each in checks if each.standard.pk == pk]
        Coverage.objects.filter(standard=pk, checkout__in=checked).delete()
        read = [each for each in checks if each.standard.pk == pk and each.held is not None]
        HeldBlock.objects.filter(standard=pk, checkout__in=[each.checkout for each in read]).delete()
    HeldBlock.objects.bulk_create(
        HeldBlock(standard=each.standard, checkout=each.checkout, name=name)
        for each in checks
        for name in each.held or ()
    )
    rows = [row for each in checks for row in each.rows]
    awaited_ids = [row.edit_id for row in rows if row.edit_id]
    there = set(PendingEdit.objects.filter(pk__in=awaited_ids).values_list("pk", flat=True))
    for row in rows:
        row.edit = row.edit if row.edit_id in there else None
    Coverage.objects.bulk_create(rows)


@transaction.atomic
def store_if_first(checked: Checked) -> None:
    """An index that came meanwhile has seen later files."""
    if not Coverage.objects.filter(standard=checked.standard, checkout=checked.checkout).exists():
        store([checked])


def unchecked(standard: Standard, among: QuerySet[Checkout] | None = None) -> QuerySet[Checkout]:
    if standard.withdrawn_at:
        return Checkout.objects.none()
    rows = Coverage.objects.filter(standard=standard, checkout=OuterRef("pk"))
    return standards.checkouts_of(standard, among).filter(~Exists(rows))
