from django.db import models

from projects.models.projects import Checkout


class KnownSecret(models.Model):
    """A secret in a checkout's history. It stays masked after the wording that gave it away is gone."""

    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="known_secrets")
    value = models.TextField()
    in_name = models.BooleanField(default=False)  # A file's name holds it, or once did.

    def __str__(self) -> str:
        return f"A secret of {self.checkout}"
