"""Erasing a secret from everything that MemoryHub has stored."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db import connection, models, transaction

from memoryhub.files.errors import HubError
from memoryhub.sync.snapshot import Layout
from projects import reviews
from projects.checkouts.looking import OutOfReach
from projects.findings import secret_hash
from projects.index import search
from projects.index.indexing import fresh_look
from projects.models import (
    App,
    AppSummary,
    Blob,
    Checkout,
    Delivery,
    Finding,
    KnownSecret,
    MemoryFile,
    Mirror,
    PendingEdit,
    Review,
    ReviewFile,
    ReviewNote,
    Revision,
    SearchText,
    StepChange,
    Waiver,
)
from projects.people import activity

ERASED = "[erased]"
MIN_LENGTH = 6  # Anything shorter would be erased from innocent words too.
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")
_YAML_INDENTS = range(2, 17, 2)
_BLOB_FIELDS: dict[type[models.Model], tuple[str, ...]] = {
    MemoryFile: ("blob",),
    PendingEdit: ("before", "after"),
    ReviewFile: ("blob",),
    Revision: ("blob", "before"),
    StepChange: ("before", "after"),
}
# Everywhere, besides blobs, that text from files or people is kept.
_TEXT_FIELDS: dict[type[models.Model], tuple[str, ...]] = {
    App: ("env",),
    AppSummary: ("name", "setting", "unknown"),
    Checkout: ("recap", "problem"),
    Delivery: ("text", "details"),
    Finding: ("message", "fix", "context", "decoded"),
    PendingEdit: ("note", "detail"),
    Review: ("name", "commit_author", "known_authors", "uncommitted"),
    ReviewNote: ("text",),
    Revision: ("note",),
    Waiver: ("reason",),
}


class Erasure(NamedTuple):
    versions: int  # Those that held it.
    revoked: int  # The approvals of bundles that did.


def secret_of(finding: Finding) -> str:
    """Recover a finding's secret from history or a review, since the finding holds only its keyed hash."""
    versions = Revision.objects.filter(file__checkout=finding.checkout).values("blob")
    bundled = ReviewFile.objects.filter(review__project=finding.checkout.project_id).values("blob")
    blobs = Blob.objects.filter(models.Q(digest__in=versions) | models.Q(digest__in=bundled))
    for blob in blobs.exclude(secret_spans=[]).iterator():
        text = blob.text
        for start, end in blob.secret_spans:
            if secret_hash(text[start:end]) == finding.secret_hash:
                return text[start:end]
    for value in finding.checkout.known_secrets.values_list("value", flat=True):
        if secret_hash(value) == finding.secret_hash:
            return value
    raise HubError("No stored version holds this secret. To be sure, paste its value here.")


def erase(secret: str, actor: User | str = activity.SHELL) -> Erasure:
    """It must be off the disk, or a scan would store it again."""
    if len(secret) < MIN_LENGTH:
        raise HubError(f"A secret must have at least {MIN_LENGTH} characters to be erased.")
    swaps = dict(_spellings(secret))
    holding = [blob.pk for blob in Blob.objects.iterator() if any(old in blob.content for old in swaps)]
    _require_off_disk(holding, list(swaps))
    with transaction.atomic():
        bundled = ReviewFile.objects.filter(blob__in=holding).values("review")
        revoked = reviews.mark_erased(Review.objects.filter(pk__in=bundled), actor)
        for blob in Blob.objects.filter(pk__in=holding):
            data = blob.content
            for old, new in swaps.items():
                data = data.replace(old, new)
            clean = Blob.keep(data)
            for model, columns in _BLOB_FIELDS.items():
                for column in columns:
                    model._default_manager.filter(**{column: blob}).update(**{column: clean})
            blob.delete()
        for text in _with_either_line_break(secret):
            SearchText.objects.filter(text__contains=text).delete()
            # History keeps the names of files, so a secret in one must stay masked.
            KnownSecret.objects.filter(value__contains=text, in_name=False).delete()
            for model, fields in _TEXT_FIELDS.items():
                _erase_in_rows(model, fields, text)
            Finding.objects.filter(secret_hash=secret_hash(text)).update(secret_hash="")
        search.forget_deleted()
    if not connection.in_atomic_block:
        _drop_old_pages()
    return Erasure(len(holding), revoked)


def _drop_old_pages() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # It keeps old rows, and samples of them, until told not to.
            holders: list[type[models.Model]] = [Blob, KnownSecret, SearchText, *_TEXT_FIELDS]
            for model in holders:
                cursor.execute(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(model._meta.db_table)}")
            return
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if cursor.fetchone()[0]:
            raise HubError("It is erased, but the database's log is in use and still has it. Erase it again.")


def _with_either_line_break(secret: str) -> list[str]:
    """A browser posts CRLF, whatever was pasted."""
    unix = secret.replace("\r\n", "\n")
    return list(dict.fromkeys((unix, unix.replace("\n", "\r\n"), secret)))


def _spellings(secret: str) -> Iterator[tuple[bytes, bytes]]:
    texts = _with_either_line_break(secret)
    for text in texts:
        for encoding in _ENCODINGS:
            if (spelled := text.encode(encoding, "ignore")).decode(encoding) == text:
                yield spelled, ERASED.encode(encoding)
    if "\n" in secret:  # A bundle's manifest is YAML, which indents or escapes a secret of several lines.
        indented = [re.sub(r"\n(?=.)", "\n" + " " * width, texts[0]) for width in _YAML_INDENTS]
        escaped = [json.dumps(text)[1:-1] for text in texts]
        yield from ((text.encode(errors="replace"), ERASED.encode()) for text in (*indented, *escaped))


def _require_off_disk(digests: list[str], spellings: list[bytes]) -> None:
    places = []
    current = MemoryFile.objects.filter(blob__in=digests).values("checkout")
    for checkout in Checkout.objects.on_disk().filter(pk__in=current):
        try:
            documents = fresh_look(checkout).survey.texts
        except OutOfReach:
            continue
        places += [d.path for d in documents if d.file and any(old in d.file.data for old in spellings)]
    mirrors = Mirror.objects.filter(blobs__in=digests).exclude(layout="").select_related("machine").distinct()
    for mirror in mirrors:
        sent = Layout.model_validate_json(mirror.layout).contents
        places += [f"{path} on {mirror.machine}" for path, digest in sent.items() if digest in digests]
    if places:
        remedy = " and sync, or forget the machine" if mirrors else " first"
        raise HubError(
            f"The secret is still in {', '.join(places)}. Redact it there{remedy}; nothing was erased."
        )


def _erase_in_rows(model: type[models.Model], fields: tuple[str, ...], secret: str) -> None:
    rows = model._default_manager
    quoted = json.dumps(secret)[1:-1]
    for pk, *values in rows.values_list("pk", *fields):
        if quoted in json.dumps(values):
            rows.filter(pk=pk).update(**{f: _without(secret, v) for f, v in zip(fields, values, strict=True)})


def _without(secret: str, value: object) -> object:
    if isinstance(value, dict):
        return {key: _without(secret, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without(secret, item) for item in value]
    return value.replace(secret, ERASED) if isinstance(value, str) else value
