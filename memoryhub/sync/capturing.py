"""Taking a snapshot: note what the adapters and rules ask of the disk, and keep back what must stay."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from memoryhub.audit.engine import audit
from memoryhub.audit.finding import Finding
from memoryhub.curation.bundles.bundle import TOP
from memoryhub.curation.bundles.freezing import freeze
from memoryhub.files import git
from memoryhub.files.confined import TEXT_SUFFIXES, Bounds, is_build_file, is_sensitive
from memoryhub.files.errors import HubError, Problem, Unreadable
from memoryhub.files.paths import is_within, printable
from memoryhub.files.source import MAX_MEMORY_BYTES, Disk, Entry, File, Source, Stat
from memoryhub.runtimes.prompt import Role
from memoryhub.runtimes.registry import ADAPTERS
from memoryhub.runtimes.survey import Survey, survey
from memoryhub.runtimes.unmodelled import is_agents_text
from memoryhub.runtimes.workspace import Workspace
from memoryhub.sync.snapshot import Layout, follow

_KEPT_BACK = ("sensitive-file-loaded", "path-escape")


@dataclass(frozen=True)
class Capture:
    layout: Layout
    contents: Mapping[str, bytes]  # By digest.
    reduced: frozenset[str]  # Settings files of which only what shapes a prompt is sent.
    withheld: Mapping[str, str]  # Why each of these stays, though a runtime would read it.
    findings: list[Finding]  # Those that stand in for a file. The hub derives them from the layout.
    stamps: Mapping[str, str]  # For `recording.has_changed`.

    @property
    def folders(self) -> set[str]:
        """The project's own folders that hold its files."""
        roots = [os.path.realpath(root) for root in self.layout.workspace.roots]
        holding = {os.path.dirname(path) for path in self.layout.contents}
        return {*roots, *(folder for folder in holding if any(is_within(folder, root) for root in roots))}


class _Witness:
    """A source that keeps its first answer about each path."""

    def __init__(self, inner: Source) -> None:
        self._inner = inner
        self.reals: dict[str, str] = {}
        self.stats: dict[str, Stat] = {}
        self.absent: dict[str, Problem] = {}
        self.files: dict[str, File] = {}
        self.listings: dict[str, list[Entry]] = {}
        self.problems: dict[str, Problem] = {}
        self.read_as: dict[str, set[str]] = {}

    def read(self, path: str, limit: int = MAX_MEMORY_BYTES, *, partial: bool = False) -> File:
        real = self._existing(path)
        try:
            file = self._inner.read(path, limit, partial=partial)
        except Unreadable as error:
            self.problems[real] = error.problem
            raise
        self.read_as.setdefault(real, set()).add(path)
        return file if partial else self.files.setdefault(real, file)

    def list(self, path: str) -> list[Entry]:
        real = self._existing(path)
        try:
            return self.listings.setdefault(real, self._inner.list(path))
        except Unreadable as error:
            self.problems[real] = error.problem
            raise

    def stat(self, path: str) -> Stat:
        return self.stats[self._existing(path)]

    def resolve(self, path: str) -> str:
        if path not in self.reals:
            self.reals[path] = self._inner.resolve(path)
        return self.reals[path]

    def _existing(self, path: str) -> str:
        real = self.resolve(path)
        try:
            self.stats.setdefault(real, self._inner.stat(path))
        except Unreadable as error:
            self.absent[path] = error.problem
            raise
        return real


def capture(workspace: Workspace, bounds: Bounds) -> Capture:
    disk = Disk()
    witness = _Witness(disk)
    surveyed = survey(witness, workspace, bounds)
    findings = [finding for finding in audit(surveyed) if finding.rule in _KEPT_BACK]
    _ask_what_the_hub_will(witness, surveyed)

    sent: dict[str, bytes] = {}
    reduced, withheld = set(), {}
    for real, file in witness.files.items():
        # A settings file that is also loaded as text stays: in part, it would make a wrong preview.
        is_text = any(document.real_path == real for document in surveyed.documents.values())
        if not is_text and (settings := _reduced_settings(witness, workspace, real)) is not None:
            sent[real] = settings
            reduced.add(real)
        elif reason := _why_it_stays(witness, surveyed, real):
            withheld[real] = reason
        else:
            sent[real] = file.data
    root = workspace.root if workspace.is_git else None
    fields: dict[str, Any] = {
        "key": workspace.key,
        "home": workspace.home,
        "root": workspace.root,
        "named_path": workspace.named_path and printable(workspace.named_path),
        "has_store": workspace.has_store,
        "is_git": workspace.is_git,
        "repository": printable(git.shared_git_folder(disk, root)) if root else "",
        "remote": git.remote_of(disk, root) if root else "",
        "files": [printable(path) for path in workspace.files],
        "stores": [store._asdict() for store in workspace.other_stores],
        "runtimes": list(surveyed.searched_for),
        "links": _links(witness.reals),
        "nodes": {printable(real): _node(witness, real, sent.get(real)) for real in sorted(witness.stats)},
        "absent": {
            printable(path): problem.name for path, problem in sorted(witness.absent.items()) if _fits(path)
        },
    }
    try:
        layout = Layout(**fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise HubError(f"Its {first['loc'][0]} cannot be sent. {first['msg']}.") from None
    contents = {hashlib.sha256(data).hexdigest(): data for data in sent.values()}
    return Capture(layout, contents, frozenset(reduced), withheld, findings, surveyed.stamps)


def _ask_what_the_hub_will(witness: _Witness, surveyed: Survey) -> None:
    """Beyond a survey and its audit, the hub judges stores and freezes apps for review."""
    workspace = surveyed.workspace
    for path in filter(None, (workspace.named_path, *workspace.roots)):
        with suppress(Unreadable):
            witness.stat(path)
    if workspace.root and workspace.is_git:
        git.shared_git_folder(witness, workspace.root)
    for reader in surveyed.readers:
        if workspace.root and reader.manifest_path:
            with suppress(HubError):
                manifest = workspace.short(reader.manifest_path)
                freeze(
                    surveyed.source, workspace.root, manifest, {workspace.root: TOP}, None, reader.runtime.id
                )


def _why_it_stays(witness: _Witness, surveyed: Survey, real: str) -> str:
    """Empty for a file that may leave. Whatever is not memory, instructions or a manifest stays."""
    workspace, source = surveyed.workspace, surveyed.source
    if workspace.root and real == os.path.join(workspace.root, ".git"):
        return ""  # A worktree's one-line pointer to its repository.
    if not source.contains(real):
        return "it is outside the project"
    if any(is_sensitive(workspace.short(name)) for name in witness.read_as[real]):
        return "it is loaded under the name of a credentials file"
    if _is_personal(surveyed, real):
        return "it is the user's own, not the project's"
    if real.lower().endswith(TEXT_SUFFIXES) and not is_build_file(real):
        return ""
    if is_agents_text(workspace.short(real)):
        return ""
    # Other YAML is read only as a manifest's fragment, unless a setting pins or includes it.
    named = {source.resolve(c.path) for _, c in surveyed.candidates() if os.path.isabs(c.path)}
    named |= {document.real_path for document in surveyed.documents.values()}
    is_manifest = real not in named or real in map(source.resolve, workspace.files)
    if real.endswith((".yaml", ".yml")) and is_manifest:
        return ""
    return "it is not a memory, instruction or manifest file"


def _is_personal(surveyed: Survey, real: str) -> bool:
    """A workspace can hold the user's own files: the home folder does, and so may a dotfiles repository."""
    workspace, source = surveyed.workspace, surveyed.source
    if workspace.root is None or surveyed.is_private(real):
        return False
    if any(
        is_within(store.home, workspace.root) and is_within(real, store.home) for store in workspace.stores
    ):
        return True
    roles = {
        c.role for _, c in surveyed.candidates() if os.path.isabs(c.path) and source.resolve(c.path) == real
    }
    is_document = any(document.real_path == real for document in surveyed.documents.values())
    return bool(roles) and roles <= {Role.PERSONAL, Role.INHERITED} and not is_document


def _reduced_settings(witness: _Witness, workspace: Workspace, real: str) -> bytes | None:
    """None for a file that is no runtime's settings."""
    reducers = (adapter.reduce_settings for adapter in ADAPTERS if adapter.reduce_settings)
    parts = (reduce(witness, workspace, witness.read_as[real], real) for reduce in reducers)
    return next((part for part in parts if part is not None), None)


def _node(witness: _Witness, real: str, data: bytes | None) -> dict[str, Any]:
    found = witness.files[real].stat if real in witness.files else witness.stats[real]
    node: dict[str, Any] = {"mode": found.mode}
    if found.is_file:  # A folder's time moves with files that are none of the hub's business.
        node |= {"size": found.size, "modified_ns": min(max(found.modified_ns, 0), 2**63 - 1)}
    if data is not None:
        node |= {"size": len(data), "digest": hashlib.sha256(data).hexdigest()}
    elif real in witness.listings:
        node["entries"] = [(printable(name), *kind) for name, *kind in witness.listings[real]]
    elif real in witness.problems:
        node["problem"] = witness.problems[real].name
    return node


def _links(reals: Mapping[str, str]) -> dict[str, str]:
    """Only those that do not follow from a shorter one."""
    links: dict[str, str] = {}
    for path in sorted(filter(_fits, reals), key=lambda path: (len(path), path)):
        if follow(links, printable(path)) != printable(reals[path]):
            links[printable(path)] = printable(reals[path])
    return links


def _fits(path: str) -> bool:
    """A setting can hold a whole paragraph where a path may stand."""
    return is_within(path, "/") and len(printable(path)) <= 4096
