from django.db import models


class KeyFingerprint(models.Model):
    """A single row, by which a process can tell whether it has the same secret key as the others."""

    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "Secret key's fingerprint"
