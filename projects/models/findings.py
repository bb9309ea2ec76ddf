"""The audit's findings, and what people decide about them."""

import hashlib
from datetime import date

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from memoryhub.audit.catalog import RULES
from projects.models.projects import Checkout, Project

RANKS = {"note": 1, "warning": 2, "error": 3}
OFF = "off"
NO_LAST_DAY = date.max  # That of a false positive.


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
    # A digest of the files that it is about as a whole, or empty. None until it is indexed with one.
    exposed = models.CharField(max_length=64, blank=True, null=True)  # noqa: DJ001
    waiver = models.ForeignKey("Waiver", null=True, on_delete=models.SET_NULL, related_name="findings")

    cause = models.CharField(max_length=24, blank=True, db_index=True)  # Its group, as `cause_of` gives it.
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    # When its group was assigned, which holds for later members. None if it was assigned on its own.
    assigned_at = models.DateTimeField(null=True)
    edition = models.BigIntegerField(default=0, db_index=True)  # Rises with each change that triage must see.

    first_seen = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    reopened_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-rank", "rule", "id"]
        constraints = [
            models.UniqueConstraint(fields=["checkout", "fingerprint"], name="one_finding_per_print")
        ]
        indexes = [
            models.Index(fields=["state", "-rank", "rule", "id"], name="open_worst_first"),
            # It alone can list and count the groups.
            models.Index(fields=["state", "cause", "rule", "rank", "assignee", "checkout"], name="by_cause"),
        ]

    def __str__(self) -> str:
        return f"{self.rule} in {self.name}"

    def get_absolute_url(self) -> str:
        return reverse("finding", args=[self.pk])

    @property
    def mark(self) -> str:
        """Its rank, then enough of its fingerprint to tell it from the others of one repository."""
        return f"{self.rank}{self.fingerprint[:12]}"

    @property
    def title(self) -> str:
        return RULES[self.rule].title if self.rule in RULES else self.rule

    @property
    def decision(self) -> str | None:
        """The `Waiver.Kind` that keeps it from being open."""
        return self.waiver.kind if self.state == self.State.WAIVED and self.waiver else None

    @property
    def state_label(self) -> str:
        is_false = self.decision == Waiver.Kind.FALSE_POSITIVE
        return Waiver.Kind.FALSE_POSITIVE.label if is_false else self.get_state_display()

    @property
    def wording(self) -> str:
        """For a secret, a digest of its masked line. The fingerprint holds the value, and not the words."""
        if self.rule != "secret":
            return ""
        words = [word for number, text in self.context if number == self.line for word in text.split()]
        # Where the value stayed on another machine, the line's number is all that tells it from another.
        return hashlib.sha256(ascii(words if self.secret_hash else self.line).encode()).hexdigest()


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
    """Covers a finding as it was when it was waived. `findings.waivers` says when that ends."""

    class Kind(models.TextChoices):
        WAIVER = "waiver"
        FALSE_POSITIVE = "false-positive", "False positive"

    class Ending(models.TextChoices):
        WITHDRAWN = "withdrawn", "it was withdrawn"
        EXPIRED = "expired", "its last day had passed"
        REPLACED = "replaced", "a new waiver replaced it"
        GONE = "gone", "the text that it covered was changed or removed"
        TEXT = "text", "the file that it covered changed"
        LINE = "line", "the line that it covered now says something else"
        SEVERITY = "severity", "the finding's severity rose"
        REACH = "reach", "the text now gets further towards a model"

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="waivers")
    fingerprint = models.CharField(max_length=128)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.WAIVER)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL, related_name="+"
    )
    author_name = models.CharField(max_length=150)
    reason = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    last_day = models.DateField()
    ended_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=16, choices=Ending, blank=True)
    # The finding's, when it was waived. A waiver of 0.1.0 gets them from the first finding that it meets.
    severity = models.CharField(max_length=8, blank=True)
    rule_severity = models.CharField(max_length=8, blank=True)
    reach = models.CharField(max_length=16, blank=True)
    exposed = models.CharField(max_length=64, blank=True, null=True)  # noqa: DJ001
    wording = models.CharField(max_length=64, blank=True)  # Only a false positive is bound to it.

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Waiver by {self.author_name}"

    @property
    def is_false_positive(self) -> bool:
        return self.kind == self.Kind.FALSE_POSITIVE

    @property
    def noun(self) -> str:
        """It goes before a finding's name."""
        return "the false-positive mark on" if self.is_false_positive else "the waiver of"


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
