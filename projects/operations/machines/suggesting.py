"""Suggested joins: each repository whose checkouts are in several projects, and the project to keep."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet, prefetch_related_objects
from django.utils import timezone

from memoryhub.audit.hit import counted
from projects.checkouts.families import LEADERS_KEY, Families
from projects.models import ApiToken, App, Checkout, ExcludedPaths, Grant, Review, RulePolicy, Waiver
from projects.operations import machines


class Belongings(NamedTuple):
    """What a project has that a checkout leaves behind when it joins another."""

    waivers: int = 0
    rules: int = 0
    decided_reviews: int = 0
    waiting_reviews: int = 0
    apps: int = 0
    tokens: int = 0

    @property
    def decisions(self) -> int:
        """These take a reviewer or an admin. A machine's owner can make the rest alone."""
        return self.waivers + self.rules + self.decided_reviews

    @property
    def in_words(self) -> list[str]:
        parts = (
            (self.waivers, "{}", "waiver"),
            (self.rules, "the policy for {}", "rule"),
            (self.decided_reviews + self.waiting_reviews, "{}", "review"),
            (self.apps, "the values given for {}", "app"),
            (self.tokens, "{} limited to it", "API token"),
        )
        return [words.format(counted(count, noun)) for count, words, noun in parts if count]


class Suggestion(NamedTuple):
    family: list[Checkout]  # The leader is first.
    target: Checkout  # Its project stays.
    movers: list[Checkout]


def split_families(families: Families, condition: Q | None = None) -> list[str]:
    """Those that span several projects, by their leaders' keys. One checkout must meet any `condition`."""
    checkouts = families.checkouts.filter(families.having(condition) if condition else Q())
    spans = checkouts.values_list("family").annotate(projects=Count("project", distinct=True))
    split = spans.filter(projects__gt=1).alias(leader=LEADERS_KEY).order_by("leader", "family")
    return [family for family, _ in split]


def suggestions_for(families: Families, chosen: Collection[str]) -> list[Suggestion]:
    groups = families.members(chosen)
    checkouts = [checkout for group in groups for checkout in group]
    prefetch_related_objects([checkout for checkout in checkouts if checkout.machine], machines.labels())
    projects = {checkout.project_id for checkout in checkouts}
    owned, roles = belongings_of(projects), _counts(Grant.objects.all(), projects)

    def weight(checkout: Checkout) -> tuple[int, ...]:
        """Nothing that a machine's owner can do alone makes theirs the project that the hub's own join."""
        has = owned[checkout.project_id]
        project = checkout.project_id
        return has.decisions, not checkout.machine, sum(has), roles[project], -project

    targets = [max(group, key=weight) for group in groups]
    return [
        Suggestion(group, target, movers)
        for group, target in zip(groups, targets, strict=True)
        if (movers := [checkout for checkout in group if checkout.project_id != target.project_id])
    ]


def belongings_of(projects: Collection[int]) -> dict[int, Belongings]:
    is_waiting = Q(state=Review.State.WAITING)
    kinds: tuple[QuerySet[Any], ...] = (
        Waiver.objects.filter(ended_at=None, last_day__gte=timezone.localdate()),
        RulePolicy.objects.all(),
        Review.objects.exclude(is_waiting),
        Review.objects.filter(is_waiting),
        App.objects.exclude(daemon_cwd="", env={}, runtime=""),
        ApiToken.objects.filter(revoked_at=None).exclude(expires_at__lt=timezone.now()),
    )
    counts = [_counts(rows, projects) for rows in kinds]
    counts[1] += _counts(ExcludedPaths.objects.all(), projects)  # They are a part of its policy.
    return {project: Belongings(*(each[project] for each in counts)) for project in projects}


def _counts(rows: QuerySet[Any], projects: Collection[int]) -> Counter[int]:
    return Counter(
        dict(rows.filter(project__in=projects).order_by().values_list("project").annotate(Count("pk")))
    )
