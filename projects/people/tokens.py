"""API tokens: making, checking and revoking them."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from memoryhub.audit.secrets import mask
from memoryhub.files.errors import HubError
from memoryhub.files.paths import printable
from projects.models import ApiToken, Project
from projects.people import activity
from projects.people.accounts import token_digest

PREFIX = "mhub_"
DEFAULT_DAYS = 90
MOST_DAYS = 3650
_NAME_WIDTH = 100
_USE_PRECISION = timedelta(minutes=10)  # Or every read would be a write too.


class Refused(HubError):
    pass


@transaction.atomic
def create(
    user: User,
    name: str = "",
    scope: str = ApiToken.Scope.FULL,
    project: Project | None = None,
    days: int = DEFAULT_DAYS,
    actor: User | str | None = None,
) -> str:
    """Returns the token itself, which cannot be had again."""
    if not user.is_active:
        raise HubError(f"The account {user} is not active.")
    if not 1 <= days <= MOST_DAYS:
        raise HubError(f"A token lasts from 1 to {MOST_DAYS} days.")
    value = PREFIX + secrets.token_hex(32)
    token = ApiToken.objects.create(
        user=user,
        name=mask(printable(name.strip()))[:_NAME_WIDTH] or "Unnamed",
        digest=token_digest(value),
        scope=ApiToken.Scope(scope),
        project=project,
        expires_at=timezone.now() + timedelta(days=days),
    )
    activity.log(actor or user, "created", _described(token))
    return value


@transaction.atomic
def revoke(token: ApiToken, actor: User | str) -> None:
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        activity.log(actor, "revoked", _described(token))


def check(value: str) -> ApiToken:
    token = ApiToken.objects.select_related("user").filter(digest=token_digest(value)).first()
    now = timezone.now()
    if token is None:
        raise Refused("This hub does not know that token.")
    if token.revoked_at:
        raise Refused("This token was revoked.")
    if token.expires_at and token.expires_at <= now:
        raise Refused(f"This token expired on {timezone.localdate(token.expires_at)}.")
    if not token.user.is_active:
        raise Refused("This token's account is not active.")
    if token.used_at is None or now - token.used_at > _USE_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(used_at=now)
    return token


def _described(token: ApiToken) -> str:
    """By number, since its name is free text."""
    limit = f" in {token.project}" if token.project_id else ""
    return f"API token {token.pk} of {token.user}, with the {token.scope} scope{limit}"
