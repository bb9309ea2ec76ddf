from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0003_app_runtime"),
    ]

    operations = [
        migrations.AddField(
            model_name="review",
            name="known_authors",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="review",
            name="uncommitted",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AlterField(
            model_name="appsummary",
            name="review_status",
            field=models.CharField(
                choices=[
                    ("never-reviewed", "Never reviewed"),
                    ("waiting", "Waiting"),
                    ("changes-requested", "Changes requested"),
                    ("approved", "Approved"),
                    ("uncommitted", "Approved, not committed"),
                    ("revoked", "Revoked"),
                    ("drifted", "Drifted"),
                    ("unknown", "Not comparable"),
                ],
                default="never-reviewed",
                max_length=20,
            ),
        ),
    ]
