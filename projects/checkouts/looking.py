"""Looking at a checkout's files, within what the registered folders allow."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from memoryhub.audit.secrets import MASK, mask
from memoryhub.files.confined import Bounds
from memoryhub.files.errors import HubError, Problem, Unreadable
from memoryhub.files.overlay import Overlay
from memoryhub.files.paths import is_within
from memoryhub.files.recording import Recording
from memoryhub.files.source import Disk, Source, is_folder
from memoryhub.runtimes.adapter import Given, Reader
from memoryhub.runtimes.survey import Document, Survey, survey
from memoryhub.runtimes.workspace import Workspace
from memoryhub.sync.applying import other_than_memory
from memoryhub.sync.snapshot import Layout, Snapshot
from projects.checkouts.folders import Registered, registered
from projects.checkouts.masking import MaskedSource, Masker, names_in, remember_names
from projects.models import App, Checkout, Mirror

State = Checkout.State


class OutOfReach(HubError):
    pass


@dataclass(frozen=True)
class Look:
    """A checkout, and one survey of it."""

    checkout: Checkout
    survey: Survey
    folders: Registered
    given: Mapping[str, Given]
    disk: Source  # The hub's own, or a snapshot of another machine's.
    mirror: Mirror | None = None
    unmasked: "Look | None" = None  # Set on a viewer's look, and never to be shown.

    def __post_init__(self) -> None:
        if self.mirror is None:
            return
        others = other_than_memory(self.survey)
        reason = f"Only memory files can be edited on {self.checkout.machine}."
        for document in self.survey.documents.values():
            document.lock = self.read_only_reason or (reason if document.real_path in others else "")

    @property
    def read_only_reason(self) -> str:
        if self.mirror is None or self.mirror.accepts_edits:
            return ""
        return f"It is on {self.checkout.machine}, whose owner does not sync with --accept-edits."

    @property
    def workspace(self) -> Workspace:
        return self.survey.workspace

    @cached_property
    def mask(self) -> Masker:
        return self.unmasked.mask if self.unmasked else Masker.of(self.checkout, self.survey)

    def for_role(self) -> "Look":
        """As the admitted request may see it: below the editor role, with every secret masked."""
        if self.checkout.can_edit:
            return self
        remember_names(self.checkout, names_in(self.survey))  # The index may be behind this look.
        given = {path: replace(values, env=_masked_env(values.env)) for path, values in self.given.items()}
        masked = survey(MaskedSource(self.disk, self.mask), self.workspace, self.folders.bounds, given)
        return replace(self, survey=masked, given=given, unmasked=self)

    def document(self, name: str) -> Document | None:
        return self.survey.documents.get(self.workspace.path_of(name) or "")

    def app(self, manifest: str) -> Reader | None:
        path = self.workspace.path_of(f"workspace/{manifest}")
        return next((reader for reader in self.survey.readers if path and reader.manifest_path == path), None)

    def with_drafts(self, drafts: Mapping[str, bytes | None]) -> "Look":
        """What the checkout would be with these files written, or deleted."""
        source = Overlay(Recording(self.disk), drafts)  # An overlay resolves a path anew for each question.
        return replace(self, survey=survey(source, self.workspace, self.folders.bounds, self.given))

    def is_present(self, path: str) -> bool:
        """A link counts even if it dangles, and so does whatever cannot be ruled out."""
        try:
            self.disk.stat(path)
        except Unreadable as error:
            return error.problem is not Problem.MISSING or self.is_link(path)
        return True

    def is_link(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return self.disk.resolve(path) != os.path.join(self.disk.resolve(folder), name)

    def history_name(self, path: str) -> str:
        """A link and its target share one history."""
        name = self.workspace.name_of(self.survey.source.resolve(path))
        return self.workspace.name_of(path) if name.startswith("outside") else name

    def is_in_store(self, path: str) -> bool:
        return self.workspace.name_of(path).startswith("store/")


def _masked_env(env: Mapping[str, str | None]) -> dict[str, str | None]:
    """Any value may be a secret. Paths stay, since they decide which file loads."""
    return {
        name: MASK if value and not (value[0] == "/" and mask(value) == value) else value
        for name, value in env.items()
    }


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
    if checkout.home in folders.homes and is_folder(disk, checkout.store):
        return State.STORE_ONLY if exists else State.ORPHANED
    awaited = covered or (checkout.has_store and checkout.home in folders.homes)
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
    return Workspace(
        key=checkout.key,
        home=checkout.home if checkout.home in folders.homes else folders.home_for(checkout.path),
        root=checkout.path if active else None,
        has_store=checkout.has_store,
        is_git=checkout.is_git and active,
        files=tuple(checkout.found_files) if active else (),
        named_path=None if active else checkout.path or None,
        agent_root=seen_at if active and seen_at != checkout.path else None,
    )


def look(checkout: Checkout, folders: Registered | None = None) -> Look:
    if checkout.machine:
        return _look_at_mirror(checkout)
    folders = folders or registered()
    if (state := state_now(checkout, folders)) != checkout.state:
        checkout.state, checkout.stamps = state, {}
        checkout.save(update_fields=["state", "stamps"])
    if checkout.state == State.UNREGISTERED:
        raise OutOfReach(f"{checkout.path or checkout.store} is not in a registered folder any more.")
    if checkout.state == State.UNREACHABLE:
        raise OutOfReach(f"{checkout.path or checkout.store} is gone, or its disk is not mounted.")
    disk, given = Disk(), _given(checkout)
    surveyed = survey(disk, workspace_of(checkout, folders), folders.bounds, given)
    return Look(checkout, surveyed, folders, given, disk)


def _look_at_mirror(checkout: Checkout) -> Look:
    """The hub's own folders and disk play no part, whatever paths the machine names."""
    (mirror, snapshot), given = snapshot_of(checkout), _given(checkout)
    folders = Registered((), (checkout.home,), Bounds(), {})
    surveyed = survey(snapshot, snapshot.layout.workspace, folders.bounds, given)
    return Look(checkout, surveyed, folders, given, snapshot, mirror)


def snapshot_of(checkout: Checkout) -> tuple[Mirror, Snapshot]:
    while True:  # Until no sync comes between the two queries.
        mirror = Mirror.objects.filter(checkout=checkout).first()
        if mirror is None:
            raise OutOfReach(f"The hub has forgotten the machine {checkout.machine}.")
        if not mirror.layout:
            raise OutOfReach(f"{checkout.path or checkout.store} is gone from {checkout.machine}.")
        contents = {digest: bytes(data) for digest, data in mirror.blobs.values_list("digest", "data")}
        if Mirror.objects.filter(pk=mirror.pk, digest=mirror.digest).exists():
            return mirror, Snapshot(Layout.model_validate_json(mirror.layout), contents)


def _given(checkout: Checkout) -> dict[str, Given]:
    return {
        os.path.join(checkout.path, app.manifest): Given(app.daemon_cwd or None, app.env)
        for app in App.objects.filter(project=checkout.project_id)
    }
