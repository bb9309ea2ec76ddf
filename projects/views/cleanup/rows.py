"""The rows of the clean-up queue, as its pages draw them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.http import HttpRequest
from django.utils.safestring import SafeString

from memoryhub.curation.repairs import REPAIRS
from memoryhub.markdown.related import marked
from projects.models import Chore, Step
from projects.people import access
from projects.web import presenting
from projects.web.templatetags.hub import visible
from projects.web.templatetags.markup import joined, markup


@dataclass
class ChoreRow:
    chore: Chore
    level: str = ""  # Of its message, as a notice's class.
    message: str = ""
    step: Step | None = None  # A fix that can be undone.
    is_settled: bool = False  # It has been fixed, or its fix waits.
    merged_text: str | None = None  # What was typed.
    # Its preview.
    title: str = ""
    shown: str = ""  # Names the row, the choice and the effect, for the form that applies it.
    diffs: list[tuple[str, list[presenting.Row]]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def is_open(self) -> bool:
        return self.chore.state == Chore.State.OPEN and not self.is_settled

    @cached_property
    def obstacle(self) -> str:
        return self.chore.checkout.backend.read_only_reason or self.chore.obstacle

    @cached_property
    def can_fix(self) -> bool:
        return self.is_open and self.chore.checkout.can_edit and not self.obstacle

    @property
    def repair(self) -> str:
        finding = self.chore.finding
        return REPAIRS[finding.repair].label if finding and finding.repair in REPAIRS else ""

    @property
    def lines(self) -> list[presenting.Row]:
        """A finding's evidence."""
        finding, is_cut = self.chore.finding, self.chore.kind == Chore.Kind.CUT
        quoted = self.chore.excerpts if is_cut else finding.context if finding else []
        own = finding.line if finding and not is_cut else None
        return [presenting.Row("marked" if n == own else "", n, visible(text)) for n, text in quoted]

    @cached_property
    def sides(self) -> list[dict[str, Any]]:
        if self.chore.finding:
            return []
        sides = self.chore.excerpts
        stretches = marked(*(side["text"] for side in sides))
        usual = next((side for side in sides if side["can_keep"] and self.chore.is_same), None)
        return [
            side | {"html": _html(own), "is_usual": side is usual}
            for side, own in zip(sides, stretches, strict=True)
        ]

    @property
    def can_merge(self) -> bool:
        return self.can_fix and any(side["can_keep"] for side in self.sides) and not self.holds_secret

    @property
    def holds_secret(self) -> bool:
        return any(side["is_masked"] for side in self.sides)

    @property
    def text_to_merge(self) -> str:
        if self.merged_text is not None:
            return self.merged_text
        texts = [side["text"] for side in self.sides]
        return "\n".join(texts[:1] if self.chore.is_same else dict.fromkeys(texts))


def _html(stretches: list[tuple[str, bool]]) -> SafeString:
    return joined(
        markup("<mark>{}</mark>", visible(text)) if differs else visible(text) for text, differs in stretches
    )


def rows_of(request: HttpRequest, chores: Sequence[Chore]) -> list[ChoreRow]:
    access.note_roles(request, [chore.checkout for chore in chores])
    waiting = Step.objects.waiting().in_bulk([chore.step_id for chore in chores if chore.step_id])
    rows = [ChoreRow(chore) for chore in chores]
    for row in rows:
        if step := waiting.get(row.chore.step_id):
            row.step, row.is_settled = step, True
            row.level, row.message = "info", row.chore.checkout.backend.pending_note
    return rows
