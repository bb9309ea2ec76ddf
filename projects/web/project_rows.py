"""The rows that a project's page has for the runtimes' stores."""

from typing import NamedTuple

from django.db.models import QuerySet

from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.workspace import Store
from projects.checkouts.looking import Look
from projects.models import Checkout


class StoreRow(NamedTuple):
    store: Store
    kind: StoreKind
    is_in_use: bool
    owner: Checkout | None  # Of a store that is another checkout's, if the user may see that one.


def store_rows(look: Look, visible: QuerySet[Checkout]) -> list[StoreRow]:
    """Those that this project has a use for. A store that was made since the last scan has files to show."""
    rows, filled = [], {look.workspace.store_at(path) for path in look.survey.documents}
    for store in look.workspace.stores:
        kind = STORE_KINDS[store.area]
        reader = look.survey.reader(kind.runtime.id)
        exists = store.exists or store in filled
        if not exists or (store.is_common and store not in filled):
            continue
        named = visible.filter(machine=look.checkout.machine, key=store.owner) if store.owner else ()
        owner = next((each for each in named if store.path in (own.path for own in each.stores)), None)
        rows.append(StoreRow(store, kind, reader is not None, owner))
    return rows
