"""What a bulk action on findings did, kept for a while so that it can be undone."""

from django.conf import settings
from django.db import models

from projects.models.projects import Project


class Triage(models.Model):
    class Action(models.TextChoices):
        FALSE_POSITIVE = "false-positive"
        WAIVE = "waive"
        REOPEN = "reopen"
        ASSIGN = "assign"

    author = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    action = models.CharField(max_length=16, choices=Action)
    count = models.IntegerField(default=0)  # Of findings.
    at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.get_action_display()} by {self.author}"


class TriagePart(models.Model):
    """One project's share, stored in the transaction that did it, and deleted in the one that undoes it."""

    triage = models.ForeignKey(Triage, on_delete=models.CASCADE, related_name="parts")
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    edition = models.BigIntegerField()  # A finding with a later one has changed since.
    # What Undo needs: the waivers that it made or ended, or the assignments that it replaced.
    changes = models.JSONField()

    def __str__(self) -> str:
        return f"{self.triage} in {self.project}"
