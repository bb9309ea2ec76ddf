"""The audit's findings, and what people decide about them."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from memoryhub.audit.catalog import RULES
from projects.models.projects import Checkout, Project

RANKS = {"note": 1, "warning": 2, "error": 3}
OFF = "off"


class Finding(models.Model):
    """Holds no secret: its text is masked, and `secret_hash` is keyed."""

    class State(models.TextChoices):
        OPEN = "open"
        WAIVED = "waived"
        OFF = "off", "Off by policy"
        CLOSED = "closed"

    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="findings")
    fingerprint = models.CharField(max_length=128)
    rule = models.CharField(max_length=64)
    rule_severity = models.CharField(max_length=8)  # Before policy.
    severity = models.CharField(max_length=8)
    rank = models.IntegerField(default=0)
    state = models.CharField(max_length=8, choices=State, default=State.OPEN)

    path = models.TextField()
    name = models.TextField()  # As `Workspace.name_of` gives it.
    in_document = models.BooleanField(default=False)
    line = models.IntegerField(null=True)
    reach = models.CharField(max_length=16, blank=True)
    message = models.TextField()
    fix = models.TextField()
    context = models.JSONField(default=list)  # Pairs of a line's number and its text.
    decoded = models.TextField(blank=True)
    repair = models.CharField(max_length=32, blank=True)
    manifests = models.JSONField(default=list)  # The apps that it concerns.
    secret_hash = models.CharField(max_length=64, blank=True, db_index=True)

    first_seen = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    reopened_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-rank", "rule", "id"]
        constraints = [
            models.UniqueConstraint(fields=["checkout", "fingerprint"], name="one_finding_per_print")
        ]
        indexes = [models.Index(fields=["state", "-rank", "rule", "id"], name="open_worst_first")]

    def __str__(self) -> str:
        return f"{self.rule} in {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("finding", args=[self.pk])

    @property
    def title(self) -> str:
        return RULES[self.rule].title if self.rule in RULES else self.rule


class Episode(models.Model):
    """A stretch of time for which a finding was open at one severity."""

    finding = models.ForeignKey(Finding, on_delete=models.CASCADE, related_name="episodes")
    severity = models.CharField(max_length=8)
    began = models.DateField(default=timezone.localdate)
    ended = models.DateField(null=True)
    announced = models.BooleanField(default=False, db_index=True)  # Or passed over, by the webhook.

    def __str__(self) -> str:
        return f"{self.finding} from {self.began}"


class Waiver(models.Model):
    """Bound to a fingerprint, so it lapses when the offending text changes."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="waivers")
    fingerprint = models.CharField(max_length=128)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    author_name = models.CharField(max_length=150)
    reason = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    last_day = models.DateField()
    ended_at = models.DateTimeField(null=True)  # When it was withdrawn, or its expiry was acted on.

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Waiver by {self.author_name}"


class RulePolicy(models.Model):
    """A rule's severity, or off: for one project, or with none, for the whole hub."""

    project = models.ForeignKey(Project, null=True, on_delete=models.CASCADE, related_name="policies")
    rule = models.CharField(max_length=64)
    level = models.CharField(max_length=8)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "rule"], name="one_policy_per_project"),
            models.UniqueConstraint(
                fields=["rule"], condition=models.Q(project=None), name="one_policy_per_hub"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.rule}: {self.level}"
