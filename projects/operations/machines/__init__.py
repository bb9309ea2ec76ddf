"""Other machines: who may speak for one, and forgetting one."""

import re
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Prefetch

from memoryhub.files.errors import HubError
from memoryhub.sync.messages import MACHINE_NAME
from projects.models import ApiToken, Checkout, Machine, Mirror, PendingEdit
from projects.people import activity, tokens

Scope = ApiToken.Scope


def labels(path: str = "mirror") -> "Prefetch[Any]":
    """What a list needs to name each checkout's machine, in one query."""
    return Prefetch(path, Mirror.objects.defer("layout").select_related("machine"))


def require_may_speak_for(token: ApiToken, name: str) -> None:
    """It writes nothing, so it can be asked before a request's body is read."""
    if not re.fullmatch(MACHINE_NAME, name):
        raise HubError("A machine's name has up to 63 letters, digits, dots, dashes and underscores.")
    if token.scope not in (Scope.SYNC, Scope.WRITE, Scope.FULL) or token.project_id:
        raise PermissionDenied("A sync needs a token with the sync scope, and no limit to one project.")
    if token.machine not in ("", name):
        raise PermissionDenied(f"This token speaks only for {token.machine}. Create another for {name}.")
    if Machine.objects.filter(name=name).exclude(owner=token.user_id).exists():
        raise PermissionDenied(f"The machine {name} is another user's. Choose another --machine.")


@transaction.atomic
def spoken_for(token: ApiToken, name: str) -> Machine:
    """A name belongs to the first user who syncs it, and a token to the first machine that uses it."""
    token.refresh_from_db(fields=["machine"])
    require_may_speak_for(token, name)
    if not token.machine:
        token.machine = name
        token.save(update_fields=["machine"])
    machine, is_new = Machine.objects.get_or_create(
        name=name, defaults={"owner": token.user, "owner_name": token.user.get_username()}
    )
    if is_new:
        activity.log(token.user, "added", f"the machine {name}")
    return machine


@transaction.atomic
def forget(machine: Machine, actor: User) -> None:
    """Its projects keep their history. The name stays its owner's, or another could inherit those."""
    checkouts = Checkout.objects.filter(machine=machine.name)
    checkouts.mark_stale(state=Checkout.State.UNREGISTERED)
    PendingEdit.objects.filter(checkout__in=checkouts, state=PendingEdit.State.WAITING).update(
        state=PendingEdit.State.REFUSED, detail="The hub has forgotten this machine."
    )
    machine.mirrors.all().delete()
    for token in ApiToken.objects.filter(machine=machine.name, user=machine.owner_id):
        tokens.revoke(token, actor)
    Machine.objects.filter(pk=machine.pk).update(contact_at=None)
    activity.log(actor, "forgot", f"the machine {machine}")
