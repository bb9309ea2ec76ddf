"""Keeping each finding with a person who can see it: those that join a group, and those who lose a role."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max, QuerySet

from memoryhub.audit.hit import counted
from projects.findings import editions
from projects.models import Checkout, Finding, Project
from projects.people import access, activity

_CAUSES_AT_ONCE = 500


def inherit(checkout: Checkout, joined: Sequence[Finding]) -> None:
    """Give findings their group's last assignment, without saving them. Their own project's comes first."""
    joined = [f for f in joined if f.assigned_at or not f.assignee_id]  # Not those assigned on their own.
    causes = list({finding.cause for finding in joined})
    earlier = defaultdict(list)
    for start in range(0, len(causes), _CAUSES_AT_ONCE):
        rows = Finding.objects.filter(
            cause__in=causes[start : start + _CAUSES_AT_ONCE], assigned_at__isnull=False
        ).values_list("cause", "checkout__project", "assignee")
        for cause, project, user, at in rows.order_by().annotate(Max("assigned_at")):
            earlier[cause].append((project == checkout.project_id, at, user))

    @cache
    def may_get_it(user: int, is_own: bool) -> bool:
        """Whoever assigned it in another project may have no say here, so its viewers do not qualify."""
        person = User.objects.get(pk=user)
        sees_it = access.seen_by(person).filter(pk=checkout.pk).exists()
        return sees_it and (is_own or access.may_edit(person, checkout))

    for finding in joined:
        for is_own, at, user in sorted(earlier[finding.cause], key=lambda each: each[:2], reverse=True):
            if finding.assigned_at and not (is_own and at > finding.assigned_at):
                break
            if may_get_it(user, is_own) if user else is_own:
                finding.assignee_id, finding.assigned_at = user, at
                break


def release_lapsed(checkouts: QuerySet[Checkout] | None = None) -> None:
    """Take findings from those who can no longer see them, so that they wait for a reviewer again."""
    checkouts = Checkout.objects.all() if checkouts is None else checkouts
    findings = Finding.objects.filter(checkout__in=checkouts).order_by()
    for user in User.objects.filter(pk__in=findings.values("assignee")):
        # Asked first, since it is usually empty, and a query by assignee reads all that they have.
        unseen = checkouts.filter(~access.within(access.seen_by(user), "pk"))
        lapsed = Finding.objects.filter(checkout__in=unseen, assignee=user)
        if not (unseen.exists() and lapsed.exists()):
            continue
        with transaction.atomic():
            counts = Counter(lapsed.filter(closed_at=None).values_list("checkout__project", flat=True))
            lapsed.update(assignee=None, assigned_at=None, edition=editions.new())
            for project, count in counts.items():
                detail = f"{counted(count, 'finding')} from {user}, who no longer has access"
                activity.log(activity.HUB, "took", detail, Project(pk=project))
