import pytest
from django.contrib.auth.models import User

from projects.index import scanning
from projects.models import AppSummary, Finding, InboxItem, Revision
from projects.operations.demo import add_demo
from tests.world import words

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def test_the_demo_shows_each_feature_and_is_loaded_once(world, lead):
    add_demo()
    scanning.scan()
    assert InboxItem.objects.first().file.checkout.name == "design-system"
    assert InboxItem.objects.count() == 5
    statuses = set(AppSummary.objects.values_list("review_status", flat=True))
    assert statuses == {"approved", "waiting", "drifted", "never-reviewed"}
    assert Finding.objects.filter(state="waived").count() == 1
    machines = words(lead.get("/machines/"))
    assert all(text in machines for text in ("demo-laptop", "1 edit not applied", "shop/mobile-app"))
    assert list(User.objects.filter(is_active=True).values_list("username", flat=True)) == ["lead"]

    versions = Revision.objects.count()
    add_demo()
    scanning.scan()
    assert Revision.objects.count() == versions
