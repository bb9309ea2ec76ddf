"""What the team keeps for looking after memory."""

from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef, Q

from projects.models.history import Blob
from projects.models.machines import PendingEdit
from projects.models.projects import Checkout


class Starter(models.Model):
    """The team's own first text for a new project's memory."""

    name = models.CharField(max_length=100, unique=True)
    text = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


def _awaits(**which: object) -> Exists:
    return Exists(AwaitedEdit.objects.filter(step=OuterRef("pk"), **which))


def _has_lost(*, is_undo: bool) -> Exists:
    """An edit that was discarded, or that its machine could not apply."""
    awaited = AwaitedEdit.objects.filter(step=OuterRef("pk"), is_undo=is_undo)
    return Exists(awaited.exclude(edit__state=PendingEdit.State.WAITING))


class Steps(models.QuerySet["Step"]):
    def in_effect(self) -> Self:
        """The files have these. On another machine, that is so once it has confirmed every edit."""
        stands = Q(undone_at=None) | _awaits(is_undo=True)
        return self.filter(stands, ~_awaits(is_undo=False), state=Step.State.WHOLE)

    def waiting(self) -> Self:
        """These take effect when their machine next syncs."""
        return self.filter(_awaits(is_undo=False), ~_has_lost(is_undo=False), undone_at=None)

    def undoable(self) -> Self:
        """In effect or waiting, and with no Undo that is done or on its way."""
        stands = Q(undone_at=None) | _has_lost(is_undo=True)
        steps = self.filter(stands, ~_has_lost(is_undo=False), state=Step.State.WHOLE, offers_undo=True)
        return steps.annotate(is_waiting=_awaits(is_undo=False))

    def under_way(self) -> Self:
        """Some process is writing these, or was when it failed."""
        return self.filter(state__in=(Step.State.APPLYING, Step.State.UNDOING))


class Step(models.Model):
    """Changes to several files that are applied as one, and undone as one. It is stored before it writes."""

    class State(models.TextChoices):
        APPLYING = "applying"
        UNDOING = "undoing"
        WHOLE = "whole"  # Wholly applied, or wholly undone if `undone_at` says so.
        PARTIAL = "partial"  # It was interrupted, and could not safely be taken back.

    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="steps")
    title = models.TextField()
    author_name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)
    merged_from = models.ForeignKey(Checkout, null=True, on_delete=models.SET_NULL, related_name="merges")
    state = models.CharField(max_length=16, choices=State, default=State.WHOLE, db_index=True)
    # Who last applied or undid it, for the history of what is taken back after a crash.
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    offers_undo = models.BooleanField(default=True)  # Otherwise it is deleted once it is whole.

    objects = Steps.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title


class StepChange(models.Model):
    """What a step meant to do to one file, apart from whatever agents added meanwhile."""

    step = models.ForeignKey(Step, on_delete=models.CASCADE, related_name="changes")
    name = models.CharField(max_length=4096)
    before = models.ForeignKey(Blob, null=True, on_delete=models.PROTECT, related_name="+")
    after = models.ForeignKey(Blob, null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class AwaitedEdit(models.Model):
    """An edit that a step has queued for another machine. It is deleted once that machine has applied it."""

    step = models.ForeignKey(Step, on_delete=models.CASCADE, related_name="awaited")
    # None once the edit was dropped, for whatever reason.
    edit = models.ForeignKey(PendingEdit, null=True, on_delete=models.SET_NULL, related_name="awaited_by")
    is_undo = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"An edit of step {self.step_id}"
