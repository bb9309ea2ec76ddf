"""Freezing an app: running its adapter, and keeping only what gives the same prompts again."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memoryhub.audit.secrets import mask
from memoryhub.curation.bundles.bundle import TOP, Bundle
from memoryhub.curation.bundles.settings import as_yaml, settings_of
from memoryhub.curation.bundles.sources import ROOT, Mounted, Traced, Unpacked, placed, relative
from memoryhub.files.confined import Bounds, Confined
from memoryhub.files.errors import HubError, Problem
from memoryhub.files.paths import is_within, join, printable
from memoryhub.files.source import Source, is_file, is_folder
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn import app as python_runtime
from memoryhub.runtimes.digitorn.app import App
from memoryhub.runtimes.digitorn.manifest import Manifest, load
from memoryhub.runtimes.digitorn.memory import Basis
from memoryhub.runtimes.digitorn.templates import Expander
from memoryhub.runtimes.digitorn_go import adapter as go_runtime
from memoryhub.runtimes.digitorn_go.sections import VARYING_PATH
from memoryhub.runtimes.prompt import Fate, Role, text_of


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
    disk: Source, folder: str, manifest: str, maps: Mapping[str, str], workdir: str | None = None
) -> Frozen:
    """Freeze an app of the checkout at `folder`. `workdir` is where the app's own lies in it, if known."""
    confined = Confined(disk, [folder], Bounds())
    try:
        loaded = load(Mounted(confined, folder, {}), join(ROOT, manifest))
        spelled = _spelled_workdir(Mounted(confined, folder, {}), loaded)
        maps = _with_workdir(maps, spelled, workdir)
        source = Mounted(confined, folder, maps)
        trace = Traced(source)
        app = _compile(trace, loaded, maps)
    except Rejected as error:
        raise CannotFreeze(f"{error}.") from None
    _require_known(app, trace, spelled, maps)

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
            if _texts(_replay(bundle)) == _texts(app):
                hashes = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
                identity = json.dumps(bundle.layout | {"settings": settings, "files": hashes}, sort_keys=True)
                digest = hashlib.sha256(identity.encode()).hexdigest()
                return Frozen(bundle, digest, app.name, app.runtime.id)
    raise CannotFreeze(
        f"A bundle of {manifest} would not give the same prompts as its files do. "
        "Look for a loop of links, or a file of agents that is also loaded as text."
    )


def refreeze(sent: Bundle) -> Frozen:
    """Work out another machine's bundle again, which drops whatever it holds that does not count."""
    return freeze(Unpacked(sent), ROOT, sent.manifest, sent.maps)


def given_by(maps: Mapping[str, str]) -> Given:
    """A workdir that is relative or a template is not a path to mount, so the adapter is told outright."""
    return Given(memory_root=next((join(ROOT, to) for key, to in maps.items() if _is_symbolic(key)), None))


def _is_symbolic(workdir: str) -> bool:
    return not os.path.isabs(workdir) or "{{" in workdir


def _spelled_workdir(source: Source, manifest: Manifest) -> str | None:
    """The workdir as `--map` names it; None if the app has none, and "." for the daemon's own folder."""
    mode, setting = manifest.workdir_mode.value, manifest.workdir
    if not manifest.is_for_go and mode == "none":
        return TOP
    if setting is None or (manifest.is_for_go and mode != "fixed"):
        return None
    expander = Expander(source, manifest, Given(), lenient=True)
    workdir = text_of(expander.expand(str(setting.value or ""), setting.where))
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
        return go_runtime.compile_app(source, manifest, ROOT, given_by(maps))
    return python_runtime.compile_app(source, manifest, given_by(maps))


def _replay(bundle: Bundle) -> App:
    source = Mounted(Unpacked(bundle), ROOT, bundle.maps)
    return _compile(source, load(source, join(ROOT, bundle.manifest)), bundle.maps)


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
