"""Who may do what. Every page, fragment, export and API route reaches projects through this module.

A project that a request may not see answers 404, and one that it may see but not change answers 403.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple, cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest

from projects.models import ApiToken, Checkout, Grant, Machine, Project, Role
from projects.people import accounts

_NOT_FOUND = "There is no such project, or you have no role in it."
OWNERS_ROLE = Role.EDITOR  # In the checkouts on their own machine, whichever project those are in.
_TOKEN_CEILINGS = {
    ApiToken.Scope.GATE: 0,
    ApiToken.Scope.SYNC: 0,
    ApiToken.Scope.READ: Role.VIEWER,
    ApiToken.Scope.WRITE: Role.EDITOR,
    ApiToken.Scope.FULL: Role.REVIEWER,
}
_ARCHIVED = Project.objects.filter(archived_at__isnull=False)  # Few, so this is cheaper than a join.
_SET_ASIDE = Q(project__in=_ARCHIVED) | Q(state=Checkout.State.UNREGISTERED)
_CURRENT = Checkout.objects.exclude(_SET_ASIDE)


class SharedKey(Exception):
    """A key names several checkouts, and the user must choose."""

    def __init__(self, checkouts: list[Checkout]) -> None:
        super().__init__(checkouts)
        self.checkouts = checkouts


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)  # The middleware has turned everyone else away.


def token_of(request: HttpRequest) -> ApiToken | None:
    """The API's authentication sets `request.user` and `request.api_token`."""
    return getattr(request, "api_token", None)


def require_admin(request: HttpRequest) -> None:
    if not user_of(request).is_superuser or token_of(request):
        raise PermissionDenied("Only an admin can do this.")


class _Holder(NamedTuple):
    """Whose grants count for a request."""

    user: User
    grants: QuerySet[Grant]
    everywhere: int  # The role held in every project.
    machines: frozenset[str] = frozenset()  # Their own, where that gives them more than `everywhere`.


def _holder(request: HttpRequest) -> _Holder:
    """Looked up once for each request, since a page asks many times."""
    user = user_of(request)
    known: _Holder | None = getattr(request, "role_holder", None)
    if known and known.user is user:
        return known
    request.role_holder = holder = _holder_for(user)  # type: ignore[attr-defined]
    return holder


def _holder_for(user: User) -> _Holder:
    if user.is_superuser:
        return _Holder(user, Grant.objects.none(), Role.REVIEWER)
    groups = list(User.groups.through.objects.filter(user=user.pk).values_list("group", flat=True))
    grants = Grant.objects.filter(Q(user=user.pk) | Q(group__in=groups) if groups else Q(user=user.pk))
    everywhere = max(grants.filter(project=None).values_list("role", flat=True), default=0)
    owned = Machine.objects.filter(owner=user.pk).values_list("name", flat=True)
    return _Holder(user, grants, everywhere, frozenset(owned if everywhere < OWNERS_ROLE else ()))


def may_edit(user: User, checkout: Checkout) -> bool:
    """Apart from any request, as when an edit of theirs is about to be applied."""
    if accounts.is_shell(user):
        return True
    holder = _holder_for(user)
    is_granted = holder.grants.filter(project=checkout.project_id, role__gte=Role.EDITOR).exists()
    is_editor = holder.everywhere >= Role.EDITOR or is_granted or checkout.machine in holder.machines
    return user.is_active and is_editor


def seen_by(user: User) -> QuerySet[Checkout]:
    """Apart from any request, as when a finding is assigned to them."""
    if not user.is_active:
        return Checkout.objects.none()
    holder = _holder_for(user)
    granted = Q(project__in=holder.grants.values("project")) | Q(machine__in=holder.machines)
    return Checkout.objects.all() if holder.everywhere else Checkout.objects.filter(granted)


def people_in(checkouts: QuerySet[Checkout]) -> QuerySet[User]:
    """Those who can see at least one of them."""
    grants = Grant.objects.filter(Q(project=None) | Exists(checkouts.filter(project=OuterRef("project"))))
    owned = Machine.objects.filter(Exists(checkouts.filter(machine=OuterRef("name"))))
    memberships = User.groups.through.objects.filter(Exists(grants.filter(group=OuterRef("group"))))
    ways = (
        grants.filter(user=OuterRef("pk")),
        memberships.filter(user=OuterRef("pk")),
        owned.filter(owner=OuterRef("pk")),
    )
    return User.objects.filter(Q(Q(is_superuser=True), *map(Exists, ways), _connector=Q.OR), is_active=True)


def _ceiling(request: HttpRequest, for_gate: bool) -> int:
    """The highest role that the request can have, whatever is granted."""
    token = token_of(request)
    if not user_of(request).is_active:  # Nor is an anonymous user.
        return 0
    if token is None:
        return Role.REVIEWER
    is_gating = for_gate and token.scope == ApiToken.Scope.GATE
    return Role.EDITOR if is_gating else _TOKEN_CEILINGS[ApiToken.Scope(token.scope)]


def visible_checkouts(
    request: HttpRequest, need: Role = Role.VIEWER, *, for_gate: bool = False
) -> QuerySet[Checkout]:
    """Those where the request has a role of at least `need`. A gate token counts only `for_gate`."""
    return _permitted(request, Checkout.objects.all(), need, for_gate)


def granted_checkouts(request: HttpRequest) -> QuerySet[Checkout]:
    """Those whose whole project it may see. Owning a clone shows none of the others' reviews or activity."""
    return _permitted(request, Checkout.objects.all(), Role.VIEWER, for_gate=False, with_own=False)


def all_current() -> QuerySet[Checkout]:
    """For background work, which no request limits."""
    return _CURRENT.all()


def current_checkouts(request: HttpRequest, need: Role = Role.VIEWER) -> QuerySet[Checkout]:
    """Those that fleet-wide pages count."""
    return _permitted(request, _CURRENT.all(), need, for_gate=False)


def in_current(request: HttpRequest, need: Role = Role.VIEWER, *, few: bool = False) -> Q:
    """For rows that have a `checkout`. It asks about each of a `few`. For many, it lists checkouts once."""
    if few:
        return Q(within(current_checkouts(request, need)))
    if not token_of(request) and min(_ceiling(request, False), _holder(request).everywhere) >= need:
        return ~Q(checkout__in=Checkout.objects.filter(_SET_ASIDE).values("pk"))
    return Q(checkout__in=current_checkouts(request, need).values("pk"))


def _permitted(
    request: HttpRequest, checkouts: QuerySet[Checkout], need: Role, for_gate: bool, with_own: bool = True
) -> QuerySet[Checkout]:
    token = token_of(request)
    if need > _ceiling(request, for_gate):
        return checkouts.none()
    if token and token.project_id:
        checkouts = checkouts.filter(project=token.project_id)
    holder = _holder(request)
    if holder.everywhere >= need:
        return checkouts
    granted = Q(project__in=holder.grants.filter(role__gte=need).values("project"))
    # The gate speaks for the whole project.
    is_owner = holder.machines and with_own and not for_gate and need <= OWNERS_ROLE
    return checkouts.filter(granted | Q(machine__in=holder.machines) if is_owner else granted)


def roles_in(request: HttpRequest, projects: Iterable[int], *, for_gate: bool = False) -> dict[int, int]:
    """By project, the role that the request has in all of it, or 0."""
    ceiling, token = _ceiling(request, for_gate), token_of(request)
    roles = dict.fromkeys(projects, 0)
    limit = token.project_id if token else None
    allowed = [project for project in roles if limit in (None, project)]
    if ceiling and allowed:
        holder = _holder(request)
        roles |= dict.fromkeys(allowed, holder.everywhere)
        if holder.everywhere < ceiling:
            for project, role in holder.grants.filter(project__in=allowed).values_list("project", "role"):
                roles[project] = max(roles[project], role)
    return {project: min(role, ceiling) for project, role in roles.items()}


def note_roles(request: HttpRequest, checkouts: Collection[Checkout], *, for_gate: bool = False) -> None:
    roles = roles_in(request, (checkout.project_id for checkout in checkouts), for_gate=for_gate)
    ceiling, token = _ceiling(request, for_gate), token_of(request)
    owned = _holder(request).machines if ceiling and not for_gate else ()
    for checkout in checkouts:
        checkout.role = checkout.project_role = roles[checkout.project_id]
        if checkout.machine in owned and (token.project_id if token else None) in (None, checkout.project_id):
            checkout.role = max(checkout.role, min(OWNERS_ROLE, ceiling))


def require_project_role(checkout: Checkout, need: Role) -> None:
    """For a change to what all checkouts of an admitted one's project share."""
    if checkout.project_role < need:
        raise PermissionDenied(
            f"This needs the {need.label.lower()} role in the whole of {checkout.project}."
        )


def may_be_viewer(request: HttpRequest) -> bool:
    """Whether it has reached any project, without being an editor of all. It takes no query."""
    holder: _Holder | None = getattr(request, "role_holder", None)
    return holder is not None and min(holder.everywhere, _ceiling(request, for_gate=False)) < Role.EDITOR


def admitted(request: HttpRequest) -> Checkout | None:
    """The checkout that the request is about, if it is about one."""
    return getattr(request, "admitted", None)


def show_beside(request: HttpRequest, checkouts: Iterable[Checkout]) -> None:
    """Note the visible checkouts that a page draws beside the admitted one, for `secret_names`."""
    request.projects_beside = {checkout.project_id for checkout in checkouts}  # type: ignore[attr-defined]


def projects_beside(request: HttpRequest) -> set[int]:
    return getattr(request, "projects_beside", set())


def within(checkouts: QuerySet[Checkout], column: str = "checkout") -> Exists:
    """For rows that belong to one of them. Unlike `checkout__in`, it does not list the whole fleet first."""
    return Exists(checkouts.filter(pk=OuterRef(column)))


def admit(
    request: HttpRequest, checkout: Checkout, need: Role | None = None, *, for_gate: bool = False
) -> Checkout:
    """Check the request's role, and note it on the checkout. By default, a write needs an editor."""
    need = need or (Role.VIEWER if request.method in ("GET", "HEAD") else Role.EDITOR)
    note_roles(request, [checkout], for_gate=for_gate)
    if not checkout.role:
        raise Http404(_NOT_FOUND)
    request.admitted = checkout  # type: ignore[attr-defined]
    if checkout.role < need:
        raise PermissionDenied(f"This needs the {need.label.lower()} role in {checkout.key}.")
    return checkout


def named(checkouts: QuerySet[Checkout], ref: str) -> QuerySet[Checkout]:
    """Those with a key, or the one with a key and a number."""
    key, _, number = ref.replace("\0", " ").partition("~")
    if number and not (number.isascii() and number.isdecimal() and len(number) < 18):
        return checkouts.none()
    return checkouts.filter(key=key, pk=number) if number else checkouts.filter(key=key)


def checkout_for(
    request: HttpRequest, ref: str, need: Role | None = None, *, for_gate: bool = False
) -> Checkout:
    found = list(named(visible_checkouts(request, for_gate=for_gate), ref).select_related("project"))
    if not found:
        raise Http404(_NOT_FOUND)
    # Reviews belong to the project, so any of its checkouts will do for a gate.
    if len({c.project_id if for_gate else c.pk for c in found}) > 1:
        raise SharedKey(found)
    return admit(request, found[0], need, for_gate=for_gate)
