"""The append-only record of who did what."""

from django.contrib.auth.models import User

from memoryhub.files.paths import printable
from projects.models import Activity, Project

SHELL = "the command line"
HUB = "MemoryHub"


def log(actor: User | str, action: str, detail: str, project: Project | None = None, url: str = "") -> None:
    """Reads as "actor action detail". With no project, only admins see it. Pass names, never free text."""
    Activity.objects.create(
        actor=str(actor), action=action, detail=printable(detail), project=project, url=url
    )
