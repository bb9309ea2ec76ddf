"""The webhook's settings, and queueing what it announces. `projects.webhooks.delivering` sends it."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from memoryhub.audit.secrets import mask
from memoryhub.audit.visible import clipped
from memoryhub.files.paths import printable
from projects.models import Delivery, Episode, Finding, Project, ScanStatus, Webhook
from projects.people import activity

NEW_ERRORS = "new-errors"
_ERRORS_EVERY = timedelta(minutes=1)
_MOST_LISTED = 10
_MOST_CHARACTERS = 3000


def announce(
    event: str,
    text: str,
    project: Project | None = None,
    path: str = "",
    once: str = "",
    details: dict[str, Any] | None = None,
) -> None:
    """Queue plain `text`, with a link to the hub's page at `path`. It does nothing without an address.

    Of several calls with the same event, project and `once`, only the first counts.
    """
    if not Webhook.objects.exists():
        return
    # Masked before it is cut, since half a secret is not recognised.
    text = mask(printable(text))
    repeat = ascii((event, project and project.pk, once)).encode()
    key = project.checkouts.order_by("pk").values_list("key", flat=True).first() if project else ""
    delivery = Delivery(
        event=event,
        text=clipped(text, _MOST_CHARACTERS),
        project_key=key or "",
        path=path,
        details=details or {},
        once=hashlib.sha256(repeat).hexdigest() if once else "",
    )
    Delivery.objects.bulk_create([delivery], ignore_conflicts=True)


@transaction.atomic
def configure(url: str, hub_url: str, actor: User) -> None:
    webhook = Webhook.objects.first()
    if webhook is None:
        webhook = Webhook(pk=1, secret=_new_secret())
        _unannounced().update(announced=True)  # What is open already is not news.
    webhook.url, webhook.hub_url = url, hub_url.rstrip("/")
    webhook.save()
    _waiting().update(due_at=timezone.now())
    # Only the host: the rest of a Slack address is a credential.
    activity.log(actor, "set", f"the webhook, to {urlsplit(url).hostname}")


@transaction.atomic
def replace_secret(actor: User) -> None:
    if Webhook.objects.update(secret=_new_secret()):
        activity.log(actor, "replaced", "the webhook's signing secret")


@transaction.atomic
def remove(actor: User) -> None:
    if Webhook.objects.all().delete()[0]:
        _waiting().update(state=Delivery.State.FAILED, result="The webhook was removed.")
        activity.log(actor, "removed", "the webhook")


def announce_new_errors() -> None:
    """One message for all that opened since the last. It waits for a scan to end, so a new fleet is one."""
    if not _unannounced().exists() or ScanStatus.current().busy:
        return
    if Delivery.objects.filter(event=NEW_ERRORS, created_at__gt=timezone.now() - _ERRORS_EVERY).exists():
        return
    with transaction.atomic():
        batch = _unannounced().filter(pk__lte=_unannounced().order_by("-pk").values("pk")[:1])
        errors = Finding.objects.filter(
            pk__in=batch.filter(severity="error", ended=None).values("finding"),
            checkout__project__archived_at=None,
        )
        if listed := list(errors.select_related("checkout__project").order_by("pk")[:_MOST_LISTED]):
            _announce_errors(listed, errors.count(), errors.values("checkout").distinct().count())
        batch.update(announced=True)


def _announce_errors(listed: list[Finding], count: int, project_count: int) -> None:
    first = listed[0]
    is_one_project = project_count == 1
    place = first.checkout.key if is_one_project else f"{project_count:,} projects"
    lines = [f"{count:,} new error{pluralize(count)} in {place}:"]
    for finding in listed:
        name = " ".join(finding.name.partition("/")[2].split()) or finding.name
        where = f"{name}:{finding.line}" if finding.line else name
        lines.append(f"• {finding.title} ({where if is_one_project else f'{finding.checkout.key}, {where}'})")
    if count > len(listed):
        lines.append(f"and {count - len(listed):,} more.")
    filters = {"severity": "error"} | ({"project": first.checkout.key} if is_one_project else {})
    path = first.get_absolute_url() if count == 1 else reverse("audit", query=filters)
    found = [
        {"id": f.pk, "project": f.checkout.ref, "rule": f.rule, "name": f.name, "line": f.line}
        for f in listed
    ]
    project = first.checkout.project if is_one_project else None
    announce(NEW_ERRORS, "\n".join(lines), project, path, details={"count": count, "findings": found})


def _unannounced() -> QuerySet[Episode]:
    return Episode.objects.filter(announced__in=[False])  # SQLite uses no index for `NOT announced`.


def _waiting() -> QuerySet[Delivery]:
    return Delivery.objects.filter(state=Delivery.State.WAITING)


def _new_secret() -> str:
    return secrets.token_hex(32)
