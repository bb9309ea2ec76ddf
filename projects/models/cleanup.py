"""The rows of the clean-up queue."""

from django.db import models
from django.db.models.signals import post_save
from django.dispatch import receiver

from projects.models.curation import Step
from projects.models.findings import Finding
from projects.models.projects import Checkout


class Chore(models.Model):
    """A finding to tidy away, or two related entries. It holds no secret, and lasts as long as its text."""

    class Kind(models.TextChoices):
        """Worst first, among those of one severity. All but the last are rules."""

        CUT = "truncated-memory", "Past a cut"
        DEAD_LINK = "dead-link", "Dead link"
        STALE = "stale-reference", "Stale reference"
        EXPIRED = "expired-entry", "Expired"
        DUPLICATE = "duplicate-entry", "Duplicate"
        RELATED = "related", "Related entries"

    class State(models.TextChoices):
        OPEN = "open"
        DISMISSED = "dismissed"
        # Dismissed, and its text is not there now. It may come back, as after a switch of branches.
        ABSENT = "absent"

    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="chores")
    key = models.CharField(max_length=64)  # Keyed, and made from its files' names and its text.
    kind = models.CharField(max_length=32, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    # Its finding's, so that the queue needs no join. 0 for a pair, and None while its finding is not open.
    rank = models.IntegerField(null=True, default=0)
    position = models.IntegerField()  # Within one rank: the lower, the worse.
    finding = models.ForeignKey(Finding, null=True, on_delete=models.CASCADE, related_name="chores")
    excerpts = models.JSONField(default=list)  # A pair's two `Side`s, or the first lines that a cut takes.
    is_same = models.BooleanField(default=False)  # The two entries say the same.
    obstacle = models.TextField(blank=True)  # Why its file cannot be changed from the queue.
    step = models.ForeignKey(Step, null=True, on_delete=models.SET_NULL, related_name="+")  # Its last fix.
    dismissed_by = models.CharField(max_length=150, blank=True)
    dismissed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["checkout", "key"], name="one_chore_per_text")]
        indexes = [
            # Each of these alone can count, or sort, what a request may see.
            models.Index(fields=["state", "kind", "checkout", "rank"], name="chores_by_kind"),
            models.Index(
                fields=["state", "-rank", "position", "id", "kind", "checkout"], name="chores_worst_first"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} in {self.checkout}"


def rank_in_queue(finding: Finding) -> int | None:
    return finding.rank if finding.state == Finding.State.OPEN else None


@receiver(post_save, sender=Finding)
def _follow_finding(instance: Finding, created: bool, **_: object) -> None:
    """Policy and waivers change a finding between two indexes."""
    if not created and instance.rule in Chore.Kind.values:
        instance.chores.update(rank=rank_in_queue(instance))
