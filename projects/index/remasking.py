"""After an upgrade: masking what an earlier release stored, since this one may find more secrets in it."""

from collections.abc import Callable

from django.db import models, transaction
from django.db.models import QuerySet

from memoryhub import __version__
from memoryhub.audit.known import values_in
from memoryhub.audit.secrets.masker import TextMasker
from projects.checkouts.masking import Masker, in_each_string, remember_secrets
from projects.index import search
from projects.models import Blob, Checkout, Chore, Finding, PendingEdit, Revision, Waiver
from projects.models.history import digest_of

_AT_ONCE = 50


def remask(progress: Callable[[str, int, int | None], None]) -> None:
    """Once for each release. It covers the checkouts that are out of reach too, which no scan indexes."""
    by_project: dict[int, list[Checkout]] = {}
    for checkout in Checkout.objects.order_by("pk"):
        by_project.setdefault(checkout.project_id, []).append(checkout)
    for done, checkouts in enumerate(by_project.values()):
        progress("Searching history for secrets", done, len(by_project))
        if found := [value for checkout in checkouts for value in _search_history(checkout)]:
            _mask_rows(checkouts, found)


def _search_history(checkout: Checkout) -> set[str]:
    """Remember the secrets in its versions. Also returns those that are secrets only where they stand."""
    revisions = Revision.objects.filter(file__checkout=checkout).order_by()
    edits = PendingEdit.objects.filter(checkout=checkout).order_by()
    pairs = [*revisions.values_list("before", "blob"), *edits.values_list("before", "after")]
    digests = sorted({digest for pair in pairs for digest in pair if digest})
    found: set[str] = set()
    known: set[str] = set()
    for first in range(0, len(digests), _AT_ONCE):
        blobs = Blob.objects.filter(pk__in=digests[first : first + _AT_ONCE])
        for blob in blobs.exclude(secret_spans=[], scanned_by=__version__):
            if spans := blob.spans():
                text = blob.text
                found.update(text[start:end] for start, end in spans)
                known.update(values_in(text))
    remember_secrets(checkout, sorted(known))
    return found


def _mask_rows(checkouts: list[Checkout], found: list[str]) -> None:
    masker = Masker.of(checkouts[0])
    for checkout in checkouts:
        for row in checkout.search_texts.defer("folded").iterator(_AT_ONCE):
            if (text := masker(row.text)) != row.text:
                row.text, row.digest, row.folded = text, digest_of(text.encode()), search.indexed(text)
                with transaction.atomic():  # The full-text index follows new and deleted rows.
                    if checkout.search_texts.filter(pk=row.pk).delete()[0]:
                        row.pk = None
                        row.save()
    # An excerpt may have lost the heading or the column that gives a secret away.
    in_excerpts = TextMasker(found)
    own = Checkout.objects.filter(pk__in=[checkout.pk for checkout in checkouts])
    for rows, fields in (
        (Finding.objects.filter(checkout__in=own), ("message", "fix", "context", "decoded")),
        (Chore.objects.filter(checkout__in=own), ("excerpts",)),
        (Waiver.objects.filter(project=checkouts[0].project_id), ("reason",)),
        (own, ("recap",)),
    ):
        _mask_fields(rows, fields, in_excerpts)
    own.mark_stale()  # A page may have indexed one before its history was searched.


def _mask_fields(rows: QuerySet[models.Model], fields: tuple[str, ...], masker: TextMasker) -> None:
    for values in list(rows.values("pk", *fields)):
        masked = {field: in_each_string(values[field], masker) for field in fields}
        if changed := {field: value for field, value in masked.items() if value != values[field]}:
            rows.filter(pk=values["pk"]).update(**changed)
