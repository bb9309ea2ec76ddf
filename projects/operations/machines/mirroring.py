"""The hub's side of a sync. An upload takes effect whole or not at all, and only once."""

import time

from django.db import transaction
from django.utils import timezone

from memoryhub.audit.secrets import mask
from memoryhub.files.errors import HubError
from memoryhub.files.paths import ancestors
from memoryhub.files.source import MAX_MEMORY_BYTES, is_folder
from memoryhub.sync import messages
from memoryhub.sync.messages import Offer, OfferAnswer, Outcome, Result, Upload, UploadAnswer, Wanted
from memoryhub.sync.snapshot import Layout, Snapshot
from projects.checkouts import history
from projects.checkouts.pending import refuse_unauthorised
from projects.index.indexing import fresh_look
from projects.models import Blob, Checkout, Grant, Machine, Mirror, PendingEdit, Project, Role
from projects.models.history import digest_of
from projects.operations.machines.stores import judge_former_sharers, judge_stores, take_over_stores
from projects.people import activity

State = Checkout.State
WAITING = PendingEdit.State.WAITING
_EDIT_BYTES = 8 * 1024 * 1024  # In one answer.


class BadUpload(HubError):
    pass


def answer_offer(machine: Machine, offer: Offer) -> OfferAnswer:
    offered = {(each.home, each.key): each.digest for each in offer.checkouts}
    rows = machine.mirrors.select_related("checkout").defer("layout", "checkout__stamps")
    mirrors = {(mirror.home, mirror.key): mirror for mirror in rows}
    here = [mirror for place, mirror in mirrors.items() if place in offered]
    folders, homes = {folder.rstrip("/") or "/" for folder in offer.folders}, set(offer.homes)
    with transaction.atomic():
        now = timezone.now()
        Machine.objects.filter(pk=machine.pk).update(contact_at=now)
        switched = [m.pk for m in here if m.accepts_edits != offer.accepts_edits]
        machine.mirrors.filter(pk__in=switched).update(accepts_edits=offer.accepts_edits)
        Checkout.objects.filter(
            mirror__in=switched
        ).mark_stale()  # It decides which standards can reach them.
        machine.mirrors.filter(pk__in=[m.pk for m in here if m.digest == offered[m.home, m.key]]).update(
            contact_at=now
        )
        _note_heads(offer, mirrors)
        absent = (mirror for place, mirror in mirrors.items() if place not in offered and mirror.digest)
        gone = [mirror for mirror in absent if _was_searched(mirror, folders, homes)]
        for mirror in gone:
            _note_gone(mirror)
    if gone:
        judge_former_sharers(machine)

    refuse_unauthorised()
    edits, more = _edits_for(machine, here) if offer.accepts_edits else ({}, False)
    wanted = []
    for (home, key), digest in offered.items():
        known = mirrors.get((home, key))
        if digest and known is None:
            wanted.append(Wanted(home=home, key=key, digest="", contents=[]))
        elif digest and known and (digest != known.digest or known.pk in edits):
            held = list(known.blobs.values_list("digest", flat=True))
            waiting, path = edits.get(known.pk, []), known.checkout.path if known.checkout else ""
            wanted.append(
                Wanted(home=home, key=key, digest=known.digest, contents=held, edits=waiting, path=path)
            )
    return OfferAnswer(wanted=wanted, more_edits=more)


def _note_heads(offer: Offer, mirrors: dict[tuple[str, str], Mirror]) -> None:
    """Only where the hub's copy is current. Any other gets its commit together with its files."""
    for each in offer.checkouts:
        mirror = mirrors.get((each.home, each.key))
        if mirror and mirror.checkout and mirror.digest == each.digest and mirror.checkout.head != each.head:
            Checkout.objects.filter(pk=mirror.checkout.pk).update(head=each.head)


def _was_searched(mirror: Mirror, folders: set[str], homes: set[str]) -> bool:
    if mirror.checkout and mirror.checkout.state == State.ACTIVE:
        return not folders.isdisjoint(ancestors(mirror.checkout.path))
    return mirror.home in homes


def _note_gone(mirror: Mirror) -> None:
    Checkout.objects.filter(mirror=mirror).mark_stale(state=State.UNREACHABLE)
    Mirror.objects.filter(pk=mirror.pk).update(layout="", digest="")
    mirror.blobs.clear()


def _edits_for(machine: Machine, mirrors: list[Mirror]) -> tuple[dict[int, list[messages.Edit]], bool]:
    """By mirror, oldest first, and whether there are more."""
    mirror_of = {mirror.checkout_id: mirror.pk for mirror in mirrors}
    edits: dict[int, list[messages.Edit]] = {}
    room = _EDIT_BYTES
    for edit in PendingEdit.objects.filter(checkout__machine=machine.name, state=WAITING):
        if edit.checkout_id not in mirror_of:
            continue
        if room <= 0:
            return edits, True
        before, after = (
            None if t is None else messages.encoded(t) for t in (edit.content_before, edit.content)
        )
        room -= len(before or "") + len(after or "")
        edits.setdefault(mirror_of[edit.checkout_id], []).append(
            messages.Edit(id=edit.pk, batch=edit.batch, name=edit.name, before=before, after=after)
        )
    return edits, False


def take_upload(machine: Machine, upload: Upload) -> UploadAnswer:
    layout, needed = upload.layout, upload.needed
    contents = [_checked(digest, text) for digest, text in upload.contents.items() if digest in needed]
    mirror, _ = machine.mirrors.get_or_create(home=layout.home, key=layout.key)
    _require_in_order(mirror, upload)
    digests = [Blob.keep(data) for data in contents]  # It looks for secrets, so not inside the transaction.
    with transaction.atomic():
        mirror = Mirror.objects.select_for_update().get(pk=mirror.pk)
        _require_in_order(mirror, upload)
        mirror.blobs.add(*Blob.objects.filter(pk__in=digests).only("pk"))
        if mirror.digest == layout.digest:  # Outcomes that were settled by an earlier copy need no text.
            open_ids = set(
                PendingEdit.objects.filter(checkout__mirror=mirror, state=WAITING).values_list("pk")
            )
            upload = upload.model_copy(
                update={"outcomes": [o for o in upload.outcomes if (o.id,) in open_ids]}
            )
        if missing := upload.needed - set(mirror.blobs.values_list("digest", flat=True)):
            return UploadAnswer(missing=sorted(missing))
        checkout = mirror.checkout or _checkout_for(machine, layout)
        take_over_stores(checkout, layout.workspace)
        for outcome in upload.outcomes:
            _settle(checkout, outcome)
        _place(checkout, layout, upload.head)
        if mirror.digest != layout.digest:
            mirror.unchanged_until = mirror.contact_at
        mirror.checkout, mirror.digest, mirror.contact_at = checkout, layout.digest, timezone.now()
        mirror.layout, mirror.accepts_edits = (
            layout.model_dump_json(exclude_defaults=True),
            upload.accepts_edits,
        )
        mirror.save()
        mirror.blobs.set(Blob.objects.filter(pk__in=layout.contents.values()).only("pk"))
    fresh_look(checkout)
    judge_stores(checkout)
    if upload.outcomes:  # A merge may have arrived, which settles the store that it came from.
        merged = Checkout.objects.filter(
            merges__checkout=checkout, state=State.ORPHANED, mirror__digest__gt=""
        )
        for orphan in merged.distinct():
            judge_stores(orphan)
    return UploadAnswer(missing=[])


def _checked(digest: str, text: str) -> bytes:
    try:
        data = messages.decoded(text)
    except ValueError:
        raise BadUpload(f"The content of {digest[:12]} is not base64.") from None
    if digest_of(data) != digest:
        raise BadUpload(f"The content of {digest[:12]} does not match its digest. It may have been cut off.")
    if len(data) > 2 * MAX_MEMORY_BYTES:  # An agent can push a file past the limit during a write.
        raise BadUpload(f"The content of {digest[:12]} is over the size limit.")
    return data


def _require_in_order(mirror: Mirror, upload: Upload) -> None:
    if mirror.digest not in (upload.replaces, upload.layout.digest):
        raise HubError("The hub has had a newer copy meanwhile. Is another sync running under this name?")


def _checkout_for(machine: Machine, layout: Layout) -> Checkout:
    """A forgotten machine's projects are its own again when it returns. A new one is its owner's to edit."""
    identity = {"machine": machine.name, "home": layout.home, "key": layout.key}
    if known := Checkout.objects.filter(**identity).first():
        return known
    project = Project.objects.create(name=layout.key.rpartition("-")[0][:300])
    Grant.objects.create(project=project, user_id=machine.owner_id, role=Role.EDITOR)
    checkout = Checkout.objects.create(project=project, **identity)
    if Checkout.objects.filter(key=layout.key).count() > 1:
        Checkout.objects.filter(key=layout.key).update(shares_key=True)
    return checkout


def _place(checkout: Checkout, layout: Layout, head: str) -> None:
    remote = layout.remote or checkout.remote * (layout.root is None)
    exists = layout.named_path is not None and is_folder(Snapshot(layout, {}), layout.named_path)
    Checkout.objects.filter(pk=checkout.pk).mark_stale(
        state=State.ACTIVE if layout.root else State.STORE_ONLY if exists else State.ORPHANED,
        path=layout.root or layout.named_path or checkout.path,
        has_store=layout.has_store,
        is_git=layout.is_git,
        repository=layout.repository,
        remote=remote,
        remote_since_ns=_named_since(checkout.machine, remote),
        head=head,
        other_stores=layout.workspace.other_stores,
    )
    checkout.refresh_from_db()


def _named_since(machine: str, remote: str) -> int:
    """Alike for all of a machine's clones of one remote."""
    clones = Checkout.objects.filter(machine=machine, remote=remote).order_by("remote_since_ns")
    return next(iter(clones.values_list("remote_since_ns", flat=True)[:1]), time.time_ns()) if remote else 0


def _settle(checkout: Checkout, outcome: Outcome) -> None:
    waiting = checkout.pending_edits.filter(state=WAITING)
    if (pending := waiting.filter(pk=outcome.id).first()) is None:  # Withdrawn meanwhile, or settled.
        return
    edit = history.Edit(pending.author, pending.action, pending.note)
    for event, digest in outcome.versions:
        data = Blob.objects.get(pk=digest).content if digest else None
        history.record_event(checkout, pending.name, event, data, edit)
    if outcome.result is Result.APPLIED:
        pending.awaited_by.all().delete()
        pending.delete()
        return
    waiting.filter(pk=pending.pk).update(state=outcome.result.value, detail=mask(outcome.detail))
    waiting.filter(batch=pending.batch, pk__gt=pending.pk).update(
        state=PendingEdit.State.REFUSED, detail=messages.EARLIER_PART_FAILED
    )
    detail = f"an edit of {mask(pending.name.partition('/')[2])}"
    activity.log(checkout.machine, "could not apply", detail, checkout.project)
