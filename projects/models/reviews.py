"""Deploy reviews: what an app would be given, and what people decided about it."""

from django.conf import settings
from django.db import models
from django.urls import reverse

from memoryhub.runtimes.registry import RUNTIMES
from projects.models.history import Blob
from projects.models.projects import AppSummary, Project


class Review(models.Model):
    """One digest of one app. Its bundle never changes, unless an admin erases a secret from it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        CHANGES_REQUESTED = "changes-requested", "Changes requested"
        APPROVED = "approved"
        REVOKED = "revoked"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="reviews")
    manifest = models.CharField(max_length=1024)
    digest = models.CharField(max_length=64)
    name = models.TextField()  # The app's id, masked.
    runtime = models.CharField(max_length=32)
    layout = models.JSONField()  # The bundle, but for its files.
    erased = models.BooleanField(default=False)  # Its text is no longer that of the digest.
    state = models.CharField(max_length=20, choices=State, default=State.WAITING)

    requester = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    requester_name = models.CharField(max_length=150)
    requested_at = models.DateTimeField(auto_now_add=True)
    commit = models.CharField(max_length=64, blank=True)
    commit_author = models.CharField(max_length=500, blank=True)  # As git has it: Name <address>.
    # For a request in the site: who the checkout says wrote it, one to a line, in the same form.
    known_authors = models.TextField(blank=True, default="")
    # How the bundle differs from that of `commit`, as a masked diff or a reason. Empty if it does not.
    uncommitted = models.TextField(blank=True, default="")
    approver_name = models.CharField(max_length=150, blank=True)
    approved_at = models.DateTimeField(null=True)  # Kept after a revocation.

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "manifest", "digest"], name="one_review_per_digest")
        ]

    def __str__(self) -> str:
        return f"review {self.pk} of {self.manifest}"

    def get_absolute_url(self) -> str:
        return reverse("review", args=[self.pk])

    @property
    def status(self) -> str:
        """As pages show it: an approval of uncommitted text lets no commit through."""
        is_uncommitted = self.state == self.State.APPROVED and self.uncommitted
        return AppSummary.ReviewStatus.UNCOMMITTED if is_uncommitted else self.state

    @property
    def runtime_name(self) -> str:
        return RUNTIMES[self.runtime].name


class ReviewFile(models.Model):
    review = models.ForeignKey(Review, on_delete=models.CASCADE, related_name="files")
    path = models.CharField(max_length=1024)
    blob = models.ForeignKey(Blob, on_delete=models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return self.path


class ReviewNote(models.Model):
    """A comment or a decision, in a review's conversation."""

    class Kind(models.TextChoices):
        COMMENT = "comment", "commented"
        APPROVED = "approved", "approved"
        CHANGES_REQUESTED = "changes-requested", "asked for changes"
        REVOKED = "revoked", "revoked the approval"

    review = models.ForeignKey(Review, on_delete=models.CASCADE, related_name="notes")
    kind = models.CharField(max_length=20, choices=Kind)
    author_name = models.CharField(max_length=150)
    text = models.TextField(blank=True)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.author_name} {self.get_kind_display()}"


class ReviewPolicy(models.Model):
    """A single row, which only an admin changes."""

    self_approval = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "Review policy"

    @classmethod
    def allows_self_approval(cls) -> bool:
        return cls.objects.filter(self_approval=True).exists()
