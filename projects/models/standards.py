"""The team's standards, who loads each, and the batch that writes one into the fleet."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from memoryhub.runtimes.registry import RUNTIMES
from projects.models.machines import PendingEdit
from projects.models.projects import Checkout, Project


class Standard(models.Model):
    name = models.CharField(max_length=40, unique=True)  # It is in the files' markers, so it never changes.
    runtimes = models.CharField(max_length=200, blank=True)  # Ids. Empty for those that each project uses.
    is_for_all = models.BooleanField(default=True)  # Also for projects that come later.
    projects = models.ManyToManyField(Project, related_name="standards")
    withdrawn_at = models.DateTimeField(null=True)
    edition = models.IntegerField(default=0)  # Counts its changes. What an earlier one gave is not stored.

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("standard", args=[self.name])

    @property
    def runtime_names(self) -> list[str]:
        return [runtime.name for runtime in RUNTIMES.values() if runtime.id in self.runtimes.split()]


class StandardVersion(models.Model):
    standard = models.ForeignKey(Standard, on_delete=models.CASCADE, related_name="versions")
    number = models.IntegerField()
    text = models.TextField()
    author_name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["standard", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"Version {self.number}"


class HeldBlock(models.Model):
    """A file that had a standard's block when it was last seen, even if no agent loads it any more."""

    standard = models.ForeignKey(Standard, on_delete=models.CASCADE, related_name="held")
    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="held_blocks")
    name = models.CharField(max_length=4096)

    def __str__(self) -> str:
        return self.name


class Coverage(models.Model):
    """What one reader gets of a standard. A checkout that was checked has one row at least."""

    class State(models.IntegerChoices):
        """The worst is first."""

        DRIFTED = 1
        CUT = 2
        MISSING = 3
        LEFT_OVER = 4, "Left over"  # A file holds its block, where the standard no longer applies.
        UNREACHABLE = 5
        PROPOSED = 6  # Never stored: a row is this for as long as its edit waits.
        LOADED = 7
        NO_AGENT = 8, "No agent"

    standard = models.ForeignKey(Standard, on_delete=models.CASCADE, related_name="coverage", db_index=False)
    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="coverage", db_index=False)
    runtime = models.CharField(max_length=32, blank=True)
    manifest = models.CharField(max_length=4096, blank=True)
    reader = models.TextField(blank=True)  # Masked, as are the next two.
    name = models.CharField(max_length=4096, blank=True)  # Of the file that holds the block.
    detail = models.TextField(blank=True)
    state = models.SmallIntegerField(choices=State)
    edit = models.ForeignKey(PendingEdit, null=True, on_delete=models.SET_NULL, related_name="+")

    class Meta:
        indexes = [
            # Each alone answers one of the counts on a standard's page.
            models.Index(fields=["standard", "state", "checkout"], name="coverage_by_state"),
            models.Index(fields=["checkout", "standard"], name="coverage_by_checkout"),
        ]

    def __str__(self) -> str:
        return f"{self.reader}: {self.get_state_display()}"

    @property
    def shown(self) -> "Coverage.State":
        """Its state as of now: since it was stored, an edit may have been refused, or a folder gone."""
        if self.edit and self.edit.state == PendingEdit.State.WAITING:
            return self.State.PROPOSED
        is_unseen = self.checkout.problem or self.checkout.state == Checkout.State.UNREACHABLE
        return (
            self.State.UNREACHABLE
            if is_unseen and self.state == self.State.LOADED
            else self.State(self.state)
        )


class Rollout(models.Model):
    """A standard's latest plan for the fleet, and how far it has got."""

    class State(models.TextChoices):
        PLANNING = "planning"
        PLANNED = "planned"
        APPLYING = "applying"
        ENDED = "ended"

    standard = models.OneToOneField(Standard, on_delete=models.CASCADE, related_name="rollout")
    is_withdrawal = models.BooleanField(default=False)
    state = models.CharField(max_length=16, choices=State, default=State.PLANNING)
    # Who applied it. Its edits are made on their authority.
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"The plan for {self.standard}"

    def get_absolute_url(self) -> str:
        return reverse("standard-plan", args=[self.standard.name])

    @property
    def is_busy(self) -> bool:
        return self.state in (self.State.PLANNING, self.State.APPLYING)


class RolloutItem(models.Model):
    """One checkout's part of a plan. All of its text is masked."""

    class State(models.IntegerChoices):
        """Those that need a person are first."""

        FAILED = 1
        ASKS = 2, "Needs your answer"
        OUT_OF_REACH = 3, "Cannot be changed"
        READY = 4, "To change"
        QUEUED = 5, "Waits for a sync or merge"
        WRITTEN = 6
        LEFT_TO_GIT = 7, "Follows its repository"
        NOTHING = 8, "Nothing to change"
        UNPLANNED = 9, "Not planned yet"

    rollout = models.ForeignKey(Rollout, on_delete=models.CASCADE, related_name="items", db_index=False)
    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="+")
    state = models.SmallIntegerField(choices=State, default=State.UNPLANNED)
    is_due = models.BooleanField(default=False)  # It has edits that are still to be made.
    shown = models.JSONField(default=dict)  # What it does without pushing any text past a cut.
    asked = models.JSONField(default=dict)  # What it does if a person allows that.
    is_allowed = models.BooleanField(default=False)
    problem = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["rollout", "state"], name="items_by_state")]

    def __str__(self) -> str:
        return f"{self.checkout}: {self.get_state_display()}"

    @property
    def kind(self) -> str:
        return self.State(self.state).name.lower()

    @property
    def is_undone(self) -> bool:
        """It has a change that was not made, or not yet."""
        return self.state in (self.State.READY, self.State.ASKS)

    @property
    def files_above(self) -> list[object]:
        """The edits that a page has shown before it asks."""
        return [] if self.is_allowed else self.shown.get("files", [])
