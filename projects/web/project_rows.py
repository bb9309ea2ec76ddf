"""The rows that a project's page has for each runtime: its sessions, and its store."""

from typing import NamedTuple

from django.db.models import QuerySet

from memoryhub.files.paths import printable
from memoryhub.runtimes.adapter import Reader
from memoryhub.runtimes.prompt import Budget, Role
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import StoreKind
from memoryhub.runtimes.workspace import Store
from projects.checkouts.looking import Look
from projects.models import Checkout
from projects.web import presenting


class SessionRow(NamedTuple):
    name: str
    url: str
    memory: list[tuple[str, str | None]]  # Each file's short name and address.
    budgets: list[Budget]


class StoreRow(NamedTuple):
    store: Store
    kind: StoreKind
    is_in_use: bool
    owner: Checkout | None  # Of a store that is another checkout's, if the user may see that one.


def session_row(look: Look, reader: Reader) -> SessionRow:
    paths = [c.path for c in reader.candidates if c.role is Role.MEMORY and (c.loads or c.budgets)]
    memory = [(printable(look.workspace.short(path)), presenting.file_url(look, path)) for path in paths]
    budgets = reader.main_prompt.budgets if reader.prompts else []
    return SessionRow(reader.name, presenting.reader_url(look, reader), memory, budgets)


def store_rows(look: Look, visible: QuerySet[Checkout]) -> list[StoreRow]:
    rows = []
    for store in look.workspace.stores:
        kind = STORE_KINDS[store.area]
        named = visible.filter(machine=look.checkout.machine, key=store.owner) if store.owner else ()
        owner = next((each for each in named if store.path in (own.path for own in each.stores)), None)
        rows.append(StoreRow(store, kind, look.survey.reader(kind.runtime.id) is not None, owner))
    return rows
