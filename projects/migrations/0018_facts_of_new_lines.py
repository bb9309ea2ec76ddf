"""Inbox items get facts. Those that wait already get theirs when the new release indexes their project."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0017_causes_of_findings")]

    operations = [
        migrations.AddField(model_name="inboxitem", name="facts", field=models.JSONField(null=True))
    ]
