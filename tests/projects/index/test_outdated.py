"""Stale references and expired entries stay fresh, though no memory file changes."""

import subprocess
import time
from datetime import date, timedelta

import pytest

from memoryhub.audit.rules import outdated
from projects.checkouts.looking import look
from projects.index import scanning, stamps
from tests.projects.machines.laptop import Laptop
from tests.remotes.origin import Origin, added, refreshed
from tests.world import form_fields, git, write

pytestmark = [pytest.mark.django_db, pytest.mark.both_databases]
CODE = "".join(f"rate_{number} = {number}\n" for number in range(20))
FILES = {"CLAUDE.md": "- Rates are in `src/rates.py`\n", "src/rates.py": CODE, "src/app.py": "x = 1\n"}
FREEZE = f"- Freeze until {date.today() + timedelta(3)}\n"


def found(checkout):
    return list(checkout.findings.filter(state="open"))


def settle(world):
    time.sleep(0.06)  # A newer file is read again at the next pass, whatever its stamp.
    world.scan()
    assert not list(stamps.stale_among(stamps.Checkout.objects.all()))


@pytest.fixture
def go_forward(monkeypatch):
    def by(days):
        class Later(date):
            @classmethod
            def today(cls):
                return date.today() + timedelta(days)

        for module in (outdated, stamps):
            monkeypatch.setattr(module, "date", Later)

    return by


@pytest.fixture
def started(monkeypatch):
    """Call it, and it gives a list of the processes that start from then on."""

    def watch():
        commands, start = [], subprocess.Popen.__init__
        monkeypatch.setattr(
            subprocess.Popen, "__init__", lambda p, c, **o: commands.append(c) or start(p, c, **o)
        )
        return commands

    return watch


def test_an_entry_expires_with_its_date(world, go_forward):
    shop = world.scanned(store={"MEMORY.md": FREEZE})
    settle(world)
    go_forward(3)
    assert not stamps.is_stale(shop.checkout)
    go_forward(4)
    world.scan()
    assert [finding.rule for finding in found(shop.checkout)] == ["expired-entry"]


def test_an_entry_expires_on_a_machine_and_a_remote_too(world, go_forward):
    laptop = Laptop(world.top / "laptop")
    shop = laptop.project(store={"MEMORY.md": FREEZE})
    laptop.sync()
    checkouts = shop.checkout, added(Origin(world.top / "docs.git", {"CLAUDE.md": FREEZE}))
    settle(world)
    assert not any(map(found, checkouts))
    go_forward(4)
    scanning.check_known()
    assert [finding.rule for checkout in checkouts for finding in found(checkout)] == ["expired-entry"] * 2


def test_a_reference_goes_stale_with_a_commit_and_recovers_with_its_file(world):
    shop = world.project(files=FILES)
    shop.commit()
    world.scan()
    settle(world)
    write(shop.root / "src/rates.py", f"{CODE}more = 1\n")
    assert not stamps.is_stale(shop.checkout)
    (shop.root / "src/rates.py").unlink()
    settle(world)
    assert found(shop.checkout) == []
    shop.commit()
    settle(world)
    (finding,) = found(shop.checkout)
    assert (finding.rule, finding.repair) == ("stale-reference", "remove-stale")
    write(shop.root / "src/rates.py", CODE)
    settle(world)
    assert found(shop.checkout) == []
    shop.commit()
    (shop.root / "src/rates.py").unlink()
    shop.commit()
    settle(world)
    assert found(shop.checkout) == [finding]


def test_a_new_name_is_put_in_from_the_page(world, lead):
    shop = world.project(files=FILES)
    shop.commit()
    git(shop.root, "mv", "src/rates.py", "src/fees.py")
    shop.commit()
    world.scan()
    url = f"{found(shop.checkout)[0].get_absolute_url()}fix/"
    lead.post(url, form_fields(lead.get(url)), follow=True)
    assert (shop.root / "CLAUDE.md").read_text() == "- Rates are in `src/fees.py`\n"
    assert found(shop.checkout) == []


def test_a_remote_is_checked_when_it_is_fetched_and_its_pages_start_no_git(world, lead, started):
    text = FILES["CLAUDE.md"] + "- Run `make docs`\n"
    origin = Origin(world.top / "shop.git", FILES | {"CLAUDE.md": text, "Makefile": "docs:\n\ttrue\n"})
    checkout = added(origin)
    assert found(checkout) == []
    commit = origin.commit({"src/rates.py": None, "src/fees.py": f"{CODE}more = 1\n", "Makefile": "test:\n"})
    moved, removed = sorted(found(refreshed(checkout)), key=lambda finding: finding.line)
    assert f"{commit[:10]} renamed. It is now src/fees.py." in moved.message
    assert f"{commit[:10]} removed from Makefile" in removed.message
    commands = started()
    checkout.mark_stale()
    for url in (checkout.get_absolute_url(), moved.get_absolute_url(), f"{moved.get_absolute_url()}fix/"):
        assert lead.get(url).status_code == 200
    assert (len(found(checkout)), [command for command in commands if command[0] == "git"]) == (2, [])
    origin.commit({"src/rates.py": CODE})
    assert found(refreshed(checkout)) == [removed]


def test_the_hub_asks_no_git_about_a_path_that_a_machine_names(world, started):
    """The laptop's folders are on this disk too, so the hub would find their history if it looked."""
    laptop = Laptop(world.top / "laptop")
    shop = laptop.project(files=FILES, store={"MEMORY.md": "- Freeze until 2024-03-01\n"})
    shop.commit()
    (shop.root / "src/rates.py").unlink()
    shop.commit()
    laptop.sync()
    commands = started()
    shop.checkout.mark_stale()
    world.scan()
    assert look(shop.checkout).document("workspace/CLAUDE.md")
    assert [finding.rule for finding in found(shop.checkout)] == ["expired-entry"]
    assert [command for command in commands if command[0] == "git"] == []
