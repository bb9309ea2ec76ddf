"""Which runtime each of a workspace's manifests is for: as told, by its own keys, or like its neighbours."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from memoryhub.files.paths import ancestors
from memoryhub.files.source import Source
from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn import GO_ID
from memoryhub.runtimes.digitorn.manifest import Manifest, read
from memoryhub.runtimes.digitorn.markers import Choice


def as_told(manifest: Manifest, runtime: str) -> Manifest:
    return replace(manifest, settled=Choice(runtime == GO_ID, "MemoryHub was told so"))


class Neighbourhood:
    """The manifests of one workspace, each read once."""

    def __init__(self, source: Source, root: str, paths: Iterable[str]) -> None:
        self._source = source
        self._root = root
        self._paths = sorted(paths)
        self._manifests: dict[str, Manifest] = {}

    def manifest_at(self, path: str, runtime: str | None = None) -> Manifest:
        """`runtime` is the id that a person gave for it. Raises `Rejected` if it cannot be parsed."""
        manifest = self._read(path)
        if runtime:
            return as_told(manifest, runtime)
        if manifest.own_choice is None and (choice := self._like_the_nearest(manifest)):
            return replace(manifest, settled=choice)
        return manifest

    def _read(self, path: str) -> Manifest:
        if path not in self._manifests:
            self._manifests[path] = read(self._source, path)
        return self._manifests[path]

    @cached_property
    def _marked_below(self) -> dict[str, dict[bool, list[str]]]:
        """By folder, and then by whether they are Go's. What a person said of one app is not passed on."""
        choices: dict[str, Choice] = {}
        for path in self._paths:
            with suppress(Rejected):
                if choice := self._read(path).own_choice:
                    choices[path] = choice
        has_python = not all(choice.is_go for choice in choices.values())
        found: dict[str, dict[bool, list[str]]] = {}
        for path, choice in choices.items():
            if not (choice.is_dated and has_python):
                for folder in ancestors(os.path.dirname(path)):
                    found.setdefault(folder, {True: [], False: []})[choice.is_go].append(path)
        return found

    def _like_the_nearest(self, manifest: Manifest) -> Choice | None:
        """The majority in the closest folder that has marked manifests, at any depth."""
        folders = ancestors(os.path.dirname(manifest.path))
        marked = next(filter(None, map(self._marked_below.get, folders)), None)
        if marked is None:
            return None
        is_go = len(marked[True]) > len(marked[False])
        if manifest.markers and marked[True]:  # Its own weak marker settles a doubt.
            return None
        example = os.path.relpath(marked[is_go][0], self._root)
        reason = f"its own keys do not say, and its neighbour {example} is for that runtime"
        # Python is assumed in any case, so only a Go manifest nearby raises a doubt.
        return Choice(is_go, reason, is_doubtful=bool(marked[True]))
