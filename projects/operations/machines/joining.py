"""Joining clones of one repository into one project. A matching remote suggests it, and grants nothing."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, QuerySet

from memoryhub.files.errors import HubError
from projects import findings, people
from projects.checkouts import pending
from projects.models import Checkout, Project
from projects.people import activity
from projects.reviews import statuses

_MOST_SUGGESTED = 20


def clones_of(checkout: Checkout, among: QuerySet[Checkout]) -> list[Checkout]:
    """Those in other projects."""
    if not checkout.remote:
        return []
    others = among.filter(remote=checkout.remote).exclude(project=checkout.project_id)
    return list(others.order_by("machine", "pk")[:_MOST_SUGGESTED])


def split_remotes(among: QuerySet[Checkout]) -> list[list[Checkout]]:
    """The clones of each repository that is more than one project. The hub's own, or the oldest, is first."""
    counted = among.exclude(remote="").values("remote").annotate(projects=Count("project", distinct=True))
    remotes = counted.filter(projects__gt=1).order_by("remote").values_list("remote", flat=True)
    groups: dict[str, list[Checkout]] = {remote: [] for remote in remotes[:_MOST_SUGGESTED]}
    for checkout in among.filter(remote__in=groups).order_by("pk"):
        groups[checkout.remote].append(checkout)
    return [sorted(group, key=lambda checkout: bool(checkout.machine)) for group in groups.values()]


@transaction.atomic
def join(checkout: Checkout, project: Project, admin: User, *, keep_roles: bool) -> None:
    """Waivers, policy and reviews stay behind: they were decided by people with roles in the old project."""
    old = checkout.project
    if old == project:
        raise HubError("These two are one project already.")
    own = checkout.joined_from or old
    if keep_roles:
        people.carry_roles(admin, own, project, checkout)
    _move(checkout, project, own, admin)
    activity.log(admin, "joined", f"{checkout.title} to this project", project)


@transaction.atomic
def separate(checkout: Checkout, admin: User) -> None:
    if checkout.joined_from is None:
        raise HubError("This checkout was never joined to another project.")
    activity.log(admin, "separated", f"{checkout.title} from this project", checkout.project)
    _move(checkout, checkout.joined_from, None, admin)


def _move(checkout: Checkout, project: Project, origin: Project | None, admin: User) -> None:
    for grant in checkout.project.grants.filter(carried_with=checkout):
        people.revoke(admin, grant)
    checkout.project, checkout.joined_from = project, None if origin == project else origin
    checkout.mark_stale("project", "joined_from")  # The project's values for its apps decide what loads.
    pending.refuse_unauthorised()
    checkout.app_summaries.update(review_status="never-reviewed")
    findings.restate(checkout)
    statuses.restate(checkout)
