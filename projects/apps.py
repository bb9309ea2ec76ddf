from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class ProjectsConfig(AppConfig):
    name = "projects"

    def ready(self) -> None:
        post_save.connect(_log_admin_change, sender="admin.LogEntry")


def _log_admin_change(instance: Any, created: bool, **details: Any) -> None:
    """Django's admin changes users, groups and folders, and that belongs in the activity log too."""
    from projects.people import activity

    if created:
        action = "added" if instance.is_addition() else "removed" if instance.is_deletion() else "changed"
        what = f" ({instance.get_change_message()})" if instance.is_change() else ""
        activity.log(instance.user, action, f"the {instance.content_type.name} {instance.object_repr}{what}")
