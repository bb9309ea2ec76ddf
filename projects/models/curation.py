"""What the team keeps for looking after memory."""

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


class Step(models.Model):
    """Changes to several files that were applied as one, and can be undone as one."""

    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="steps")
    title = models.TextField()
    author_name = models.CharField(max_length=150)
    at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)
    merged_from = models.ForeignKey(Checkout, null=True, on_delete=models.SET_NULL, related_name="merges")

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
