"""Taking turns on one checkout's rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from projects.models import Checkout


@contextmanager
def holding(checkout: Checkout) -> Iterator[None]:
    """A transaction, and so one that no other overlaps, in which the checkout's own row cannot change.

    On PostgreSQL, a single statement outside any transaction does not wait its turn, but does for this row.
    """
    with transaction.atomic():
        if connection.features.has_select_for_update:
            Checkout.objects.select_for_update(no_key=True).filter(pk=checkout.pk).values_list("pk").first()
        yield
