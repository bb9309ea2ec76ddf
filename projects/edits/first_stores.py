"""Starting a store in a home on the hub. Until one exists, its person has no checkout to seed."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from django.conf import settings

from memoryhub.files import write
from memoryhub.files.errors import WriteError
from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk, is_folder
from memoryhub.runtimes.registry import STORE_KINDS
from memoryhub.runtimes.stores import Site, StoreKind
from projects.lessons.people import folder_of
from projects.lessons.reading import Team
from projects.models import Checkout


class FirstStore(NamedTuple):
    folder: str  # The person's.
    home: str
    kind: StoreKind
    clone: str
    path: str


def first_stores(team: Team) -> Iterator[FirstStore]:
    """For each person's own clones, or else those that lie in nobody's folder."""
    on_hub = [each for each in team.checkouts if not (each.machine or each.origin_id)]
    clones = {each.path: each for each in on_hub if each.state == Checkout.State.ACTIVE}
    known = {(folder_of(each.home), each.path) for each in on_hub}
    homes = [(kind, home) for area, kind in STORE_KINDS.items() for home in team.folders.homes_of(area)]
    folders, demo, disk = {folder_of(home) for _, home in homes}, str(settings.DATA_DIR / "demo"), Disk()
    common = [path for path in clones if not any(is_within(path, folder) for folder in folders)]
    for kind, home in sorted(homes, key=lambda pair: folder_of(pair[1])):
        folder = folder_of(home)
        if not is_folder(disk, home) or kind.is_common(disk, home):
            continue
        for path in [each for each in clones if is_within(each, folder)] or common:
            if (folder, path) not in known and is_within(home, demo) == is_within(path, demo):
                site = Site(path, team.folders.agent_path(path), clones[path].is_git, clones[path].key)
                yield FirstStore(folder, home, kind, path, kind.locate(disk, home, site))


def start(store: FirstStore) -> None:
    """With an empty index. The next scan gives it a checkout, and with that a history."""
    index = Disk().resolve(os.path.join(store.path, store.kind.index))
    if not is_within(index, store.home):
        raise WriteError(f"{store.path} is a link that leads out of {store.home}.")
    if not os.path.lexists(index):
        write.append(index, b"", header=store.kind.index_header.encode(), private=True)
