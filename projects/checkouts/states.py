"""What has become of a checkout on the hub's own disk, and how much of it may be read."""

import os

from django.conf import settings

from memoryhub.files.paths import is_within
from memoryhub.files.source import Disk, is_folder
from memoryhub.runtimes.workspace import KEYED_AREA, Workspace
from projects.checkouts.folders import Registered
from projects.models import Checkout

State = Checkout.State


def state_now(checkout: Checkout, folders: Registered) -> str:
    """Asked at each look, so that unregistering or unmounting a folder counts before any scan."""
    if is_empty_mount_point(checkout, folders):
        return State.UNREACHABLE
    disk = Disk()
    exists = bool(checkout.path) and is_folder(disk, checkout.path)
    covered = bool(checkout.path) and folders.covers(checkout.path)
    if checkout.state == State.ACTIVE and covered and exists and disk.resolve(checkout.path) == checkout.path:
        return State.ACTIVE
    if covered and not exists and _looks_unmounted(checkout.path, folders):
        return State.UNREACHABLE
    stores = [store for store in checkout.stores if folders.may_read(store) and not store.owner]
    if any(is_folder(disk, store.path) for store in stores):
        return State.STORE_ONLY if exists else State.ORPHANED
    awaited = covered or any(store.exists for store in stores)
    return State.UNREACHABLE if awaited else State.UNREGISTERED


def is_empty_mount_point(checkout: Checkout, folders: Registered) -> bool:
    """A repository that is registered by itself, of which not even `.git` is left."""
    path = checkout.path
    return checkout.is_git and path in folders.workspaces and os.path.isdir(path) and _is_bare(path)


def _looks_unmounted(root: str, folders: Registered) -> bool:
    """Its whole registered folder is gone or empty. Otherwise it has moved, and its store is an orphan."""
    return any(_is_bare(each) for each in folders.workspaces if each != root and is_within(root, each))


def _is_bare(folder: str) -> bool:
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError:
        return True


def workspace_of(checkout: Checkout, folders: Registered) -> Workspace:
    active = checkout.state == State.ACTIVE
    seen_at = folders.agent_path(checkout.path)
    stores = [store for store in checkout.stores if folders.may_read(store)]
    has_home = any(store.home == checkout.home for store in stores)
    return Workspace(
        key=checkout.key,
        home=checkout.home if has_home else folders.home_for(checkout.path),
        root=checkout.path if active else None,
        has_store=checkout.has_store,
        is_git=checkout.is_git and active,
        files=tuple(checkout.found_files) if active else (),
        named_path=None if active else checkout.path or None,
        agent_root=seen_at if active and seen_at != checkout.path else None,
        other_stores=tuple(store for store in stores if store.area != KEYED_AREA),
        searched_for=tuple(checkout.searched_for.split()),
        counted=settings.COUNTED_RUNTIMES,
    )
