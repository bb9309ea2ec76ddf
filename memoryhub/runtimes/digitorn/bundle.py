"""The files beside a manifest that its templates can name: prompts, skills, assets and fragments."""

import base64
import json
import mimetypes
import os
import re
from typing import Any

from memoryhub.files.errors import Unreadable
from memoryhub.files.paths import is_within
from memoryhub.files.source import Source, is_file
from memoryhub.files.text import unify_newlines
from memoryhub.runtimes.adapter import Rejected
from memoryhub.runtimes.digitorn.dialect import decode_strictly, parse
from memoryhub.runtimes.digitorn.manifest import Manifest
from memoryhub.runtimes.digitorn.validation import check_front_matter
from memoryhub.runtimes.prompt import Location, Origin, Segment

_TEXT_ENDINGS = (".md", ".markdown", ".txt", ".prompt", "")
_ASSET_ENDINGS = (
    *(".png", ".jpg", ".jpeg", ".svg", ".webp", ".gif", ".ico"),
    *(".pdf", ".json", ".yaml", ".yml", ".csv", ".txt"),
)
_MAX_IMAGES = 2000
_MAX_INLINE_ASSET = 64 * 1024
_BLANK_TO_LAST_NEWLINE = re.compile(r"\s*\n")
# Bounded, so that text full of unfinished images stays quick to search.
_IMAGE = re.compile(
    r'!\[[^\]]{0,1000}+\]\((?P<markdown>[^)\s]{1,1000}+)(?:\s{1,100}+"[^"]{0,1000}+")?\)'
    r'|<img\s[^>]{0,1000}src="(?P<html>[^"]{1,1000}+)"[^>]{0,1000}+>'
)
_NOT_LOCAL = ("http://", "https://", "data:", "mailto:", "/api/apps/")


class Unresolved(Exception):
    """A placeholder that the compiler cannot fill. `??` recovers from it."""


class Bundle:
    """Each method raises `Unresolved` as the compiler would, or `Unreadable` where only we are stopped."""

    def __init__(self, source: Source, manifest: Manifest, *, checks_front_matter: bool = True) -> None:
        self._source = source
        self._manifest = manifest
        self._checks_front_matter = checks_front_matter
        self._folder = manifest.folder
        self._url = f"/api/apps/{manifest.app_id or '{app_id}'}"
        self.opened: list[str] = []
        self.bytes_read = self._images = 0

    def text(self, subfolder: str, key: str) -> Segment:
        names = [key] if "." in os.path.basename(key) else [f"{key}.en{ending}" for ending in _TEXT_ENDINGS]
        path = self._find(subfolder, key, [*names, *(key + ending for ending in _TEXT_ENDINGS)])
        try:
            text = unify_newlines(decode_strictly(path, self._read(path))).rstrip()
        except Rejected:
            raise Unresolved(f"{os.path.relpath(path, self._folder)} is not UTF-8") from None
        start = _after_front_matter(text)
        if start and self._checks_front_matter:
            check_front_matter(self._manifest, path, text[3 : text.rindex("\n---", 0, start)])
        folder = os.path.dirname(self._source.resolve(path))
        body = _IMAGE.sub(lambda image: self._link_image(image, folder), text[start:])
        return Segment(body, Origin.APP, path, text.count("\n", 0, start) + 1)

    def asset_url(self, key: str) -> Segment:
        relative = os.path.relpath(self._source.resolve(self._find_asset(key)), self._folder)
        return Segment(f"{self._url}/{relative}", Origin.APP)

    def asset_data(self, key: str) -> Segment:
        path = self._find_asset(key)
        data = self._source.read(path).data
        if len(data) > _MAX_INLINE_ASSET:
            raise Unresolved(f"assets/{key} is over 64 KiB")
        kind = mimetypes.guess_type(self._source.resolve(path))[0] or "application/octet-stream"
        return Segment(f"data:{kind};base64,{base64.b64encode(data).decode()}", Origin.APP, path)

    def behavior(self, key: str) -> Segment:
        path = self._find("behavior", key, [f"{key}.yaml", f"{key}.yml", key])
        content = self._yaml(path)
        if not isinstance(content, dict):
            raise Unresolved(f"behavior/{key} is not a mapping")
        return Segment(_as_json(content), Origin.APP, path)

    def include(self, key: str) -> Segment:
        path = self._find("", key, [key])
        content = self._yaml(path)
        text = (
            _as_json(content) if isinstance(content, dict | list) else "" if content is None else str(content)
        )
        return Segment(text, Origin.APP, path)

    def _find_asset(self, key: str) -> str:
        endings = () if "." in os.path.basename(key) else _ASSET_ENDINGS
        return self._find("assets", key, [key, *(key + ending for ending in endings)])

    def _find(self, subfolder: str, key: str, names: list[str]) -> str:
        folder = os.path.join(self._folder, subfolder)
        real_folder = self._source.resolve(folder)
        for path in (os.path.join(folder, name) for name in names):
            real = self._source.resolve(path)
            if is_within(real, real_folder):
                try:
                    if self._source.stat(real).is_file:
                        plain = os.path.normpath(path)
                        return plain if self._source.resolve(plain) == real else real
                except Unreadable as error:
                    if not error.problem.stops_every_reader:
                        raise Unreadable(path, error.problem) from None
        raise Unresolved(f"there is no file for {key!r} in {subfolder or '.'}/")

    def _read(self, path: str) -> bytes:
        data = self._source.read(path).data
        self.opened.append(path)
        self.bytes_read += len(data)
        return data

    def _yaml(self, path: str) -> Any:
        try:
            return parse(path, self._read(path))
        except Rejected as error:
            raise Unresolved(f"{os.path.relpath(path, self._folder)}: {error.reason}") from None

    def _link_image(self, image: re.Match[str], prompt_folder: str) -> str:
        target = image["markdown"] or image["html"]
        self._images += 1
        if self._images > _MAX_IMAGES:  # Each takes several system calls.
            raise Rejected(
                Location(self._manifest.path),
                f"its prompts have over {_MAX_IMAGES:,} images, MemoryHub's limit",
            )
        for folder in () if target.startswith(_NOT_LOCAL) else (prompt_folder, self._folder):
            real = self._source.resolve(os.path.join(folder, target))
            if is_within(real, self._folder) and is_file(self._source, real):
                return image[0].replace(target, f"{self._url}/assets/{os.path.relpath(real, self._folder)}")
        return image[0]


def _after_front_matter(text: str) -> int:
    """Where the body starts: past `---`, anything, `---`, and the blank lines after them."""
    opening = _BLANK_TO_LAST_NEWLINE.match(text, 3) if text.startswith("---") else None
    if opening is None:
        return 0
    # With nothing but blank lines inside, the last of them can be the one that precedes the closing mark.
    starts = [opening.end(), *([opening.end() - 1] if opening[0].count("\n") > 1 else [])]
    for start in starts:
        while (start := text.find("\n---", start)) != -1:
            start += 4
            if closing := _BLANK_TO_LAST_NEWLINE.match(text, start):
                return closing.end()
    return 0


def _as_json(content: Any) -> str:
    try:
        return json.dumps(content)
    except TypeError:
        raise Unresolved("it holds a date or another value that JSON lacks") from None
