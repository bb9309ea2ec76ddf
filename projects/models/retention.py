from django.db import models
from django.utils import timezone


class UnusedBlob(models.Model):
    """A blob that nothing referred to when history was pruned. It goes later, unless it is kept again."""

    digest = models.CharField(max_length=64, primary_key=True)
    since = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.digest[:12]

    @classmethod
    def spare(cls, digest: str, *more: str) -> None:
        """Call it before looking for the blob. One that is there then stays long enough to be referred to."""
        if (marked := cls.objects.filter(digest__in=(digest, *more))).exists():  # Deleting waits for writers.
            marked.delete()
