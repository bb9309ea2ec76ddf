"""The files beside a manifest that the Go compiler's placeholders can name."""

import base64
import json
import os
import re
from typing import Any

from memoryhub.files.errors import Unreadable
from memoryhub.files.source import Source
from memoryhub.files.text import decode
from memoryhub.runtimes.adapter import Given, Rejected
from memoryhub.runtimes.digitorn.bundle import Unresolved
from memoryhub.runtimes.digitorn.dialect import parse
from memoryhub.runtimes.digitorn.manifest import Manifest
from memoryhub.runtimes.prompt import Origin, Segment

LOCALE = "DIGITORN_LOCALE"
_SIGNATURES = {
    b"\x89PNG\r\n\x1a\n": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF87a": "image/gif",
    b"GIF89a": "image/gif",
    b"%PDF-": "application/pdf",
}
_ESCAPED_IN_JSON = re.compile("[<>&\u2028\u2029]")


class NotNeeded(Exception):
    """The file is there, which is all that had to be known."""


class AppFiles:
    """Each method raises `Unresolved` as the compiler would, or `Unreadable` where only we are stopped."""

    def __init__(
        self, source: Source, manifest: Manifest, given: Given, unknowns: list[str], *, reads: bool = True
    ) -> None:
        self._reads = reads
        self._source = source
        self._folder = manifest.folder
        self._given = given
        self._unknowns = unknowns
        self.opened: list[str] = []
        self.bytes_read = 0

    def text(self, subfolder: str, key: str) -> Segment:
        """The file whole, front matter included."""
        locale = self._given.env.get(LOCALE)
        names = [f"{key}.{locale}.md"] if locale else []
        path, data = self._first([f"{subfolder}/{name}" for name in (*names, f"{key}.md")])
        if LOCALE not in self._given.env and self._has_variant(subfolder, key):
            self._unknowns.append(f"{subfolder}/{key}.md may give way to a translation, if {LOCALE} is set.")
        return Segment(decode(data), Origin.APP, path, 1)

    def include(self, written: str) -> Segment:
        relative = os.path.normpath(written)
        if relative.startswith("..") or os.path.isabs(relative):
            raise Unresolved(f"the included {written[:80]!r} is outside the manifest's folder")
        path, data = self._first([relative])
        return Segment(decode(data), Origin.APP, path, 1)

    def behavior(self, key: str) -> Segment:
        path, data = self._first([f"behavior/{key}.yaml", f"behavior/{key}.yml"])
        try:
            content = parse(path, data)
            text = json.dumps(content, ensure_ascii=False, sort_keys=True, separators=(",", ":"), default=str)
        except Rejected as error:
            raise Unresolved(f"behavior/{key}: {error.reason}") from None
        except TypeError:
            raise Unresolved(f"behavior/{key} has a key that is not text") from None
        if not _is_spelled_alike(content):
            self._unknowns.append(f"Go may spell the numbers and dates of behavior/{key} differently.")
        return Segment(_ESCAPED_IN_JSON.sub(lambda m: f"\\u{ord(m[0]):04x}", text), Origin.APP, path)

    def asset_url(self, app_id: str, key: str) -> Segment:
        try:
            self._source.stat(os.path.join(self._folder, "assets", key))
        except Unreadable as error:
            if error.problem.stops_every_reader:
                raise Unresolved(f"there is no file assets/{key}") from None
            raise
        return Segment(f"/api/apps/{app_id}/assets/{key}", Origin.APP)

    def asset_data(self, key: str) -> Segment:
        path, data = self._first([f"assets/{key}"])
        self.opened.pop()  # It is not text, so the audit does not take it for a prompt.
        kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
        if kind is None:
            self._unknowns.append(f"Go guesses the media type of assets/{key} from its bytes.")
        encoded = base64.b64encode(data).decode()
        return Segment(f"data:{kind or 'application/octet-stream'};base64,{encoded}", Origin.APP, path)

    def _first(self, names: list[str]) -> tuple[str, bytes]:
        for name in names:
            path = os.path.join(self._folder, name)
            try:
                if not self._reads and self._source.stat(path).is_file:
                    raise NotNeeded
                data = self._source.read(path).data
            except Unreadable as error:
                if error.problem.stops_every_reader:
                    continue
                raise
            self.opened.append(path)
            self.bytes_read += len(data)
            return path, data
        raise Unresolved(f"there is no file {names[-1][:200]}")

    def _has_variant(self, subfolder: str, key: str) -> bool:
        try:
            entries = self._source.list(os.path.join(self._folder, subfolder))
        except Unreadable:
            return True  # It cannot be ruled out.
        return any(re.fullmatch(rf"{re.escape(key)}\..+\.md", entry.name) for entry in entries)


def _is_spelled_alike(value: Any) -> bool:
    if isinstance(value, dict):
        numbers = [(value[key], text) for key, text in getattr(value, "spellings", {}).items()]
        plain = all(str(number) == text for number, text in numbers if type(number) is int)
        return plain and all(map(_is_spelled_alike, value.values()))
    if isinstance(value, list):
        return all(map(_is_spelled_alike, value))
    return value is None or isinstance(value, str | int)
