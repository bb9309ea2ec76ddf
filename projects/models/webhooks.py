"""Where announcements go, and those that are on their way."""

from django.db import models
from django.utils import timezone


class Webhook(models.Model):
    """A single row, which exists only while an address is set."""

    url = models.CharField(max_length=2000)
    hub_url = models.CharField(max_length=2000)  # For links. A background thread has no request to ask.
    secret = models.CharField(max_length=100)  # Not hashed, because it signs.
    report_weekday = models.IntegerField(null=True)  # 0 is Monday. None sends no weekly report.
    report_due = models.DateField(null=True)

    def __str__(self) -> str:
        return "Webhook"


class Delivery(models.Model):
    """A message in the outbox. Its text is masked."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    event = models.CharField(max_length=32)
    text = models.TextField()
    project_key = models.CharField(max_length=600, blank=True)
    path = models.TextField(blank=True)  # Of a page of the hub.
    details = models.JSONField(default=dict)
    once = models.CharField(max_length=64, blank=True)  # A hash of what makes it a repeat.
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    result = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["state", "due_at"], name="due_first")]
        constraints = [
            models.UniqueConstraint(fields=["once"], condition=~models.Q(once=""), name="announced_once")
        ]

    def __str__(self) -> str:
        return f"{self.event} at {self.created_at}"
