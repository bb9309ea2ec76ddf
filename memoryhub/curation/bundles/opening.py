"""Reading an app's manifest for a bundle, or from one."""

from dataclasses import replace
from typing import NamedTuple

from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn import GO_ID, RUNTIME
from memoryhub.runtimes.digitorn.choosing import Neighbourhood, as_told
from memoryhub.runtimes.digitorn.manifest import Manifest, read
from memoryhub.runtimes.digitorn_go.compiling import compiled
from memoryhub.runtimes.discovery import manifests_around


class Opening(NamedTuple):
    runtime: str | None = None  # Without it, the manifest's own keys decide.
    is_reduced: bool = False
    is_former: bool = False

    def manifest_at(self, source: Source, path: str) -> Manifest:
        """Raises `Rejected`."""
        manifest = replace(read(source, path), is_reduced=self.is_reduced, is_former=self.is_former)
        if self.is_reduced or self.is_former:  # There, a Go app is one that has sections.
            manifest = as_told(manifest, GO_ID if manifest.has_sections else RUNTIME.id)
        elif self.runtime:
            manifest = as_told(manifest, self.runtime)
        if self.is_former and manifest.python_error:
            raise manifest.python_error
        return compiled(source, manifest, Given()) if manifest.is_for_go else manifest.checked()


def runtime_in(disk: Source, folder: str, path: str) -> tuple[str | None, tuple[str, ...]]:
    """The runtime that the audit would take a manifest of this checkout for, and any doubts about that."""
    try:
        manifest = read(disk, path)
        if manifest.own_choice is None:  # Only then is the checkout searched.
            manifest = Neighbourhood(disk, folder, manifests_around(disk, folder, path)).manifest_at(path)
    except Rejected:  # Freezing it will say why.
        return None, ()
    return GO_ID if manifest.is_for_go else RUNTIME.id, manifest.doubts
