"""The paths that the audit's policy excludes, and the files that this leaves unchecked."""

from django.db import models

from projects.models.projects import Checkout, Project


class ExcludedPaths(models.Model):
    """For one project, or with none, for the whole hub."""

    project = models.OneToOneField(Project, null=True, on_delete=models.CASCADE, related_name="+")
    patterns = models.TextField()  # One on each line.

    class Meta:
        verbose_name_plural = "excluded paths"

    def __str__(self) -> str:
        return f"Excluded paths of {self.project or 'the hub'}"


class ExcludedFile(models.Model):
    checkout = models.ForeignKey(Checkout, on_delete=models.CASCADE, related_name="excluded_files")
    name = models.TextField()  # Masked, as a finding's is.
    is_injected = models.BooleanField()

    def __str__(self) -> str:
        return self.name
