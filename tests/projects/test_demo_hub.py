import re

import pytest
from django.contrib.auth.models import User

from projects.index import scanning
from projects.index.indexing import fresh_look
from projects.models import AppSummary, Checkout, Finding, InboxItem, Revision
from projects.operations.demo import add_demo
from tests.projects.views.table import who_gets_what
from tests.world import words, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]


def test_the_demo_shows_each_feature_and_is_loaded_once(world, lead):
    add_demo()
    scanning.scan()
    assert InboxItem.objects.first().file.checkout.name == "design-system"
    assert InboxItem.objects.count() == 7
    unreported = InboxItem.objects.all()[1]
    assert not unreported.finding_ids
    assert [kind for _, kind, _ in unreported.facts] == ["piped-download", "new-host"]
    statuses = set(AppSummary.objects.values_list("review_status", flat=True))
    assert statuses == {"approved", "waiting", "drifted", "never-reviewed"}
    assert Finding.objects.filter(state="waived").count() == 1
    assert "3 drifted 1 proposed" in words(lead.get("/standards/safe-push/"))
    assert "Needs your answer" in words(lead.get("/standards/customer-data/plan/"))
    machines = words(lead.get("/machines/"))
    assert all(text in machines for text in ("demo-laptop", "1 edit not applied", "shop/mobile-app"))
    assert re.search(r"Update AGENTS.md gift-cards-\w+ Open demo-author", words(lead.get("/proposals/")))
    listed = words(lead.get("/"))
    assert listed.count("2 checkouts: the hub, demo-laptop (demo-author)") == 1
    cloned = Checkout.objects.on_disk().get(path__endswith="mobile-app")
    assert "Only on demo-laptop" in words(lead.get(cloned.get_absolute_url()))
    assert list(User.objects.filter(is_active=True).values_list("username", flat=True)) == ["lead"]

    versions = Revision.objects.count()
    add_demo()
    scanning.scan()
    assert Revision.objects.count() == versions


def test_the_demo_shows_who_gets_what_and_keeps_apart_from_the_users_own_homes(world, lead):
    for name in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", "CLAUDE.md"):
        write(world.home / name, "Mine.\n")
    write(world.home / ".codex/config.toml", "features.memories = true\n")
    write(world.home / ".codex/memories/memory_summary.md", "Mine.\n")
    add_demo()
    scanning.scan()
    portal, orders = (Checkout.objects.get(path__endswith=name) for name in ("partner-portal", "orders-api"))
    row = who_gets_what(lead.get(portal.get_absolute_url()))["AGENTS.md"]
    assert "hidden by CLAUDE.md" in row["Claude Code"] and row["Codex"].startswith("Cut")
    row = who_gets_what(lead.get(orders.get_absolute_url()))["AGENTS.md"]
    assert [cell.split()[0] for cell in row.values()] == ["Loaded"] * 4
    assert not orders.findings.exists()
    prompts = [reader.main_prompt for reader in fresh_look(orders).survey.readers]
    assert [(prompt.exact, "Mine." in prompt.text) for prompt in prompts] == [(True, False)] * 4
    sharing = Finding.objects.filter(rule="shared-store").select_related("checkout")
    assert sorted(each.checkout.name for each in sharing) == ["partner-portal", "partner_portal"]
