from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def _link_queued_edits(apps: Any, editor: Any) -> None:
    """An edit that was queued before this table names its step only by the title in its note."""
    step, awaited = (apps.get_model("projects", name) for name in ("Step", "AwaitedEdit"))
    for edit in apps.get_model("projects", "PendingEdit").objects.exclude(note=""):
        title = edit.note.removeprefix("Undo: ")
        is_undo = title != edit.note
        earlier = step.objects.filter(checkout=edit.checkout_id, title=title, at__lte=edit.at)
        if found := (earlier.exclude(undone_at=None) if is_undo else earlier).order_by("id").last():
            awaited.objects.create(step=found, edit=edit, is_undo=is_undo)


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0004_review_commits"),
    ]

    operations = [
        migrations.CreateModel(
            name="AwaitedEdit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_undo", models.BooleanField(default=False)),
                (
                    "edit",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="awaited_by",
                        to="projects.pendingedit",
                    ),
                ),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="awaited",
                        to="projects.step",
                    ),
                ),
            ],
        ),
        migrations.RunPython(_link_queued_edits, migrations.RunPython.noop),
    ]
