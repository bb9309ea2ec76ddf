"""Whose a checkout is. Two machines, two agents or two worktrees of one person are one person."""

import os
from collections import Counter
from collections.abc import Sequence

from projects.checkouts.folders import Registered
from projects.models import Checkout, Machine

HUBS_USER = "The hub’s user"


def people_of(checkouts: Sequence[Checkout], folders: Registered) -> dict[int, str]:
    """Names by the checkout's id. A home on the hub that is named like a machine's owner is that person's."""
    machines = Machine.objects.filter(name__in={checkout.machine for checkout in checkouts})
    owners = {
        name: account or remembered
        for name, account, remembered in machines.values_list("name", "owner__username", "owner_name")
    }
    homes = {each.pk: folder_of(each.home) for each in checkouts if not (each.machine or each.origin_id)}
    own = folder_of(folders.homes[0])
    namesakes = Counter(map(_short_name, set(homes.values())))

    def name_of(folder: str) -> str:
        name = _short_name(folder)
        if folder == own and name not in owners.values():
            return HUBS_USER
        return name if name and (namesakes[name] == 1 or folder == own) else folder

    people = {pk: name_of(folder) for pk, folder in homes.items()}
    return people | {each.pk: owners.get(each.machine, each.machine) for each in checkouts if each.machine}


def folder_of(home: str) -> str:
    """A person's own folder, around a runtime's home such as `.claude`."""
    return os.path.dirname(home) if os.path.basename(home).startswith(".") else home


def _short_name(folder: str) -> str:
    return os.path.basename(folder.removesuffix("/home"))
