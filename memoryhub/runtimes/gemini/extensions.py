"""The context files of the user's extensions."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import printable
from memoryhub.files.text import JS_SPACE
from memoryhub.runtimes.gemini import DEFAULT_NAME, settings
from memoryhub.runtimes.gemini.jsonfile import JsonFile, is_truthy, read_json
from memoryhub.runtimes.gemini.notes import Notes
from memoryhub.runtimes.gemini.paths import percent_decoded, under, utf16_order
from memoryhub.runtimes.gemini.setup import Setup

FOLDER = "extensions"
MANIFEST, INSTALLATION = "gemini-extension.json", ".gemini-extension-install.json"
ENABLEMENT = "extension-enablement.json"
NO_INSTRUCTIONS = "No MCP server sends instructions, which Gemini would add after the project's files."
_NAME = re.compile("[A-Za-z0-9-]+")
_SEPARATOR = re.compile(r"\$\{(/|pathSeparator)\}")
_ABSOLUTE = re.compile(r"([A-Za-z]:)?[/\\]|\$\{(extension|workspace)Path\}")


def context_files(setup: Setup, notes: Notes) -> list[str]:
    """Sorted, whether or not they exist."""
    place = setup.place
    if place.home is None:
        return []
    folder, paths, names = os.path.join(place.home, FOLDER), set[str](), set[str]()
    for manifest in _manifests(setup, notes, folder):
        name = manifest.get("name")
        if name in names:
            notes.stop(f"two extensions in {folder} are named {name}")
        names.add(name)
        rules = overrides_in(_read(setup, notes, os.path.join(folder, ENABLEMENT))).get(name, [])
        deciding = [rule for rule in rules if covers(rule, place.seen(place.scope.cwd or "/"))]
        if not (deciding and deciding[-1].startswith("!")):
            paths.update(under(os.path.dirname(manifest.path), each) for each in _names(setup, manifest))
            if manifest.get(*settings.MCP_SERVERS):
                notes.assumptions.append(NO_INSTRUCTIONS)
    return sorted(paths, key=utf16_order)


def is_valid(manifest: JsonFile) -> bool:
    name = manifest.get("name")
    return isinstance(name, str) and bool(_NAME.fullmatch(name)) and is_truthy(manifest.get("version"))


def overrides_in(file: JsonFile) -> dict[str, list[str]]:
    """For each extension, the folders where it is on, or after a `!` off. One bad entry voids them all."""
    found: dict[str, Any] = {name: file.get(name, "overrides") for name in file.values}
    is_sound = all(
        isinstance(rules, list) and all(isinstance(rule, str) for rule in rules) for rules in found.values()
    )
    return found if is_sound else {}


def covers(rule: str, folder: str) -> bool:
    """Only `*` is special in a rule."""
    return fnmatchcase(os.path.join(folder, ""), re.sub(r"[?[]", r"[\g<0>]", rule.removeprefix("!")))


def _manifests(setup: Setup, notes: Notes, parent: str) -> Iterator[JsonFile]:
    try:
        entries = setup.place.scope.host.list(parent)
    except Unreadable as error:
        if not error.problem.stops_every_reader:
            notes.unknowns.append(printable(str(error)))
        return
    for name in sorted(entry.name for entry in entries if entry.is_folder or entry.is_link):
        folder = os.path.join(parent, name)
        installation = _read(setup, notes, os.path.join(folder, INSTALLATION))
        kind, linked = installation.get("type"), installation.get("source")
        if setup.settings.get(settings.ALLOWED_EXTENSIONS).value:
            notes.unknowns.append("security.allowedExtensions may leave out some of the user's extensions.")
        elif kind in ("git", "github-release") and setup.settings.is_on(settings.BLOCKS_GIT_EXTENSIONS):
            continue
        if kind == "link":
            if not (setup.place.is_local and isinstance(linked, str)):
                notes.unknowns.append("The user has a linked extension, which MemoryHub does not read.")
                continue
            folder = setup.place.resolved(setup.place.scope.cwd or "/", linked)
        if is_valid(manifest := _read(setup, notes, os.path.join(folder, MANIFEST))):
            yield manifest


def _names(setup: Setup, manifest: JsonFile) -> Iterator[str]:
    value = manifest.get("contextFileName")
    for written in value if isinstance(value, list) else [value if is_truthy(value) else DEFAULT_NAME]:
        if isinstance(written, str) and not _ABSOLUTE.match(written):
            name = setup.filled(_SEPARATOR.sub("/", written)) or ""
            if name.strip(JS_SPACE) and not _ABSOLUTE.match(name) and ".." not in percent_decoded(name):
                yield name


def _read(setup: Setup, notes: Notes, path: str) -> JsonFile:
    file = read_json(setup.place.scope.host, path)
    if file.error:
        notes.unknowns.append(printable(str(file.error)))
    return file
