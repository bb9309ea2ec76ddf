"""Changing which paths the policy excludes."""

from collections.abc import Sequence

from django.db import transaction

from projects.findings import exclusions, restate
from projects.models import Checkout, ExcludedPaths, Finding, Project


@transaction.atomic
def set_paths(project: Project | None, patterns: Sequence[str]) -> None:
    """Replace those of a project, or of the hub."""
    before = exclusions.Policies(ExcludedPaths.objects.all())
    ExcludedPaths.objects.filter(project=project).delete()
    if patterns:
        ExcludedPaths.objects.create(project=project, patterns="\n".join(patterns))
    after = exclusions.Policies(ExcludedPaths.objects.all())
    checkouts = project.checkouts.all() if project else Checkout.objects.all()
    live = Finding.objects.filter(checkout__in=checkouts, closed_at=None).order_by()
    changed = {
        checkout
        for checkout, owner, name in live.values_list("checkout", "checkout__project", "name").distinct()
        if before.of(owner).covers(name) != after.of(owner).covers(name)
    }
    for checkout in Checkout.objects.in_bulk(changed).values():
        restate(checkout)
    exclusions.list_again(checkouts)
