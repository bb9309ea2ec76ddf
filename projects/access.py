"""Who may do what. Every page, fragment, export and API route reaches projects through `visible_checkouts`.

A project that a request may not see answers 404, and one that it may see but not change answers 403.
"""

from typing import cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404, HttpRequest

from projects.models import ApiToken, Checkout, Grant, Project, Role

_NOT_FOUND = "There is no such project, or you have no role in it."
_TOKEN_CEILINGS = {
    ApiToken.Scope.GATE: 0,
    ApiToken.Scope.SYNC: 0,
    ApiToken.Scope.READ: Role.VIEWER,
    ApiToken.Scope.WRITE: Role.EDITOR,
    ApiToken.Scope.FULL: Role.REVIEWER,
}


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


def visible_checkouts(
    request: HttpRequest, need: Role = Role.VIEWER, *, for_gate: bool = False
) -> QuerySet[Checkout]:
    """Those where the request has a role of at least `need`. A gate token counts only `for_gate`."""
    user, token = user_of(request), token_of(request)
    checkouts = Checkout.objects.all()
    if not user.is_active:  # Nor is an anonymous user.
        return checkouts.none()
    if token:
        is_gating = for_gate and token.scope == ApiToken.Scope.GATE
        if need > (Role.EDITOR if is_gating else _TOKEN_CEILINGS[ApiToken.Scope(token.scope)]):
            return checkouts.none()
        if token.project_id:
            checkouts = checkouts.filter(project=token.project_id)
    grants = Grant.objects.filter(Q(user=user) | Q(group__in=user.groups.all()), role__gte=need)
    if user.is_superuser or grants.filter(project=None).exists():
        return checkouts
    return checkouts.filter(project__in=grants.values("project"))


def current_checkouts(request: HttpRequest, need: Role = Role.VIEWER) -> QuerySet[Checkout]:
    """Those that fleet-wide pages count."""
    visible = visible_checkouts(request, need)
    archived = Project.objects.filter(archived_at__isnull=False)  # Few, so this is cheaper than a join.
    return visible.exclude(project__in=archived).exclude(state=Checkout.State.UNREGISTERED)


def within(checkouts: QuerySet[Checkout], column: str = "checkout") -> Exists:
    """For rows that belong to one of them. Unlike `checkout__in`, it does not list the whole fleet first."""
    return Exists(checkouts.filter(pk=OuterRef(column)))


def admit(
    request: HttpRequest, checkout: Checkout, need: Role | None = None, *, for_gate: bool = False
) -> Checkout:
    """Check the request's role, and note it on the checkout. By default, a write needs an editor."""
    need = need or (Role.VIEWER if request.method in ("GET", "HEAD") else Role.EDITOR)
    held = (
        r
        for r in reversed(Role)
        if visible_checkouts(request, r, for_gate=for_gate).filter(pk=checkout.pk).exists()
    )
    checkout.role = next(held, 0)
    if not checkout.role:
        raise Http404(_NOT_FOUND)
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
