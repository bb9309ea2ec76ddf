"""Indexing new checkouts, many to a transaction. With no history to compare, their rows are only added."""

from collections.abc import Sequence

from django.db import transaction

from memoryhub.files.paths import printable
from memoryhub.files.source import File
from projects import findings, inbox
from projects.checkouts import history
from projects.checkouts.masking import remember_secrets
from projects.index import stamps
from projects.index.indexing import INDEX_FIELDS, Reading
from projects.models import AppSummary, Blob, Checkout, MemoryFile, Review, Revision, SearchText
from projects.reviews import statuses


def store(readings: Sequence[Reading]) -> set[int]:
    """Returns the checkouts that it indexed: those that nothing else has given a history meanwhile."""
    texts = {reading.checkout.pk: _texts(reading) for reading in readings}
    blobs = {pk: {name: Blob.of(file.data) for name, file in files.items()} for pk, files in texts.items()}
    with transaction.atomic():
        new = set(Checkout.objects.filter(pk__in=texts, indexed_by="").values_list("pk", flat=True))
        new -= set(MemoryFile.objects.filter(checkout__in=new).values_list("checkout", flat=True))
        readings = [reading for reading in readings if reading.checkout.pk in new]
        distinct = {blob.digest: blob for pk in new for blob in blobs[pk].values()}
        Blob.objects.bulk_create([distinct[digest] for digest in sorted(distinct)], ignore_conflicts=True)
        files = MemoryFile.objects.bulk_create(
            MemoryFile(checkout_id=pk, name=name, blob_id=blob.digest)
            for pk in sorted(new)
            for name, blob in blobs[pk].items()
        )
        Revision.objects.bulk_create(
            Revision(
                file=file,
                blob_id=file.blob_id,
                action=Revision.Action.SEEN,
                at=history.modified_at(texts[file.checkout_id][file.name].stat),
            )
            for file in files
        )
        inbox.take_baseline(new)
        stamps.watch(reading.watch for reading in readings)
        AppSummary.objects.filter(checkout__in=new).delete()
        AppSummary.objects.bulk_create(app for reading in readings for app in reading.apps)
        SearchText.objects.bulk_create(text for reading in readings for text in reading.texts)
        reviews = Review.objects.filter(project__in=[reading.checkout.project_id for reading in readings])
        reviewed = set(reviews.values_list("project", flat=True))
        for reading in readings:
            checkout = reading.checkout
            checkout.save(update_fields=INDEX_FIELDS)
            if checkout.project_id in reviewed:
                statuses.restate(checkout)
            if reading.findings:
                findings.store(checkout, reading.findings)
            remember_secrets(checkout, reading.secrets)
    return new


def _texts(reading: Reading) -> dict[str, File]:
    seen = reading.seen
    return {printable(seen.history_name(text.path)): text.file for text in seen.survey.texts if text.file}
