"""Recording the versions of files: those that MemoryHub writes, and those that it finds."""

import logging
import secrets
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from django.contrib.auth.models import User
from django.db import DatabaseError, transaction
from django.urls import reverse
from django.utils import timezone

from memoryhub.audit.secrets import mask
from memoryhub.files.confined import MANIFEST_SUFFIXES
from memoryhub.files.errors import Problem, Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.source import File, Stat, stat_or_none
from memoryhub.files.text import decode
from memoryhub.files.write import Event, History
from memoryhub.runtimes.survey import Document
from projects.checkouts.looking import Look
from projects.checkouts.work_tree import left_out_by_git
from projects.models import Blob, Checkout, MemoryFile, Revision
from projects.models.history import OUTSIDE_STORES, digest_of
from projects.people import activity

logger = logging.getLogger(__name__)
Action = Revision.Action
_MOST_SEARCHED = 500  # Versions.
_CLOCK_SLACK = timedelta(minutes=5)  # A pass takes time, and another machine has its own clock.


@dataclass(frozen=True)
class Edit:
    """Who makes a change through MemoryHub, and how history should describe it."""

    author: User
    action: str = ""  # By default, whichever of created, changed and deleted it is.
    note: str = ""
    batch: str = field(default_factory=lambda: secrets.token_hex(8))  # Shared by the files of one change.


def modified_at(stat: Stat) -> datetime:
    seconds = min(max(stat.modified_ns / 1e9, 0), timezone.now().timestamp())
    return datetime.fromtimestamp(seconds, UTC)


def _changed_at(look: Look, stat: Stat) -> datetime:
    """A copy can keep its old time, as with `cp -p`, and retention would then drop the text it replaced."""
    claimed, known = modified_at(stat), look.backend.unchanged_until(look)
    return claimed if known and claimed >= known - _CLOCK_SLACK else timezone.now()


def record(
    checkout: Checkout, name: str, data: bytes | None, edit: Edit | None = None, at: datetime | None = None
) -> Revision | None:
    """Add a version, unless it is the file's latest already."""
    digest = None if data is None else Blob.keep(data)
    with transaction.atomic():
        file, is_new = MemoryFile.objects.get_or_create(checkout=checkout, name=printable(name))
        action = Action.DELETED if data is None else Action.CHANGED if file.blob_id else Action.CREATED
        revision = Revision(
            file=file,
            blob_id=digest,
            before_id=file.blob_id,
            action=Action.SEEN if is_new and not edit else action,
        )
        if file.blob_id == digest:
            latest = file.revisions.first()
            # A scan can come upon our write in the moment before we record it.
            if edit is None or latest is None or (latest.author_name and edit.action != Action.RENAMED):
                return None
            if edit.action != Action.RENAMED:
                revision = latest
                # Index again, for the inbox to learn the author.
                Checkout.objects.filter(pk=checkout.pk).mark_stale()
        if edit:
            revision.author, revision.author_name = edit.author, edit.author.get_username()
            revision.action, revision.note = edit.action or revision.action, edit.note
        revision.at = at or timezone.now()
        revision.save()
        if edit:
            url = reverse("revision", args=[checkout.ref, revision.pk])
            activity.log(
                edit.author, str(revision.action), mask(name.partition("/")[2]), checkout.project, url
            )
        MemoryFile.objects.filter(pk=file.pk).update(blob=digest)
        if data is not None and name.endswith(
            MANIFEST_SUFFIXES
        ):  # Until a survey finds that an app pins it as memory.
            MemoryFile.objects.filter(pk=file.pk).update(is_manifest=True)
        return revision


def recorder(look: Look, edit: Edit | None = None) -> History:
    """The history callback for the safe write. If the old text cannot be kept, nothing is written."""

    def callback(path: str, event: Event, data: bytes | None) -> None:
        path = look.survey.as_named(path)
        try:
            record_event(look.checkout, look.workspace.name_of(path), event, data, edit)
        except DatabaseError as error:
            if event is not Event.WRITTEN:
                raise
            # The write has happened, and a later scan records it.
            logger.warning("The new version of %s is not in history yet: %s", path, error)

    return callback


def record_event(checkout: Checkout, name: str, event: Event, data: bytes | None, edit: Edit | None) -> None:
    if event is Event.DISPLACED:
        file, _ = MemoryFile.objects.get_or_create(checkout=checkout, name=printable(name))
        Revision.objects.create(
            file=file, blob_id=Blob.keep(data or b""), before_id=file.blob_id, action=Action.DISPLACED
        )
    else:
        record(checkout, name, data, edit if event is Event.WRITTEN else None)


def keep_unrecorded(looks: Sequence[Look]) -> None:
    """Store the texts that `record_surveys` will need. This is the slow part, and needs no transaction."""
    known = _latest_digests(looks)
    Blob.keep_all(
        [
            file.data
            for look in looks
            for name, _, file in _files_of(look)
            if known[look.checkout.pk].get(name) != digest_of(file.data)
        ]
    )


def left_out(look: Look) -> set[str]:
    """The names of the files that history has, and that git now keeps off the disk. It may start git."""
    if not look.backend.work_tree(look):
        return set()
    names = look.checkout.files.filter(OUTSIDE_STORES).exclude(blob=None).values_list("name", flat=True)
    paths = {path: name for name in names if (path := look.workspace.path_of(name))}
    return {paths[path] for path in left_out_by_git(look, [path for path in paths if _is_gone(look, path)])}


def record_surveys(
    looks: Sequence[Look], spared: Mapping[int, Set[str]] | None = None
) -> list[tuple[MemoryFile, Document]]:
    """Record what others have written or deleted, and return the files that had no history.

    `spared` has, by checkout, the absent files that nobody has deleted.
    Call it after `keep_unrecorded`, and in a transaction, so that no save intervenes.
    """
    latest, new = _latest_digests(looks), []
    for look in looks:
        known, files = latest[look.checkout.pk], _files_of(look)
        pinned_yaml = [name for name, _, _ in files if name.endswith(MANIFEST_SUFFIXES) and name in known]
        for name, document, file in files:
            digest, at = digest_of(file.data), modified_at(file.stat)
            if name not in known:
                new.append((MemoryFile(checkout=look.checkout, name=name, blob_id=digest), document, at))
            elif known.pop(name) != digest:
                now = stat_or_none(look.disk, document.path)
                # A file that was replaced since the survey would be recorded out of order.
                if now and now.inode == file.stat.inode:
                    record(look.checkout, name, file.data, at=_changed_at(look, file.stat))
        if pinned_yaml:
            look.checkout.files.filter(name__in=pinned_yaml).update(is_manifest=False)
        for name in sorted(known.keys() - (spared or {}).get(look.checkout.pk, set())):
            if known[name] and (path := look.workspace.path_of(name)) and _is_gone(look, path):
                record(look.checkout, name, None)
    MemoryFile.objects.bulk_create(row for row, _, _ in new)
    Revision.objects.bulk_create(
        Revision(file=row, blob_id=row.blob_id, action=Action.SEEN, at=at) for row, _, at in new
    )
    return [(row, document) for row, document, _ in new]


def _files_of(look: Look) -> list[tuple[str, Document, File]]:
    """Each with its name in history. Two names that cannot be printed may come to one."""
    named = {printable(look.history_name(document.path)): document for document in look.survey.own_texts}
    return [(name, document, document.file) for name, document in named.items() if document.file]


def _latest_digests(looks: Sequence[Look]) -> dict[int, dict[str, str | None]]:
    """By checkout and name. None for a file that was deleted."""
    latest: dict[int, dict[str, str | None]] = {look.checkout.pk: {} for look in looks}
    rows = MemoryFile.objects.filter(checkout__in=latest).values_list("checkout", "name", "blob")
    for checkout, name, digest in rows:
        latest[checkout][name] = digest
    return latest


def _is_gone(look: Look, path: str) -> bool:
    try:
        look.disk.stat(path)
    except Unreadable as error:
        return (
            error.problem is Problem.MISSING
            and look.survey.source.contains(path)
            and not look.survey.is_borrowed(path)
        )
    return False


def version(checkout: Checkout, name: str, digest: str) -> bytes | None:
    """A version of this file, and of no other, by its digest."""
    if not digest.isascii():
        return None
    found = Revision.objects.filter(file__checkout=checkout, file__name=name, blob=digest).first()
    return found.content if found else None


@transaction.atomic
def carry_over(checkout: Checkout, old_name: str, new_name: str) -> None:
    """Let a renamed file keep its history."""
    old, _ = MemoryFile.objects.get_or_create(checkout=checkout, name=old_name)
    new, _ = MemoryFile.objects.get_or_create(checkout=checkout, name=new_name)
    old.revisions.update(file=new)
    MemoryFile.objects.filter(pk=new.pk).update(blob=old.blob_id, reviewed=old.reviewed_id or new.reviewed_id)
    # The old row stays, empty, so that a patch can tell git of the removal.
    MemoryFile.objects.filter(pk=old.pk).update(blob=None, reviewed=None)


def first_seen(checkout: Checkout, name: str, lines: Iterable[str]) -> dict[str, tuple[datetime, bool]]:
    """When each line first appeared in a file, and whether it may be older than that."""
    revisions = Revision.objects.filter(file__checkout=checkout, file__name=name).exclude(blob=None)
    recent = list(
        revisions.exclude(action=Action.DISPLACED).values_list("pk", flat=True)[: _MOST_SEARCHED + 1]
    )
    wanted = set(lines)
    found: dict[str, tuple[datetime, bool]] = {}
    for index, revision in enumerate(
        revisions.filter(pk__in=recent).select_related("blob").reverse().iterator(20)
    ):
        is_bound = revision.action == Action.SEEN or (index == 0 and revision.before_id is not None)
        present = wanted.intersection(
            line.strip(" \t\r\ufeff") for line in decode(revision.content or b"").split("\n")
        )
        found |= dict.fromkeys(present, (revision.at, is_bound))
        wanted -= present
    return found
