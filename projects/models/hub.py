"""What belongs to the hub as a whole."""

from django.db import models

from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import StoreKind


def home_kind(stores: StoreKind) -> str:
    """The `Folder.kind` of a home that holds such stores."""
    return f"{stores.runtime.id}-home"


def folder_kinds() -> list[tuple[str, str]]:
    homes = [(home_kind(stores), f"{stores.runtime.name} home") for stores in STORE_KINDS.values()]
    first, *_, last = Folder.Kind.choices
    return [first, *homes, last]


class Folder(models.Model):
    """A place that an admin lets MemoryHub read."""

    class Kind(models.TextChoices):
        WORKSPACES = "workspaces", "Workspaces"
        PIZZAPI_HOME = "pizzapi-home", "PizzaPi home"
        ALLOWED_ROOT = "allowed-root", "Shared files"

    path = models.CharField(max_length=4096)
    kind = models.CharField(max_length=64, choices=folder_kinds, default=Kind.WORKSPACES)
    agent_path = models.CharField(
        "path as agents see it",
        max_length=4096,
        blank=True,
        help_text="Only if it differs, as for a hub in a container. A project’s key hashes this path.",
    )
    added_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-kind", "path"]
        constraints = [models.UniqueConstraint(fields=["path", "kind"], name="one_folder_per_kind")]

    def __str__(self) -> str:
        return self.path


class ScanStatus(models.Model):
    """A single row, through which every process sees the scanner."""

    requested = models.BooleanField(default=False)
    step = models.CharField(max_length=100, blank=True)  # Empty between scans.
    done = models.IntegerField(default=0)
    total = models.IntegerField(null=True)
    checked_at = models.DateTimeField(null=True)
    problems = models.JSONField(default=list)
    masked_by = models.CharField(max_length=32, blank=True, default="")  # The release that searched history.

    def __str__(self) -> str:
        return self.step or "Idle"

    @property
    def busy(self) -> bool:
        return self.requested or bool(self.step)

    @classmethod
    def current(cls) -> "ScanStatus":
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def report(cls, **fields: object) -> None:
        cls.objects.update_or_create(pk=1, defaults=fields)


class SetupLink(models.Model):
    """The one-time link that creates the first admin. Only its hash is kept."""

    digest = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "Setup link"
