"""The stores of a machine's checkouts: who has each one's history, and the rules that compare them."""

from memoryhub.audit.fleet import fleet_findings
from memoryhub.runtimes.workspace import KEYED_AREA, Workspace
from memoryhub.sync.snapshot import Snapshot
from projects import findings
from projects.checkouts.backends.machine import snapshot_of
from projects.index.handover import hand_over
from projects.models import Checkout, Machine, Step

State = Checkout.State
_MOST_RELATED = 50


def take_over_stores(checkout: Checkout, workspace: Workspace) -> None:
    """A machine chooses a shared store's owner anew each time. Its history and inbox items go along."""
    had = {store.path for store in checkout.stores if store.exists and not store.owner}
    for store in workspace.own_stores:
        if store.area == KEYED_AREA or not store.exists or (store.path in had and checkout.is_readable):
            continue
        others = Checkout.objects.filter(machine=checkout.machine, files__name__startswith=f"{store.area}/")
        for other in others.exclude(pk=checkout.pk).distinct():
            theirs = next((each for each in other.stores if each.path == store.path), None)
            if theirs and (theirs.owner or not other.is_readable):
                hand_over(store.area, other, checkout)


def judge_former_sharers(machine: Machine) -> None:
    """After a workspace has gone. One that shared a store with it may have nothing new to send."""
    checkouts = Checkout.objects.filter(machine=machine.name)
    findings.end_sharing(checkouts.exclude(state=State.ACTIVE))
    for checkout in findings.sharing(checkouts):
        judge_stores(checkout)


def _ties(checkout: Checkout) -> set[str]:
    stores = {store.path for store in checkout.stores if store.is_specific and store.area != KEYED_AREA}
    return stores | {checkout.repository} - {""}


def _related(checkout: Checkout) -> list[Checkout]:
    """Itself, the machine's other worktrees of it, those that share a store with any of these, and so on."""
    rows = Checkout.objects.filter(machine=checkout.machine, state=State.ACTIVE).exclude(pk=checkout.pk)
    rest = {
        each.pk: _ties(each) for each in rows.only("key", "home", "has_store", "other_stores", "repository")
    }
    found, ties = [checkout.pk], _ties(checkout)
    while len(found) < _MOST_RELATED and (pk := next((pk for pk in rest if ties & rest[pk]), None)):
        found.append(pk)
        ties |= rest.pop(pk)
    return list(Checkout.objects.filter(pk__in=found))


def judge_stores(checkout: Checkout) -> None:
    related = _related(checkout)
    merged = set(
        Step.objects.in_effect().filter(merged_from__in=related).values_list("merged_from", flat=True)
    )
    snapshots = {each: snapshot_of(each)[1] for each in related}
    owners = {snapshot.layout.workspace: each for each, snapshot in snapshots.items()}
    found = fleet_findings(Snapshot.joined(list(snapshots.values())), list(owners))
    for workspace, each in owners.items():
        rows = [
            findings.as_row(reported, workspace)
            for place, reported in found
            if place == workspace and not (reported.rule == "orphaned-store" and each.pk in merged)
        ]
        findings.store(each, rows, fleet=True)
