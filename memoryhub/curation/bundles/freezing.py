"""Freezing an app: running its adapter, and keeping only what gives the same prompts again."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memoryhub.audit.secrets import mask
from memoryhub.curation.bundles.bundle import FORMER_MODEL, MODEL, TOP, Bundle
from memoryhub.curation.bundles.opening import Opening
from memoryhub.curation.bundles.settings import as_yaml, settings_of
from memoryhub.curation.bundles.sources import ROOT, Mounted, Traced, Unpacked, placed, relative
from memoryhub.files.confined import Bounds, Confined
from memoryhub.files.errors import HubError, Problem
from memoryhub.files.paths import is_within, join, printable
from memoryhub.files.source import Source, is_file, is_folder
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn import GO_ID
from memoryhub.runtimes.digitorn import app as python_runtime
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.exposure import exposure_of
from memoryhub.runtimes.digitorn.manifest import Exposure, Manifest
from memoryhub.runtimes.digitorn.memory import Basis
from memoryhub.runtimes.digitorn.templates import Expander
from memoryhub.runtimes.digitorn_go import adapter as go_runtime
from memoryhub.runtimes.digitorn_go.sections import VARYING_PATH
from memoryhub.runtimes.prompt import Fate, Role, text_of

_ONCE_ACCEPTED = (
    "MemoryHub 0.1.0 accepted these files as they are: its model of Digitorn has been corrected since."
)


class CannotFreeze(HubError):
    """What the app would be given is not known, so there is nothing to approve."""

    def __init__(self, reason: str) -> None:
        super().__init__(mask(printable(reason.replace(f"{ROOT}/", ""))))


class Frozen(NamedTuple):
    bundle: Bundle
    digest: str
    app_id: str
    runtime: str


def freeze(
    disk: Source,
    folder: str,
    manifest: str,
    maps: Mapping[str, str],
    workdir: str | None = None,
    runtime: str | None = None,
) -> Frozen:
    """Freeze an app of the checkout at `folder`. `workdir` is where the app's own lies in it, if known.

    Without a `runtime`, the manifest's own keys say which it is for.
    """

    def former_digest() -> str:
        with suppress(CannotFreeze):
            return _freeze(disk, folder, manifest, maps, workdir, Opening(is_former=True)).digest
        return ""

    try:
        frozen = _freeze(disk, folder, manifest, maps, workdir, Opening(runtime))
    except CannotFreeze as refusal:
        if former_digest():
            raise CannotFreeze(f"{refusal} {_ONCE_ACCEPTED}") from None
        raise
    former = former_digest() if frozen.runtime == GO_ID else ""  # The two models agree on Python's apps.
    bundle = replace(frozen.bundle, model=MODEL, former_digest="" if former == frozen.digest else former)
    return frozen._replace(bundle=bundle)


def refreeze(sent: Bundle) -> Frozen:
    """Work out another machine's bundle again, which drops whatever it holds that does not count."""
    try:
        frozen = _freeze(Unpacked(sent), ROOT, sent.manifest, sent.maps, None, Opening(is_reduced=True))
    except CannotFreeze as refusal:
        if sent.model == FORMER_MODEL and formerly(sent):
            raise CannotFreeze(
                f"{refusal} {_ONCE_ACCEPTED} Run the same MemoryHub as the hub does."
            ) from None
        raise
    bundle = replace(frozen.bundle, model=sent.model, former_digest=sent.former_digest)
    return frozen._replace(bundle=replace(bundle, exposure=sent.exposure or bundle.exposure))


def formerly(bundle: Bundle) -> Frozen | None:
    """A bundle as the former model works it out, if it can."""
    with suppress(CannotFreeze):
        opening = Opening(is_reduced=True, is_former=True)
        return _freeze(Unpacked(bundle), ROOT, bundle.manifest, bundle.maps, None, opening)
    return None


def _freeze(
    disk: Source, folder: str, manifest: str, maps: Mapping[str, str], workdir: str | None, opening: Opening
) -> Frozen:
    confined = Confined(disk, [folder], Bounds())
    try:
        loaded = opening.manifest_at(Mounted(confined, folder, {}), join(ROOT, manifest))
        spelled = _spelled_workdir(Mounted(confined, folder, {}), loaded)
        maps = _with_workdir(maps, spelled, workdir)
        source = Mounted(confined, folder, maps)
        trace = Traced(source)
        app = _compile(trace, loaded, maps)
    except Rejected as error:
        raise CannotFreeze(f"{error}.") from None
    _require_known(app, trace, spelled, maps)
    exposure = exposure_of((go_runtime.with_permissions(source, app) if loaded.is_for_go else app).manifest)

    # A blank or shadowed memory file plays no part. On the Go runtime, file times decide which ones lose.
    lost = {c.path for c in app.candidates if c.role is Role.MEMORY and c.fate is Fate.PASSED}
    lost = set() if loaded.is_for_go else lost - {c.path for c in app.candidates if c.loads}
    files = {relative(source.resolve(p)): data for p, data in trace.texts.items() if p not in lost}
    if manifest in files:
        raise CannotFreeze(f"{manifest} loads itself, keys and all. Give the app a memory file of its own.")
    templates = [trace.texts[c.path] for c in app.candidates if c.role is Role.TEMPLATE and c.loads]
    settings = settings_of(loaded, templates)
    bare = Bundle(manifest, {manifest: as_yaml(settings)} | files, maps=_used(maps, spelled, app, trace))
    for bundle in _ever_fuller(bare, source, trace.asked - lost, maps):
        with suppress(Rejected):
            replayed = _replay(bundle, Opening(is_reduced=True, is_former=opening.is_former))
            if _texts(replayed) == _texts(app):
                hashes = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
                identity = bundle.counted_layout | {"settings": settings, "files": hashes}
                digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
                misleads = _unordered(exposure) != _unordered(exposure_of(replayed.manifest))
                whole = replace(bundle, exposure=exposure if misleads else None)
                return Frozen(whole, digest, app.name, app.runtime.id)
    raise CannotFreeze(
        f"A bundle of {manifest} would not give the same prompts as its files do. "
        "Look for a loop of links, or a file of agents that is also loaded as text."
    )


def _unordered(exposure: Exposure) -> list[set[str]]:
    return [set(texts) for texts in exposure]


def given_by(maps: Mapping[str, str]) -> Given:
    """A workdir that is relative or a template is not a path to mount, so the adapter is told outright."""
    return Given(memory_root=next((join(ROOT, to) for key, to in maps.items() if _is_symbolic(key)), None))


def _is_symbolic(workdir: str) -> bool:
    return not os.path.isabs(workdir) or "{{" in workdir


def _spelled_workdir(source: Source, manifest: Manifest) -> str | None:
    """The workdir as `--map` names it; None if the app has none, and "." for the daemon's own folder."""
    mode, setting = manifest.workdir_mode.value, manifest.workdir
    if manifest.is_for_go:
        workdir = go_runtime.fixed_workdir(source, manifest, Given())
    elif mode == "none":
        return TOP
    else:
        expander = Expander(source, manifest, Given(), lenient=True)
        workdir = text_of(expander.expand(str(setting.value or ""), setting.where)) if setting else None
    if not workdir:
        return None
    return os.path.normpath(workdir) if manifest.is_for_go or _is_symbolic(workdir) else join(workdir)


def _with_workdir(maps: Mapping[str, str], spelled: str | None, workdir: str | None) -> dict[str, str]:
    """The absolute maps, and at most one other: that of the app's own workdir."""
    kept = {key: to for key, to in maps.items() if not _is_symbolic(key)}
    if spelled and workdir is None and _is_symbolic(spelled):
        above = max(
            (key for key in maps if _is_symbolic(key) and is_within(spelled, key)), key=len, default=""
        )
        if above:
            workdir = os.path.normpath(maps[above] + spelled.removeprefix(above))
        elif TOP in maps and "{{" not in spelled:
            workdir = os.path.normpath(os.path.join(maps[TOP], spelled))
    return kept | {spelled: workdir} if spelled and workdir else kept


def _compile(source: Source, manifest: Manifest, maps: Mapping[str, str]) -> App:
    if manifest.is_for_go:
        return go_runtime.rendered_app(source, manifest, ROOT, given_by(maps))
    return python_runtime.compile_app(source, manifest, given_by(maps))


def _replay(bundle: Bundle, opening: Opening) -> App:
    source = Mounted(Unpacked(bundle), ROOT, bundle.maps)
    return _compile(source, opening.manifest_at(source, join(ROOT, bundle.manifest)), bundle.maps)


def _texts(app: App) -> list[tuple[str, str]]:
    return [(prompt.agent, text_of(prompt.whole)) for prompt in app.prompts]


def _require_known(app: App, trace: Traced, spelled: str | None, maps: Mapping[str, str]) -> None:
    memory = [candidate for candidate in app.candidates if candidate.role is Role.MEMORY]
    unknown = [candidate for candidate in app.candidates if candidate.fate is Fate.UNKNOWN]
    if spelled and spelled not in maps and placed(spelled, maps) is None:
        unplaced = app.root.path is None and unknown
        guessed = app.root.basis is Basis.CHAT and memory
        if unplaced or guessed or any(is_within(candidate.path, spelled) for candidate in unknown):
            place = "the folder where the daemon starts" if spelled == TOP else f"the workdir {spelled}"
            raise CannotFreeze(
                f"{app.name} loads memory from {place}. Say where that lies in the checkout: "
                f"memoryhub gate --map '{spelled}=DIR'."
            )
    for candidate in unknown:
        unmapped = os.path.isabs(candidate.path) and placed(candidate.path, maps) is None
        advice = " If it is in the checkout, say where with --map." if unmapped else ""
        reason = "lies outside the checkout" if candidate.problem is Problem.OUTSIDE else candidate.reason
        raise CannotFreeze(f"{app.name} would load {candidate.path}, which {reason}.{advice}")
    varying = [u for prompt in app.prompts for u in prompt.unknowns if u.startswith(VARYING_PATH)]
    if varying or any(ROOT[1:] in path.removeprefix(ROOT) for path in trace.opened):
        what = varying[0].partition(", taken here")[0] if varying else "A path depends on the chat's folder"
        raise CannotFreeze(f"{what}, so the files that {app.name} would load are not known. Name them.")


def _used(maps: Mapping[str, str], spelled: str | None, app: App, trace: Traced) -> dict[str, str]:
    """The maps in one form, however they were put: the workdir, and each path opened outside it."""
    root = app.root.path
    in_root = root is not None and any(is_within(path, root) for path in trace.opened)
    used = (
        {spelled: maps[spelled]} if in_root and spelled and _is_symbolic(spelled) and spelled in maps else {}
    )
    for path in sorted({*trace.opened, *([root] if root and in_root else [])}):
        if (at := placed(path, maps)) and at != placed(path, used):
            used[path] = relative(at)
    return used


def _ever_fuller(bare: Bundle, source: Source, asked: set[str], maps: Mapping[str, str]) -> Iterator[Bundle]:
    """Least first, so that what makes no difference, such as an empty folder, stays out of the digest."""
    inside = {path: relative(real) for path in asked if is_within(real := source.resolve(path), ROOT)}

    def reaching(kept: Iterable[str]) -> list[tuple[str, str]]:
        wanted = set(kept)
        paths = (placed(path, maps) or ROOT for path, real in inside.items() if real in wanted)
        return [step for path in paths for step in _steps(source, path)]

    def links(steps: list[tuple[str, str]]) -> dict[str, str]:
        return {name: real for name, real in steps if name != real}

    yield replace(bare, links=links(reaching(bare.files)))
    present = tuple({real for path, real in inside.items() if is_file(source, path)} - {*bare.files})
    yield replace(bare, links=links(reaching([*bare.files, *present])), present=present)
    steps = reaching(inside.values())
    folders = tuple({real for _, real in steps if real != TOP and is_folder(source, join(ROOT, real))})
    yield replace(bare, links=links(steps), present=present, folders=folders)


def _steps(source: Source, path: str) -> Iterator[tuple[str, str]]:
    """Each name along a path, in its real folder, with where it leads."""
    here = ROOT
    for name in path.removeprefix(ROOT).split("/"):
        step = os.path.normpath(os.path.join(here, name))
        if not is_within(here := source.resolve(step), ROOT):
            raise CannotFreeze(f"{path} passes through a link that leaves the checkout. Name it directly.")
        yield relative(step), relative(here)
