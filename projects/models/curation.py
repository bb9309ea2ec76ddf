"""What the team keeps for looking after memory."""

from typing import Self

from django.conf import settings
from django.db import models

from projects.models.history import Blob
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


class Steps(models.QuerySet["Step"]):
    def in_effect(self) -> Self:
        return self.filter(state=Step.State.WHOLE, undone_at=None)

    def undoable(self) -> Self:
        return self.in_effect().filter(offers_undo=True)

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
