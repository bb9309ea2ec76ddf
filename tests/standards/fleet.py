"""Rolling standards out in the test's own process."""

from collections import Counter

from projects import standards
from projects.models import Checkout, Coverage
from projects.operations import rollouts
from projects.operations.rollouts import batch
from projects.people import accounts
from projects.standards.table import CoverageTable

RULE = "- Never force-push to main."


def added(name="safe-push", text=RULE, runtimes=(), projects=None):
    return standards.save(name, text, runtimes, projects, "the test")


def worked(standard):
    batch.finish(standard.pk)
    standard.refresh_from_db()
    return standard


def planned(standard, **options):
    rollouts.plan(standard, **options)
    return worked(standard).rollout


def applied(rollout, *, may_push=False):
    rollouts.allow(rollout.items.all(), may_push)
    rollouts.begin(rollout, accounts.shell_account())
    return worked(rollout.standard).rollout


def rolled_out(standard, *, may_push=False):
    return applied(planned(standard), may_push=may_push)


def withdrawn(standard):
    return applied(planned(standard, is_withdrawal=True))


def states(standard, checkout=None):
    """By reader, or by file for a block that is left over."""
    among = Checkout.objects.filter(pk=checkout.pk) if checkout else Checkout.objects.all()
    table = CoverageTable(standard, among)
    rows = Coverage.objects.filter(pk__in=table.ids()[0:1000])
    assert Counter(row.shown for row in rows) == table.by_state
    return {row.reader or row.name: row.shown.name.lower() for row in rows}


def files_in(*folders):
    paths = (path for folder in folders for path in folder.rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file() and ".git" not in path.parts}


def changed(before, after):
    return sorted(path.name for path in before.keys() | after.keys() if before.get(path) != after.get(path))
