"""What a reviewer needs from a bundle: its survey, and how it differs from another."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memoryhub.curation.bundles.bundle import FORMER_MODEL, Bundle
from memoryhub.curation.bundles.freezing import formerly, given_by
from memoryhub.curation.bundles.opening import Opening
from memoryhub.curation.bundles.sources import ROOT, Mounted, Unpacked, placed
from memoryhub.files.confined import Bounds
from memoryhub.files.paths import join
from memoryhub.files.text import as_written
from memoryhub.runtimes.adapter import Inspection, Rejected, Scope
from memoryhub.runtimes.digitorn.adapter import ADAPTER as DIGITORN
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import exposure_of
from memoryhub.runtimes.digitorn_go.adapter import ADAPTER as DIGITORN_GO
from memoryhub.runtimes.survey import Survey, survey
from memoryhub.runtimes.workspace import Workspace

LAYOUT = "./ (links and maps)"  # No file of a bundle can have this name.


@dataclass(frozen=True)
class _Deployed(Workspace):
    """Names a mapped file as the hub's own checkout does, so that one waiver covers both."""

    maps: Mapping[str, str] = field(default_factory=dict)

    def as_hub_sees(self, path: str) -> str:
        return placed(path, self.maps) or path

    def name_of(self, path: str) -> str:
        return super().name_of(self.as_hub_sees(path))


def survey_of(bundle: Bundle, key: str) -> Survey:
    """One that today's model rejects, though the former one made it, is shown as its reviewers saw it."""
    today = _survey(bundle, key, Opening(is_reduced=True))
    if bundle.model == FORMER_MODEL and any(reader.error for reader in today.readers) and formerly(bundle):
        return _survey(bundle, key, Opening(is_reduced=True, is_former=True))
    return today


def _survey(bundle: Bundle, key: str, opening: Opening) -> Survey:
    path = join(ROOT, bundle.manifest)

    def inspect(scope: Scope) -> Inspection:
        with suppress(Rejected):  # The adapters then read it themselves, and report why.
            scope.shared[path] = replace(opening.manifest_at(scope.source, path), exposure=bundle.exposure)
        return DIGITORN.inspect(scope)

    workspace = _Deployed(key, "/⟨home⟩", ROOT, files=(path,), maps=bundle.maps)
    source = Mounted(Unpacked(bundle), ROOT, bundle.maps)
    adapters = (DIGITORN._replace(inspect=inspect), DIGITORN_GO)
    return survey(source, workspace, Bounds(), {path: given_by(bundle.maps)}, adapters)


def unasked_tools(bundle: Bundle) -> list[str]:
    """Those that write files with nobody's approval."""
    return [
        tool for app in survey_of(bundle, "").readers_of(App) for tool in exposure_of(app.manifest).unasked
    ]


class Difference(NamedTuple):
    path: str
    before: str | None  # None where there is no such file.
    after: str | None

    @property
    def verb(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


def differences(old: Bundle | None, new: Bundle, hide: Callable[[str], str]) -> Iterator[Difference]:
    """Files are compared before `hide` masks them, so a changed secret still shows as a change."""
    before, after = _contents(old) if old else {}, _contents(new)
    for path in sorted({*before, *after}, key=lambda path: (path != new.manifest, path)):
        sides = before.get(path), after.get(path)
        if sides[0] != sides[1]:
            yield Difference(hide(path), *(None if s is None else hide(as_written(s)) for s in sides))


def _contents(bundle: Bundle) -> dict[str, bytes]:
    lines = [
        *(f"{key} is deployed from {to}" for key, to in bundle.maps.items()),
        *(f"{path} is a link to {to}" for path, to in bundle.links.items()),
        *(f"{path} exists" for path in bundle.present),
        *(f"{path}/ exists" for path in bundle.folders),
    ]
    layout = {LAYOUT: "".join(f"{line}\n" for line in sorted(lines)).encode()} if lines else {}
    return {**bundle.files, **layout}
