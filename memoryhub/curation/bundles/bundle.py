"""A bundle, and its form on the wire. Whoever sent one, it is checked here before anything reads it."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from memoryhub.files.errors import HubError
from memoryhub.files.paths import ancestors, printable
from memoryhub.files.source import MAX_MEMORY_BYTES, describe_size
from memoryhub.runtimes.digitorn.manifest import Exposure

VERSION = 1
# How MemoryHub reads an app's files. 1 is release 0.1.0, which filled Go's placeholders as Python does.
FORMER_MODEL, MODEL = 1, 2
MAX_ENTRIES = 1000
MAX_BYTES = 8 * 1024 * 1024
MAX_PATH = 1024
TOP = "."  # The checkout itself, as a link or a map names it.


class BadBundle(HubError):
    pass


@dataclass(frozen=True)
class Bundle:
    """Paths are relative to the checkout. Raises `BadBundle`."""

    manifest: str
    files: Mapping[str, bytes]  # The manifest among them, cut down to the settings that count.
    links: Mapping[str, str] = field(default_factory=dict)  # To where each leads in the end.
    maps: Mapping[str, str] = field(default_factory=dict)  # From a path of the deployment.
    present: tuple[str, ...] = ()  # Files that count only by existing, such as a linked image.
    folders: tuple[str, ...] = ()  # Likewise.
    # The rest is outside the digest.
    exposure: Exposure | None = None  # For the audit, where the cut-down manifest would mislead it.
    model: int = FORMER_MODEL  # Of the MemoryHub that read the checkout.
    former_digest: str = ""  # What the former model makes of the same checkout, if that is another.

    def __post_init__(self) -> None:
        leaves = [*self.files, *self.links, *self.present]
        if len(leaves) + len(self.folders) + len(self.maps) > MAX_ENTRIES:
            raise BadBundle(f"A bundle holds at most {MAX_ENTRIES:,} files.")
        targets = [path for path in (*self.links.values(), *self.maps.values()) if path != TOP]
        for path in (self.manifest, *leaves, *self.folders, *targets):
            _check_text(path)
            if not {"", ".", ".."}.isdisjoint(path.split("/")):
                raise BadBundle(f"{path!r} is not a plain path inside the checkout.")
        stated = [text for texts in self.exposure or () for text in texts]
        if len(stated) > MAX_ENTRIES:
            raise BadBundle(f"A bundle's exposure has at most {MAX_ENTRIES:,} entries.")
        for path in (*self.maps, *stated):
            _check_text(path)
        if len(set(leaves)) < len(leaves) or not self.all_folders().isdisjoint(leaves):
            raise BadBundle("A path in the bundle is more than one of a file, a link and a folder.")
        if self.manifest not in self.files or not self.manifest.endswith((".yaml", ".yml")):
            raise BadBundle("A bundle's manifest must be one of its files, and end in .yaml or .yml.")
        sizes = [len(data) for data in self.files.values()]
        if max(sizes) > MAX_MEMORY_BYTES or sum(sizes) > MAX_BYTES:
            limits = f"{describe_size(MAX_BYTES)}, and {describe_size(MAX_MEMORY_BYTES)} in one file"
            raise BadBundle(f"A bundle holds at most {limits}.")

    def all_folders(self) -> set[str]:
        """With those that other entries imply. The checkout itself is the empty string."""
        leaves = (*self.files, *self.links, *self.present)
        deepest = {*self.folders, *(path.rpartition("/")[0] for path in leaves)}
        return {above for folder in deepest for above in ancestors(folder)}

    @property
    def layout(self) -> dict[str, Any]:
        """All but the files' text."""
        exposure = self.exposure and {key: list(texts) for key, texts in self.exposure._asdict().items()}
        uncounted = {"exposure": exposure, "model": self.model, "former_digest": self.former_digest}
        return self.counted_layout | {key: value for key, value in uncounted.items() if value}

    @property
    def counted_layout(self) -> dict[str, Any]:
        """The part that the digest covers."""
        return {
            "version": VERSION,
            "manifest": self.manifest,
            "links": dict(sorted(self.links.items())),
            "maps": dict(sorted(self.maps.items())),
            "present": sorted(self.present),
            "folders": sorted(self.folders),
        }

    def to_json(self) -> dict[str, Any]:
        return self.layout | {"files": {p: base64.b64encode(d).decode() for p, d in self.files.items()}}

    @classmethod
    def from_json(cls, sent: Mapping[str, Any]) -> "Bundle":
        try:
            files = {p: base64.b64decode(text, validate=True) for p, text in _texts(sent, "files").items()}
        except ValueError:
            raise BadBundle("A bundle's files must be in base64.") from None
        return cls.from_layout(sent, files)

    @classmethod
    def from_layout(cls, layout: Mapping[str, Any], files: Mapping[str, bytes]) -> "Bundle":
        if layout.get("version") != VERSION:
            raise BadBundle(
                f"This hub reads bundles of version {VERSION}. Run the same MemoryHub as it does."
            )
        if not isinstance(manifest := layout.get("manifest"), str):
            raise BadBundle("A bundle must name its manifest.")
        links, maps = _texts(layout, "links"), _texts(layout, "maps")
        model, former_digest = layout.get("model", FORMER_MODEL), layout.get("former_digest", "")
        if type(model) is not int or model not in (FORMER_MODEL, MODEL):
            raise BadBundle("This hub does not know the bundle's model. Run the same MemoryHub as it does.")
        if not isinstance(former_digest, str) or not re.fullmatch(r"|[0-9a-f]{64}", former_digest):
            raise BadBundle("A bundle's former_digest must be a SHA-256 in hexadecimal.")
        present, folders = _names(layout, "present"), _names(layout, "folders")
        return cls(manifest, files, links, maps, present, folders, _exposure(layout), model, former_digest)


def _exposure(layout: Mapping[str, Any]) -> Exposure | None:
    if (stated := layout.get("exposure")) is None:
        return None
    if not isinstance(stated, dict):
        raise BadBundle("A bundle's exposure must be an object.")
    return Exposure(*(_names(stated, key) for key in Exposure._fields))


def _check_text(path: str) -> None:
    if not 0 < len(path) <= MAX_PATH:
        raise BadBundle(f"A path in a bundle has 1 to {MAX_PATH:,} characters.")
    if printable(path) != path:
        raise BadBundle(f"The name {printable(path)} is not UTF-8 text. Rename the file.")


def _texts(sent: Mapping[str, Any], key: str) -> dict[str, str]:
    value = sent.get(key, {})
    if not isinstance(value, dict) or not all(isinstance(text, str) for text in (*value, *value.values())):
        raise BadBundle(f"A bundle's {key} must be an object of strings.")
    return value


def _names(sent: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = sent.get(key, [])
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise BadBundle(f"A bundle's {key} must be a list of strings.")
    return tuple(value)
