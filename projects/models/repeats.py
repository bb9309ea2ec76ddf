"""What lets a request be sent again without acting twice."""

from django.db import models
from django.utils import timezone

from projects.models.history import Blob


class SentForm(models.Model):
    """The last form that took effect from one drawing of a page. It holds keyed digests, and no text."""

    page = models.CharField(max_length=64, primary_key=True)
    # The request with the session that it came in, and with the one that its answer began.
    sent = models.CharField(max_length=64)
    sent_after = models.CharField(max_length=64)
    location = models.TextField(blank=True)  # Where its answer led.
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"A form sent at {self.at}"


class SavedDraft(models.Model):
    """What one open editor last saved. Its next save starts from that, even if it never got the answer."""

    editor = models.CharField(max_length=64, primary_key=True)  # A digest of its user, file and id.
    base = models.CharField(max_length=64, blank=True)
    overrule = models.TextField(null=True)  # noqa: DJ001  (As `Draft.overrule`.)
    blob = models.ForeignKey(Blob, on_delete=models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"A draft saved at {self.at}"
