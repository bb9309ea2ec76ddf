"""What search looks through."""

from django.db import models

from projects.models.projects import Checkout


class SearchText(models.Model):
    """One file's current text, masked, and how far each part gets. A full-text index mirrors `folded`."""

    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="search_texts")
    name = models.CharField(max_length=4096)
    digest = models.CharField(max_length=64)
    text = models.TextField()
    folded = models.TextField()
    # Each is a first line, a reach and the reason for it; it holds until the next one's line.
    stretches = models.JSONField(default=list)
    editable = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["checkout", "name"], name="one_text_per_file")]

    def __str__(self) -> str:
        return self.name
