"""Moving a store's history to its new owner, when the checkout that owned it is gone or has let it go."""

from django.db import transaction
from django.utils import timezone

from projects import findings
from projects.models import Checkout, InboxItem, KnownSecret


@transaction.atomic
def hand_over(area: str, old: Checkout, new: Checkout) -> None:
    """What was not reviewed stays unreviewed, and shows once. The new owner's next index does the rest."""
    in_store = {"name__startswith": f"{area}/"}
    files = old.files.filter(**in_store).exclude(name__in=new.files.values("name"))
    InboxItem.objects.filter(file__in=files).update(checkout=new, finding_ids=[])
    files.update(checkout=new)
    # Old versions stay masked by what the old owner had learned of them.
    known = old.known_secrets.exclude(value__in=new.known_secrets.values("value"))
    KnownSecret.objects.bulk_create(
        KnownSecret(checkout=new, value=each.value, in_name=each.in_name) for each in known
    )
    old.search_texts.filter(**in_store).delete()
    old.findings.filter(**in_store, closed_at=None).update(closed_at=timezone.now())
    findings.restate(old)
    Checkout.objects.filter(pk=new.pk).mark_stale()
