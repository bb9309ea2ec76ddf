"""Puts stored findings into groups, which one that is closed or out of reach would get from no index."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F

from projects.models.causes import cause_of

_AT_ONCE = 500


def group_findings(apps: Apps, schema_editor: object) -> None:
    findings = apps.get_model("projects", "Finding").objects
    ids = list(findings.values_list("pk", flat=True))
    for start in range(0, len(ids), _AT_ONCE):
        rows = list(findings.filter(pk__in=ids[start : start + _AT_ONCE]).annotate(at=F("checkout__address")))
        for row in rows:
            row.cause = cause_of(row, row.at)
        findings.bulk_update(rows, ["cause"])


class Migration(migrations.Migration):
    dependencies = [("projects", "0016_triage")]

    operations = [migrations.RunPython(group_findings, migrations.RunPython.noop)]
