"""Fills the new columns from what release 0.1.0 stored. PostgreSQL wants that apart from adding them."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Q

ROLES = {1: "viewer", 2: "editor", 3: "reviewer"}


def scope_waivers(apps: Apps, schema_editor: object) -> None:
    """A finding's last episode has the severity at which it was waived."""
    findings = apps.get_model("projects", "Finding").objects
    for waiver in apps.get_model("projects", "Waiver").objects.filter(ended_at=None):
        waived = findings.filter(
            checkout__project=waiver.project_id, fingerprint=waiver.fingerprint, state="waived"
        )
        if finding := waived.order_by("-rank", "pk").first():
            episodes = apps.get_model("projects", "Episode").objects.filter(finding__in=waived)
            severities = {episode.finding_id: episode.severity for episode in episodes.order_by("pk")}
            order = ["note", "warning", "error"]
            waiver.severity = max(severities.values(), key=order.index, default=finding.severity)
            waiver.rule_severity, waiver.reach = finding.rule_severity, finding.reach
            waiver.save()
            waived.update(waiver=waiver)


def tag_carried_roles(apps: Apps, schema_editor: object) -> None:
    """The activity log tells a role that a join carried over from one that an admin granted."""
    grants, log = (apps.get_model("projects", name).objects for name in ("Grant", "Activity"))
    for checkout in apps.get_model("projects", "Checkout").objects.exclude(joined_from=None):
        for old in grants.filter(project=checkout.joined_from_id):
            holder = old.user.username if old.user else f"the group {old.group.name}"
            entries = log.filter(project=checkout.project_id, action="granted")
            carried = Q(detail=f"a role to {holder} as {ROLES[old.role]}")
            latest = entries.filter(carried | Q(detail__endswith=f" to {holder}")).order_by("pk").last()
            if latest and entries.filter(carried, pk=latest.pk).exists():
                same = grants.filter(user=old.user_id, group=old.group_id, role=old.role)
                same.filter(project=checkout.project_id).update(carried_with=checkout)


def mark_manifests(apps: Apps, schema_editor: object) -> None:
    """The next index unmarks those that an app pins as memory."""
    files = apps.get_model("projects", "MemoryFile").objects
    files.filter(Q(name__endswith=".yaml") | Q(name__endswith=".yml")).update(is_manifest=True)


def unname_other_projects(apps: Apps, schema_editor: object) -> None:
    apps.get_model("projects", "Finding").objects.filter(rule="split-store").update(
        message="Other worktrees of this repository have stores of their own, "
        "so what an agent learns in one is unknown in the rest."
    )


class Migration(migrations.Migration):
    dependencies = [("projects", "0006_decisions_and_repeats")]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop)
        for fill in (scope_waivers, tag_carried_roles, mark_manifests, unname_other_projects)
    ]
