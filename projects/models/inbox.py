"""What waits for review."""

from django.db import models

from projects.models.history import MemoryFile, Revision
from projects.models.projects import Checkout


class InboxItem(models.Model):
    """A file that differs from its reviewed version. It holds numbers and no text, so no secret either.

    Each new version gets a new row, so an open page can ask for the rows after those that it knows.
    """

    file = models.OneToOneField(MemoryFile, on_delete=models.CASCADE, related_name="inbox_item")
    # The file's, so that listing the inbox need not visit every file of the fleet.
    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="+")
    revision = models.ForeignKey(Revision, on_delete=models.CASCADE, related_name="+")
    renamed = models.BooleanField(default=False)
    # For each version since the review: its author, its time, and the lines that it added and removed.
    credits = models.JSONField(default=list)
    credited_from = models.BigIntegerField(null=True)  # The reviewed version that they start at, or 0.

    rank = models.IntegerField(default=0)
    finding_ids = models.JSONField(default=list)  # Those that the reviewed text would not have.
    hides_text = models.BooleanField(default=False)
    # Weightiest first, each as its line, its kind, and for new hosts their checksums. Null until worked out.
    facts = models.JSONField(null=True)
    cut_line = models.IntegerField(null=True)
    pushed_lines = models.JSONField(default=list)  # Past the cut now, and not in the reviewed text.
    shrank_by = models.IntegerField(default=0)  # Per cent; 0 unless it is sharp.
    reach = models.CharField(max_length=16, blank=True)  # The highest of the changed lines.
    editable = models.BooleanField(default=False)

    class Meta:
        ordering = ["-rank", "-revision_id"]
        indexes = [models.Index(fields=["-rank", "-revision"], name="riskiest_first")]

    def __str__(self) -> str:
        return f"Changes to {self.file}"
